"""Runs requested replays, one at a time, under a lease."""

import logging
import time
from contextlib import suppress
from datetime import timedelta
from typing import Any

import msgspec
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from actions.replay.calculation import calculate
from actions.replay.models import Replay, ReplayState
from actions.replay.services import RUN_REPLAY
from core.db.leases import INTERRUPTIONS, LEASE, LeaseLost, enqueue_on_commit, renewing
from core.errors import Conflict, Unreachable
from core.gc_tuning import gc_paused

MOST_ATTEMPTS = 3
LONGEST_RUN = timedelta(minutes=15)
REPORT_EVERY_SECONDS = 0.5

logger = logging.getLogger(__name__)


def run(replay_id: int) -> None:
    try:
        with transaction.atomic():
            queued = Replay.objects.filter(pk=replay_id, state=ReplayState.QUEUED)
            lease_until = timezone.now() + LEASE
            if not queued.update(state=ReplayState.RUNNING, attempts=F("attempts") + 1, lease_until=lease_until):
                return
            replay = Replay.objects.get(pk=replay_id)
    except IntegrityError:
        return  # Another is running, and starts this one when it ends.

    held = Replay.objects.filter(pk=replay_id, state=ReplayState.RUNNING, attempts=replay.attempts)
    with renewing(held), suppress(LeaseLost):
        held.update(**_outcome(replay, held), stage="", finished_at=timezone.now())
    _start_next()


def sweep() -> None:
    """Restart replays whose worker died or whose task message was lost. A replay changes nothing, so this is safe."""
    now = timezone.now()
    abandoned = Replay.objects.filter(state=ReplayState.RUNNING, lease_until__lt=now)
    error = f"Its worker stopped {MOST_ATTEMPTS} times. It may have too little memory for this much history."
    abandoned.filter(attempts__gte=MOST_ATTEMPTS).update(state=ReplayState.FAILED, error=error, finished_at=now)
    abandoned.update(state=ReplayState.QUEUED, progress_percent=0, stage="")
    _start_next()


def _start_next() -> None:
    first = Replay.objects.filter(state=ReplayState.QUEUED).values_list("pk", flat=True).last()
    if first and not Replay.objects.filter(state=ReplayState.RUNNING).exists():
        enqueue_on_commit(RUN_REPLAY, first)


def _outcome(replay: Replay, held: QuerySet[Replay]) -> dict[str, Any]:
    try:
        with gc_paused():
            result = calculate(replay, timezone.now(), _Progress(held).report)
        return {"state": ReplayState.DONE, "progress_percent": 100, "result": msgspec.to_builtins(result)}
    except INTERRUPTIONS:
        raise
    except ValidationError as error:
        why = f"The policy is no longer valid. {' '.join(error.messages)}"
    except (Conflict, Unreachable) as error:
        why = str(error)
    except Exception as error:
        logger.exception("%s failed", replay)
        why = f"The replay failed: {error!r}"
    return {"state": ReplayState.FAILED, "error": why}


class _Progress:
    def __init__(self, held: QuerySet[Replay]) -> None:
        self._held, self._done = held, 0.0
        self._started = self._next_report = time.monotonic()

    def report(self, done: float, stage: str) -> None:
        now, self._done = time.monotonic(), max(self._done, done)
        if now < self._next_report:
            return
        self._next_report = now + REPORT_EVERY_SECONDS
        if now - self._started > LONGEST_RUN.total_seconds():
            minutes = LONGEST_RUN // timedelta(minutes=1)
            raise Conflict(f"It took more than {minutes} minutes. Compare fewer settings, or longer durations.")
        if not self._held.update(progress_percent=int(100 * self._done), stage=stage):
            raise LeaseLost
