"""Runs a change in a transaction that is rolled back, to see what the database would then hold.

No cluster may be called inside a transaction. So when a trial needs something from one, the trial is rolled back,
the cluster is read, and the trial starts again with the answer. Hooks that wait for a commit never run.
"""

from collections.abc import Callable, Hashable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django.db import transaction

from core.errors import Unreachable

MAX_ATTEMPTS = 100

T = TypeVar("T")


class _ReadFirst(BaseException):
    """Ends an attempt that needs data from a cluster. It is a BaseException, so `except Exception` lets it pass."""

    def __init__(self, key: Hashable, read: Callable[[], Any]) -> None:
        self.key, self.read = key, read


@dataclass
class Trial:
    change: Callable[[], object]
    # What has been read, or the error that reading it gave.
    answers: dict[Hashable, Any] = field(default_factory=dict)
    # A service that would write to a cluster adds a function here instead, which makes that edit in a snapshot.
    snapshot_edits: list[Callable[[Any], None]] = field(default_factory=list)

    def run(self, look: Callable[[], T]) -> T:
        """Make the change, and return the result of `look`. Both may run several times. Nothing is saved."""
        for _ in range(MAX_ATTEMPTS):
            try:
                return self._attempt(look)
            except _ReadFirst as needed:
                try:
                    self.answers[needed.key] = needed.read()
                except Unreachable as error:
                    self.answers[needed.key] = error
        raise Unreachable("Trying the change took too many requests to the cluster.")

    def _attempt(self, look: Callable[[], T]) -> T:
        token = _current.set(self)
        self.snapshot_edits.clear()
        try:
            with transaction.atomic():
                self.change()
                result = look()
                transaction.set_rollback(True)
                return result
        finally:
            _current.reset(token)


_current: ContextVar[Trial | None] = ContextVar("trial", default=None)


def current_trial() -> Trial | None:
    return _current.get()


def outside_trial(key: Hashable, read: Callable[[], T]) -> T:
    """Call `read`, but not inside a trial's transaction. `key` says what is read, and `read` uses no database."""
    if (trial := _current.get()) is None:
        return read()
    if key not in trial.answers:
        raise _ReadFirst(key, read)
    if isinstance(answer := trial.answers[key], Unreachable):
        raise answer
    return answer
