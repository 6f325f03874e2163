"""Runs the checks on a policy's text: against its template, and against the scheduler that would read it."""

from django.core.exceptions import ValidationError

from clusters.kube.client import KubeClient
from clusters.volcano.scheduler_config import live_config
from clusters.volcano.schedulers import Scheduler, find_schedulers
from core.documents.findings import DocumentError
from core.documents.reading import load_yaml
from policies.scheduling import volcano
from policies.scheduling.schedulers import defaults, likeliest, template_for

MOST_RISKS = 10


def checked(text: str, template: str, replaces: str | None = None) -> tuple[str, list[str]]:
    """Return the text to store and its warnings. Line numbers refer to the stored text."""
    if template not in volcano.VERSIONS:
        raise ValidationError({"volcano_version": f"Choose one of {', '.join(volcano.VERSIONS)}."})
    try:
        typed = volcano.check(text, template)
        lasting = volcano.check(typed.config, template).warnings
    except volcano.Refused as refused:
        raise ValidationError({"config": [str(finding) for finding in refused.findings]}) from None
    still_true = {finding.message for finding in lasting}
    corrections = dict.fromkeys(finding.message for finding in typed.warnings if finding.message not in still_true)
    return typed.config, [*corrections, *map(str, lasting), *change_warnings(replaces, typed.config, template)]


def change_warnings(old: str | None, new: str, template: str) -> list[str]:
    return [str(finding) for finding in volcano.change_warnings(old, new, template)] if old else []


def check_for_scheduler(config: str, template: str, scheduler: Scheduler) -> list[str]:
    """Refuse what the scheduler's own version does not support, and return any further warnings."""
    running = template_for(scheduler)
    if not running:
        return [f"The image of {scheduler} tells no version that has a template, so only {template} was checked."]
    if running == template:
        return []
    lead = f"The cluster runs Volcano {scheduler.version_text}."
    try:
        found = volcano.check(config, running)
    except volcano.Refused as refused:
        raise ValidationError({"config": [f"{lead} {finding}" for finding in refused.findings]}) from None
    known = {finding.message for finding in volcano.check(config, template).warnings}
    added = [f"{lead} {finding}" for finding in found.warnings if finding.message not in known]
    # A value that only the running version's template would correct must not reach the scheduler as it is.
    if not same_meaning(found.config, config):
        raise ValidationError({"config": [*added, f"Save the policy with the {running} template to correct this."]})
    return added


def same_meaning(one: str, other: str) -> bool:
    try:
        return bool(load_yaml(one) == load_yaml(other))
    except DocumentError:
        return False


def live_risks(kube: KubeClient) -> list[str]:
    """Check the configuration that the cluster's scheduler runs now, whoever wrote it."""
    scheduler = likeliest(find_schedulers(kube))
    config = live_config(kube, scheduler) if scheduler else None
    if config is None or config.text is None:
        return []
    try:
        findings = volcano.check(config.text, defaults(scheduler)[0]).warnings
    except volcano.Refused as refused:
        findings = refused.findings
    return [finding.message.replace("\0", "") for finding in findings[:MOST_RISKS]]
