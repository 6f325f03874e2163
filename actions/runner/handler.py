"""A handler gives the runner what depends on the kind of action: its steps, its last check, and how it ends."""

import logging
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

from django.utils import timezone

from actions import gate
from actions.models import Action, State
from actions.proposals.schedules import next_open
from actions.runner.context import run_of
from actions.steps.base import from_json
from clusters.adapters.steps.base import Run, Step
from core.accounts.actor import Actor
from core.db.leases import LEASE
from core.errors import Conflict, Unreachable
from core.options.models import Options

RETRY_AFTER = min(timedelta(seconds=20), LEASE / 2)

logger = logging.getLogger(__name__)


class Postponed(Exception):
    """The action may not start yet. It goes back to waiting, with these fields."""

    def __init__(self, state: State = State.SCHEDULED, detail: str = "", **fields: Any) -> None:
        self.fields = {"state": state, "detail": detail, **fields}


class Handler:
    def __init__(self, action: Action, save: Callable[..., None]) -> None:
        self.action, self.save = action, save

    @property
    def run(self) -> Run:
        return run_of(self.action, self.save)

    @property
    def steps(self) -> Sequence[Step]:
        return self.action.planned_steps

    @property
    def undo_steps(self) -> Sequence[Step]:
        return from_json(self.action.undo_steps)

    @property
    def needs_check(self) -> bool:
        """While this is true, every worker runs `check` first, and a Conflict withdraws the action."""
        return not self.action.steps_begun

    @property
    def has_changed_something(self) -> bool:
        return any(step.may_have_lasted(self.action.memory) for step in self.steps[: self.action.steps_begun])

    def recover(self) -> None:
        """Find out how far an earlier worker came. Raise Conflict if it is not safe to continue from there."""

    def check(self) -> None:
        """Plan again on new data. Raise Conflict, Unreachable or Postponed unless the action may start now."""
        raise NotImplementedError

    def check_window_and_pause(self) -> None:
        cluster, now = self.action.cluster, timezone.now()
        cluster.refresh_from_db()
        if next_open(self.action.window, now) != now:
            raise Postponed
        if paused := gate.pause_reason(cluster, Options.current()):
            raise Postponed(State.BLOCKED, paused)

    def check_capacity_for_revert(self) -> None:
        """Raise Conflict if some workloads could not run after a revert."""

    def clean_up(self) -> None:
        """Remove what must not remain after a rollback or a revert, even one that failed. It has no deadline."""

    def result_of_rollback(self, undo_error: Exception | None, clean_up_error: Exception | None) -> tuple[bool, str]:
        """Return whether the cluster still shows the action's change, and what to tell people about it."""
        raise NotImplementedError

    def cooldown_after_revert(self) -> dict[str, Any]:
        """Return the fields that keep policies off the target after a revert."""
        return {}

    def on_failure(self) -> None:
        """React inside the transaction that records the failure."""

    def after_done(self) -> None:
        """React once the action has been recorded as done."""

    def after_revert(self, person: Actor) -> None:
        """React once the action has been recorded as reverted."""


def error_message(error: Exception) -> str:
    if isinstance(error, Conflict | Unreachable):
        return str(error)
    logger.error("An action failed", exc_info=error)
    return f"The portal met an unexpected {type(error).__name__}; the worker's log has the details."
