"""Saving the priority policy."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from actions.admission.services import enforcement_warnings, policies_changed
from core.accounts.actor import Actor
from core.audit import services as audit
from core.audit.audited_edits import Problems, State, assign, reverting
from core.audit.models import Entry
from core.db.versioning import locked, saving
from core.errors import Conflict
from priority.models import BUILT_IN_LABELS, DEFAULTED_TYPES, Level, PriorityPolicy

SWITCHES = {"gpu_priority": "GPU", "cpu_priority": "CPU"}
FIELDS = (*SWITCHES, "defaults", "high_label", "low_label", "high_value", "low_value")
AUDITED_AS = "priority"
LOWERED = "The lower level's value was saved as 0. A greater one would let it evict work without a class."


@dataclass(frozen=True)
class Saved:
    policy: PriorityPolicy
    # A value that was lowered, and where the PriorityClasses could not be written.
    problems: list[str]
    # Where admission doesn't enforce.
    gaps: list[str]

    @property
    def warnings(self) -> list[str]:
        return self.problems + self.gaps


def update_priority(actor: Actor, *, version: int | None = None, **changes: Any) -> Saved:
    """`defaults` may name only some types. Call it outside a transaction, since it then writes to the clusters."""
    policy = store_priority(actor, changes, version)
    only_names = changes.keys() <= BUILT_IN_LABELS.keys()
    lowered = [LOWERED] if changes.get("low_value", policy.low_value) != policy.low_value else []
    return Saved(policy, [] if only_names else lowered + policies_changed(), enforcement_warnings(actor))


def with_low_capped(state: Mapping[str, Any]) -> State:
    """Lower the value to 0, that of pods without a class. Old exports and audit entries may have more."""
    return {**state, "low_value": min(state["low_value"], 0)}


@saving()
def store_priority(actor: Actor, changes: Mapping[str, Any], version: int | None = None) -> PriorityPolicy:
    """Save the policy without calling any cluster."""
    actor.require_admin()
    return _save(actor, _locked(version), changes)


def revert_priority(actor: Actor, entry: Entry) -> None:
    with saving(), reverting():
        policy = _locked()
        if _state(policy) != with_low_capped(entry.after or {}):
            raise Conflict("The priority policy has changed since.")
        before = entry.before or {}
        _save(actor, policy, before | {field: before[field] or name for field, name in BUILT_IN_LABELS.items()})
    policies_changed()


def _locked(version: int | None = None) -> PriorityPolicy:
    return locked(PriorityPolicy.objects.get_or_create(pk=1)[0], version)


def _save(actor: Actor, policy: PriorityPolicy, changes: Mapping[str, Any]) -> PriorityPolicy:
    before = _state(policy)
    _apply(policy, dict(changes))
    after = _state(policy)
    if after == before:
        return policy
    for switch in SWITCHES:
        if after[switch] and not before[switch]:
            setattr(policy, f"{switch}_since", timezone.now())
    policy.version += 1
    policy.save()
    subject = audit.Subject(AUDITED_AS, policy.uuid, str(policy))
    audit.record(actor, "updated", subject, _summary(before, after), before=before, after=after, reversible=True)
    return policy


def _apply(policy: PriorityPolicy, changes: State) -> None:
    problems = Problems()
    if "defaults" in changes:
        changes["defaults"] = policy.defaults | (problems.check("defaults", _levels, changes["defaults"]) or {})
    for field in changes.keys() & BUILT_IN_LABELS.keys():
        if isinstance(changes[field], str):
            changes[field] = " ".join(changes[field].split())
    assign(policy, changes, FIELDS)
    problems.check_model(policy)
    problems.raise_any()
    if policy.high_label.casefold() == policy.low_label.casefold():
        problems.add("low_label" if "low_label" in changes else "high_label", "The two levels need different names.")
    if policy.high_value <= policy.low_value:
        problems.add(
            "low_value" if "low_value" in changes else "high_value",
            f"The upper level's value ({policy.high_value}) must be above the lower level's ({policy.low_value}).",
        )
    problems.raise_any()
    policy.low_value = min(policy.low_value, 0)


def _levels(defaults: Any) -> dict[str, str]:
    if not isinstance(defaults, Mapping):
        raise ValidationError("Give a level for each type of workload that you want to change.")
    for kind, level in defaults.items():
        if kind not in DEFAULTED_TYPES:
            raise ValidationError(f"{kind} has no default priority. These have: {', '.join(DEFAULTED_TYPES)}.")
        if level not in list(Level):
            raise ValidationError(f"The default for {kind} must be high or low.")
    return {str(kind): str(level) for kind, level in defaults.items()}


def _state(policy: PriorityPolicy) -> State:
    """A name that nobody chose is null, so that the audit log doesn't go on showing it after a renaming."""
    state = {field: getattr(policy, field) for field in FIELDS}
    return state | {field: None for field, name in BUILT_IN_LABELS.items() if state[field] == name}


def _summary(before: State, after: State) -> str:
    """The summary leaves out the levels' names, which may change again."""
    changed = {field for field in after if after[field] != before[field]}
    said = [
        f"Turned {name} priority {'on' if after[key] else 'off'}." for key, name in SWITCHES.items() if key in changed
    ]
    for kind in DEFAULTED_TYPES:
        if (chosen := after["defaults"][kind]) != before["defaults"][kind]:
            said.append(f"Made the {Level(chosen).position} priority level the default for {kind.label.lower()}s.")
    for level in Level:
        if f"{level}_label" in changed:
            said.append(f"Renamed the {level.position} priority level.")
        if f"{level}_value" in changed:
            said.append(f"Set the value of the {level.position} priority level to {after[f'{level}_value']}.")
    return " ".join(said)
