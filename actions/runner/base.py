"""What every run of an action has in common: its lease, its commits, and when to stop trying."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from actions import gate, records
from actions.models import Action, State
from actions.proposals.schedules import next_open
from clusters.kube.client import ApiError
from core.accounts.actor import Actor
from core.audit.models import Outcome
from core.db.leases import LEASE, LeaseLost
from core.errors import Conflict, Unreachable
from core.options.models import Options

# A worker waits this long for the effect, then leaves it to the sweep.
WATCH_SECONDS = 4.0
EFFECT_DEADLINE = timedelta(minutes=10)
RETRY_AFTER = min(timedelta(seconds=20), LEASE / 2)
QUIET_AFTER_FAILURE = timedelta(hours=1)
# In an action's memory: when its cluster was last found silent.
SILENT_AT = "silent-at"

logger = logging.getLogger(__name__)


class LeasedRun:
    def __init__(self, action: Action) -> None:
        self.action = action
        self.lease_id = action.lease_id

    def carry_out(self) -> None:
        raise NotImplementedError

    def revert(self) -> None:
        raise NotImplementedError

    @property
    def _reverter(self) -> Actor:
        action = self.action
        return Actor(action.revert_requested_by, "policy" if action.revert_requested_by_policy else "user")

    def _is_held_back(self) -> bool:
        """Puts it back in the queue if its window has closed, or automation has been paused."""
        action, now = self.action, timezone.now()
        action.cluster.refresh_from_db()
        if next_open(action.window, now) != now:
            self._requeue("")
        elif paused := gate.pause_reason(action.cluster, Options.current()):
            self._requeue(paused, state=State.BLOCKED)
        return action.state != State.RUNNING

    def _record_failure(self, actor: Actor, verb: str, summary: str) -> None:
        records.record(actor, verb, self.action, summary, outcome=Outcome.FAILED, reversible=self.action.is_revertible)

    def _requeue(self, detail: str, state: State = State.SCHEDULED, **fields: Any) -> None:
        self._save(state=state, detail=detail, **fields)

    def _come_back(self, after: timedelta, detail: str) -> None:
        self._save(detail=detail, lease_id=None, lease_until=timezone.now() + after)

    def _wait_out(self, error: Exception) -> None:
        if not isinstance(error, ApiError):
            self._save(memory=self.action.memory | {SILENT_AT: timezone.now().isoformat()})
        self._come_back(RETRY_AFTER, str(error))

    def _is_final(self, error: Exception, trying_since: datetime | None) -> bool:
        """Whether to stop trying. Silence is waited out, since nothing else can be done on that cluster meanwhile."""
        if not isinstance(error, ApiError):
            return not isinstance(error, Unreachable)
        # An API server that has just started forbids everything until it has read its roles, so it is asked twice.
        if error.status == 403:
            return self.action.detail == str(error)
        may_pass = error.status >= 500 or error.status in (401, 408, 409, 410, 429)
        return not may_pass or self._is_overdue(trying_since)

    def _is_overdue(self, since: datetime | None, deadline: timedelta = EFFECT_DEADLINE) -> bool:
        """A deadline starts again after an outage, during which no controller could work either."""
        if since and (silent_at := self.action.memory.get(SILENT_AT)):
            since = max(since, datetime.fromisoformat(silent_at))
        return since is not None and timezone.now() - since > deadline

    def _save(self, **fields: Any) -> None:
        held = Action.objects.filter(pk=self.action.pk, state=State.RUNNING, lease_id=self.lease_id)
        if not held.update(**{"lease_until": timezone.now() + LEASE, **fields}):
            raise LeaseLost
        vars(self.action).update(fields)

    @contextmanager
    def _committing(self, **fields: Any) -> Iterator[None]:
        with transaction.atomic():
            gate.lock(self.action.cluster_id)
            self._save(**fields)
            yield


def told(error: Exception) -> str:
    if isinstance(error, Conflict | Unreachable):
        return str(error)
    logger.error("An action failed", exc_info=error)
    return f"The portal met an unexpected {type(error).__name__}; the worker's log has the details."


def watch(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + WATCH_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.2)
    return True
