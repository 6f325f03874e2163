"""Decides whether a limit comes from the global or the workspace's policy, and names it for messages."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from core.documents.document import value_at
from core.documents.findings import Location, Problem
from policies.config.engine.merging import Config

Source = Literal["global", "workspace"]

MAX_SLOTS = ("constraints", "resources", "max_slots")
PRIORITY_LIMIT = ("constraints", "priority_limit")
FORCED = ("invariant_config", "resources")


@dataclass(frozen=True, slots=True)
class Setting:
    value: int
    source: Source


def limit(
    path: tuple[str, ...],
    global_policy: Config | None,
    workspace_policy: Config | None,
    may_tighten: bool,
    *,
    lower_is_looser: bool = False,
) -> Setting | None:
    above, below = value_at(global_policy, *path), value_at(workspace_policy, *path)
    if above is None:
        is_lifted = is_left_empty(global_policy, path) and not may_tighten
        return None if below is None or is_lifted else Setting(below, "workspace")
    if may_tighten and below is not None and (below > above if lower_is_looser else below < above):
        return Setting(below, "workspace")
    return Setting(above, "global")


def is_left_empty(policy: Config | None, path: tuple[str, ...]) -> bool:
    """A global constraint that is written without a value says "no limit", for the workspaces too."""
    holder: Any = value_at(policy, path[0]) or {}
    for key in path[1:]:
        if key not in holder:
            return False
        if (holder := holder[key]) is None:
            return True
    return False


def forced(key: str, global_policy: Config | None, workspace_policy: Config | None) -> Setting | None:
    if (value := value_at(global_policy, *FORCED, key)) is not None:
        return Setting(value, "global")
    value = value_at(workspace_policy, *FORCED, key)
    return None if value is None else Setting(value, "workspace")


def clashes(
    policy: Config | None, limiting: Config | None, *, may_be_lower: bool = False
) -> Iterator[tuple[Location, int, int]]:
    """Yield the place, value and limit of each invariant of `policy` that contradicts a constraint of `limiting`."""
    for key, path in (("max_slots", MAX_SLOTS), ("slots_per_trial", MAX_SLOTS), ("priority", PRIORITY_LIMIT)):
        value, most = value_at(policy, *FORCED, key), value_at(limiting, *path)
        if value is None or most is None:
            continue
        if value > most or (value < most and key != "slots_per_trial" and not may_be_lower):
            yield (*FORCED, key), value, most


def clash_problems(
    policy: Config, limiting: Config | None, whose: str, *, may_be_lower: bool = False
) -> Iterator[Problem]:
    for at, value, most in clashes(policy, limiting, may_be_lower=may_be_lower):
        needed = "at most" if may_be_lower or at[-1] == "slots_per_trial" else "equal to"
        yield at, f"It is {value}, and must be {needed} {whose} limit of {most}."


def named(noun: str, source: Source, workload_type: str, workspace: str) -> str:
    if source == "global":
        return f"the global {noun} for {workload_type}"
    return f"the {noun} for {workload_type} in workspace {workspace}"


def counted(number: float, unit: str) -> str:
    return f"{number:.12g} {unit}{'' if number == 1 else 's'}"
