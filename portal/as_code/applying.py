"""Carries out a plan: the database's changes together, and then the clusters' one by one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from actions.admission.services import enforcement_warnings, policies_changed
from core.api.errors import DATABASE_OUTAGES, DATABASE_UNAVAILABLE
from core.db.versioning import saving
from core.errors import Conflict, Unreachable
from portal.as_code.kinds import DOCUMENT_KINDS
from portal.as_code.kinds.base import Context, Key, Step
from portal.as_code.planning import plan
from portal.as_code.reading import REFUSALS, messages_of

STATES = PLANNED, DONE, FAILED, NOT_DONE = "planned", "done", "failed", "not done"


@dataclass(frozen=True)
class Outcome:
    object: str
    action: str
    state: str
    diff: str


@dataclass(frozen=True)
class Report:
    changes: list[Outcome]
    unchanged: int
    warnings: list[str]
    # Why it stopped before the end, if it did.
    error: str


def apply(context: Context, files: Sequence[Mapping[str, str]]) -> Report:
    """Call it outside a transaction."""
    context.actor.require_admin()
    planned = plan(context, files)
    states = {change.key: PLANNED if context.dry_run else DONE for change in planned.changes}
    error = ""
    if planned.changes and not context.dry_run:
        _commit(planned.first)
        # From here on, a database outage goes into the report, because a 503 would mean that nothing has changed.
        error = _write(planned.then, states)
        if any(DOCUMENT_KINDS[key.kind].shapes_admission for key in states):
            try:
                context.warnings += [*policies_changed(), *enforcement_warnings(context.actor)]
            except DATABASE_OUTAGES:
                context.warnings.append("Whether admission enforces this could not be checked. See the cluster's page.")
    outcomes = [Outcome(str(one.key), one.action, states[one.key], one.diff) for one in planned.changes]
    return Report(outcomes, planned.unchanged, list(dict.fromkeys(context.warnings)), error)


@saving()
def _commit(steps: list[Step]) -> None:
    for step in steps:
        try:
            step.run()
        except REFUSALS as error:
            raise Conflict(f"Something has changed meanwhile, so nothing was saved. {_why(step, error)}") from None


def _write(steps: list[Step], states: dict[Key, str]) -> str:
    """Stops at the first failure, since the later steps were checked on top of it."""
    for position, step in enumerate(steps):
        try:
            step.run()
        except (*REFUSALS, Unreachable, *DATABASE_OUTAGES) as error:
            for later in steps[position:]:
                states |= dict.fromkeys((later.key, *later.also), NOT_DONE)
            states[step.key] = FAILED
            return f"{step.key}: {DATABASE_UNAVAILABLE}" if isinstance(error, DATABASE_OUTAGES) else _why(step, error)
    return ""


def _why(step: Step, error: Exception) -> str:
    return f"{step.key}: {' '.join(message for _, message in messages_of(error))}"
