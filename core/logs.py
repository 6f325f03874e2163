"""Log lines that say which cluster, pass and action they are about, as text or as JSON."""

import json
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from datetime import UTC, datetime
from functools import partial
from typing import ParamSpec, TypeVar

FIELDS = ("cluster", "pass_id", "action_id", "event")

P = ParamSpec("P")
T = TypeVar("T")

_about: ContextVar[Mapping[str, object] | None] = ContextVar("about", default=None)


@contextmanager
def about(**fields: object) -> Iterator[None]:
    """Add these fields to every line that is logged inside the block. For a single line, pass them as `extra`."""
    token = _about.set({**(_about.get() or {}), **fields})
    try:
        yield
    finally:
        _about.reset(token)


def with_current_fields(function: Callable[P, T]) -> Callable[P, T]:
    """Wrap a function for another thread, so that its log lines carry the current fields."""
    return partial(copy_context().run, function)


def _fields(record: logging.LogRecord) -> dict[str, str]:
    known = {**(_about.get() or {}), **vars(record)}
    return {name: str(known[name]) for name in FIELDS if known.get(name)}


class PlainFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        fields = "".join(f" {name}={value}" for name, value in _fields(record).items())
        return f"{self.formatTime(record)} {record.levelname} {record.name}: {record.message}{fields}"


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            **_fields(record),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)
