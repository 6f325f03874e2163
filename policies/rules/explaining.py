"""Says why a rule does or doesn't apply to a workload. Pure, and it quotes nothing from a pod's environment."""

from dataclasses import dataclass
from enum import StrEnum

from clusters.objects import ODD_OBJECT
from clusters.workloads.attachments import Origin
from policies.rules.attaching import Verdict
from policies.rules.families import Family
from policies.rules.matcher import SOURCES, Check, Match, Result, Rule, all_of, check


class Outcome(StrEnum):
    APPLIES = "applies"
    OVERRIDDEN = "overridden"
    OUTRANKED = "outranked"
    UNKNOWN = "unknown"
    NO_MATCH = "no_match"

    @property
    def label(self) -> str:
        return self.replace("_", " ").capitalize()

    @property
    def tone(self) -> str:
        return {"applies": "success", "unknown": "warning", "no_match": "neutral"}.get(self, "info")


@dataclass(frozen=True, slots=True)
class Told:
    rule: Rule
    outcome: Outcome
    reason: str
    # Whether it matches, or the workload carries one of its identifiers anywhere.
    is_related: bool = True

    @property
    def may_match(self) -> bool:
        return self.outcome != Outcome.NO_MATCH


def explain_rule(family: Family, verdict: Verdict, result: Result) -> Told:
    rule, subject = result.rule, "pod" if family.pods else "pod template"
    if result.match != Match.YES:
        parts = [" ".join(_lack(family, one) for one in tried if one.match != Match.YES) for tried in result.attempts]
        numbered = [f"Rule {number}: {text}" for number, text in enumerate(parts, 1)]
        reason = " ".join(numbered if len(parts) > 1 else parts) if any(parts) else "It has no pods and no template."
        checks = [one for attempt in result.attempts for one in attempt]
        is_related = any(one.match != Match.NO or _is_on_owner(family, one) for one in checks)
        return Told(rule, Outcome.UNKNOWN if result.match == Match.UNKNOWN else Outcome.NO_MATCH, reason, is_related)
    if verdict.policy.source == Origin.MANUAL:
        return Told(rule, Outcome.OVERRIDDEN, f"It matches, but {verdict.policy.name} is a manual choice, which wins.")
    if verdict.rule and verdict.rule.uuid != rule.uuid:
        return Told(rule, Outcome.OUTRANKED, f"It matches, but {verdict.rule.name} comes first.")
    found = next(attempt for attempt in result.attempts if all_of(attempt) == Match.YES)
    return Told(rule, Outcome.APPLIES, f"Its {subject} has the {' and the '.join(str(c.identifier) for c in found)}.")


def _lack(family: Family, missed: Check) -> str:
    identifier, subject = missed.identifier, "pods" if family.pods else "pod template"
    named = f"The {SOURCES[identifier.source]} {identifier.key}"
    if missed.unread:
        return f"{named} may come from the ConfigMap {missed.unread}, which could not be read."
    if any(_has(pod, missed) for pod in family.judged):
        return f"The {identifier} is on another of its pods, and all identifiers must be on one."
    if _is_on_owner(family, missed):
        kind = family.workload.ref.resource.kind
        return f"The {identifier} is on the {kind} and not on its {subject}. Only what pods carry counts."
    if missed.has_key and missed.is_hidden:
        return f"{named} comes from a Secret or from the pod's own fields, so its value is not compared."
    return f"{named} has another value." if missed.has_key else f"The {identifier} is missing from its {subject}."


def _is_on_owner(family: Family, missed: Check) -> bool:
    return missed.identifier.source != "env" and _has(family.top or {}, missed)


def _has(manifest: dict[str, object], missed: Check) -> bool:
    try:
        return check(missed.identifier, manifest, {}).match == Match.YES
    except ODD_OBJECT:
        return False
