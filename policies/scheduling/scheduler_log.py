"""Reads from the scheduler's log whether it has loaded a configuration. The scheduler reports this nowhere else."""

import re
from collections.abc import Iterator

from clusters.volcano.scheduler_config import LiveConfig
from policies.scheduling.models import Load

_LOG_LINE = re.compile(r"^[IWEF]\d{4} [\d:.]+ +\d+ (?P<file>[\w.]+):\d+\] ", re.MULTILINE)
_STATE = re.compile(
    r"(?:Successfully loaded [Ss]cheduler conf,|Finished loading scheduler config\. Final state:) "
    r"actions(?:: |=)\[(?P<actions>[^\]\n]*)\], plugins(?:: |=)\[(?P<plugins>[^\]\n]*)\]"
)
# The first of these quotes the whole refused text, which may hold a password, before it gives the reason.
_FAILURE = re.compile(
    r"[Ss]cheduler config .* is invalid: (.*)"
    r"|((?:Failed to read (?:the )?[Ss]cheduler config|Invalid scheduler configuration).*)",
    re.DOTALL,
)


def judge(log: str, written: LiveConfig) -> tuple[Load, str] | None:
    """Return the result of the last attempt to load, or None if the log shows no attempt."""
    verdict = None
    failed = False
    for message in _said_by_loader(log):
        if failure := _FAILURE.match(message):
            reason = " ".join((failure[1] or failure[2] or "")[:300].split())
            verdict, failed = (Load.REJECTED, f"Its log says: {reason}"), True
        elif not (state := _STATE.match(message)):
            continue
        elif failed:
            # The line that reports success is printed after a failure too.
            failed = False
        elif (tuple(state["actions"].split()), set(state["plugins"].split())) == (written.actions, written.plugins):
            verdict = Load.LOADED, "Its log lists these actions and plugins. It does not list their arguments."
        else:
            lists = f"the actions [{state['actions'][:300]}] and the plugins [{state['plugins'][:600]}]"
            verdict = Load.NOT_CONFIRMED, f"It last loaded another configuration, with {lists}."
    return verdict


def _said_by_loader(log: str) -> Iterator[str]:
    """Yield each whole message of `scheduler.go`. NULs are removed, since PostgreSQL cannot store them."""
    _, *parts = _LOG_LINE.split(log.replace("\0", ""))
    return (message for file, message in zip(parts[::2], parts[1::2], strict=True) if file == "scheduler.go")
