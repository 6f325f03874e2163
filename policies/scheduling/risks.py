"""What the checks find in the configuration that a cluster's scheduler runs now, whoever wrote it."""

from clusters.kube.client import KubeClient
from clusters.volcano.scheduler_config import live_config
from clusters.volcano.schedulers import find_schedulers
from policies.scheduling import volcano
from policies.scheduling.schedulers import defaults, likeliest

MOST_RISKS = 10


def live_risks(kube: KubeClient) -> list[str]:
    scheduler = likeliest(find_schedulers(kube))
    config = live_config(kube, scheduler) if scheduler else None
    if config is None or config.text is None:
        return []
    try:
        findings = volcano.check(config.text, defaults(scheduler)[0]).warnings
    except volcano.Refused as refused:
        findings = refused.findings
    return [finding.message.replace("\0", "") for finding in findings[:MOST_RISKS]]
