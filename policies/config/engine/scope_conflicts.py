"""Finds the conflicts between a policy that is about to be saved and the policies of the other scope."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from core.documents.document import value_at
from core.documents.findings import Finding, Location, Problem
from policies.config.engine.determined_schema import DEVICE_TYPES
from policies.config.engine.effective_policy import SLOT_KEYS
from policies.config.engine.limits import FORCED, MAX_SLOTS, PRIORITY_LIMIT, clash_problems, clashes, forced, limit
from policies.config.engine.merging import Config, merge
from policies.config.engine.reading import Document

_INVARIANTS = "invariant_config"
_VARIABLES = (_INVARIANTS, "environment", "environment_variables")


def check_saving(
    document: Document,
    *,
    scope_is_global: bool,
    global_policy: Config | None = None,
    workspace_policies: Mapping[str, Config] | None = None,
    may_tighten: bool = False,
    workload_type: str = "experiments",
) -> list[Finding]:
    """Raise Refused, or return the warnings. They quote limits, but no other value."""
    policy = document.data
    document.written.refuse(_refusals(policy, None if scope_is_global else global_policy, may_tighten, workload_type))
    warnings = list(_ignored_keys(policy))
    if scope_is_global:
        for name, other in sorted((workspace_policies or {}).items()):
            warnings += _for_global(policy, other, name, may_tighten, workload_type)
    elif global_policy:
        warnings += _for_workspace(global_policy, policy, may_tighten, workload_type)
    return [document.written.finding(*warning) for warning in dict.fromkeys(warnings)]


def _refusals(policy: Config, global_policy: Config | None, may_tighten: bool, kind: str) -> Iterator[Problem]:
    yield from clash_problems(policy, global_policy, "the global", may_be_lower=may_tighten)
    slots = value_at(policy, *FORCED, "slots") if kind == "tasks" else None
    for whose, limiting in (("this policy's own", policy), ("the global", global_policy)):
        if slots and (most := value_at(limiting, *MAX_SLOTS)) is not None and slots > most:
            yield (*FORCED, "slots"), f"It is {slots}, and must be at most {whose} limit of {most}."


def _ignored_keys(policy: Config) -> Iterator[Problem]:
    for at in (_VARIABLES, (_INVARIANTS, "environment", "image")):
        if isinstance(section := value_at(policy, *at), dict):
            unknown = (key for key in section if key not in DEVICE_TYPES)
            yield from (((*at, key), "It is ignored: the keys here are cpu, cuda and rocm.") for key in unknown)
            if section.get("gpu") is not None and section.get("cuda") is not None:
                yield (*at, "gpu"), "It is ignored: it is the old name of cuda, which is set too."


def _for_workspace(global_policy: Config, workspace_policy: Config, may_tighten: bool, kind: str) -> Iterator[Problem]:
    for at, _, in_force in _overridden_limits(global_policy, workspace_policy, may_tighten):
        yield at, f"It has no effect: the global policy sets {in_force}."
    for at in _overridden_invariants(global_policy, workspace_policy):
        yield at, "It is overridden, wholly or in part, by the global policy."
    for at, value, limit_at, _ in _forced_beyond_limit(global_policy, workspace_policy, may_tighten, kind):
        yield (
            limit_at,
            f"It is below the {value} that the global policy forces as {at[-1]}, so requests will be refused.",
        )


def _for_global(
    global_policy: Config, workspace_policy: Config, name: str, may_tighten: bool, kind: str
) -> Iterator[Problem]:
    for at, value, in_force in _overridden_limits(global_policy, workspace_policy, may_tighten):
        yield at, f"It replaces the limit of {value} in workspace {name} with {in_force}."
    for at in _overridden_invariants(global_policy, workspace_policy):
        yield at, f"The value of workspace {name} is overridden, wholly or in part, by this policy."
    refused = "so requests there will be refused."
    for at, value, limit_at, most in _forced_beyond_limit(global_policy, workspace_policy, may_tighten, kind):
        if value_at(global_policy, *at) is not None:
            yield at, f"It is {value}, above the limit of {most} in workspace {name}, {refused}"
        else:
            yield limit_at, f"It is below the {value} that workspace {name} forces as {at[-1]}, {refused}"
    for at, value, most in clashes(workspace_policy, global_policy, may_be_lower=may_tighten):
        if value < most:
            yield at, f"It is {value} in workspace {name}, which cannot save its policy again until that equals {most}."


def _overridden_limits(
    global_policy: Config, workspace_policy: Config, may_tighten: bool
) -> Iterator[tuple[Location, int, str]]:
    for path in (MAX_SLOTS, PRIORITY_LIMIT):
        own, in_force = value_at(workspace_policy, *path), limit(path, global_policy, workspace_policy, may_tighten)
        if own is not None and (in_force is None or in_force.value != own):
            yield path, own, f"a limit of {in_force.value}" if in_force else "no limit, since its key is left empty"


def _forced_beyond_limit(
    global_policy: Config, workspace_policy: Config, may_tighten: bool, kind: str
) -> Iterator[tuple[Location, int, Location, int]]:
    """Yield each forced value that is above the limit in effect, and that limit, both with their places."""
    for key, path in (("max_slots", MAX_SLOTS), (SLOT_KEYS[kind], MAX_SLOTS), ("priority", PRIORITY_LIMIT)):
        value, most = (
            forced(key, global_policy, workspace_policy),
            limit(path, global_policy, workspace_policy, may_tighten),
        )
        if value and most and value.value > most.value:
            yield (*FORCED, key), value.value, path, most.value


def _overridden_invariants(global_policy: Config, workspace_policy: Config) -> Iterator[Location]:
    own = merge(workspace_policy.get(_INVARIANTS), None)
    yield from _overridden(own, merge(global_policy.get(_INVARIANTS), own), (_INVARIANTS,))


def _overridden(own: Any, merged: Any, at: Location) -> Iterator[Location]:
    if at == _VARIABLES:
        if any(_resolved(texts).items() - _resolved(merged[device]).items() for device, texts in own.items()):
            yield at
    elif isinstance(own, dict) and isinstance(merged, dict):
        for key, one in own.items():
            yield from _overridden(one, merged.get(key), (*at, key))
    elif isinstance(own, list) and isinstance(merged, list):
        if _as_set(own) - _as_set(merged):
            yield at
    elif own != merged:
        yield at


def _resolved(variables: list[str]) -> dict[str, str]:
    return {text.partition("=")[0]: text for text in variables}


def _as_set(entries: list[Any]) -> set[str]:
    return {json.dumps(entry, sort_keys=True) for entry in entries}
