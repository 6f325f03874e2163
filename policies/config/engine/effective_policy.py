"""Combines the global and the workspace's policy, and checks a Determined configuration against the result."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from actions.admission.patches import mapping_at
from core.documents.document import YamlDocument, value_at
from core.documents.findings import Location, Refused, dotted
from core.documents.validation import unstorable, validate
from policies.config.engine.determined_schema import CONFIGS
from policies.config.engine.limits import MAX_SLOTS, PRIORITY_LIMIT, Source, counted, limit, named
from policies.config.engine.merging import Config, merge

# What Determined gives a configuration that names none.
DEFAULT_PRIORITIES = {"higher_wins": 50, "lower_wins": 42}
SLOT_KEYS = {"experiments": "slots_per_trial", "tasks": "slots"}


@dataclass(frozen=True)
class Effective:
    # A policy, with the workspace's default `checkpoint_storage` beside its two keys.
    data: Config
    # The scope that set each value, by path. A list that both scopes add to also has one for each entry.
    sources: dict[str, Source]


@dataclass(frozen=True)
class Result:
    allowed: bool
    reasons: list[str]
    config: Config


def effective(
    global_policy: Config | None,
    workspace_policy: Config | None,
    *,
    may_tighten: bool = False,
    workspace_storage: Config | None = None,
) -> Effective:
    """Combine both policies. Of two priority limits the lower one is the tighter, as on Kubernetes."""
    data: Config = {}
    sources: dict[str, Source] = {}
    for path in (PRIORITY_LIMIT, MAX_SLOTS):
        if found := limit(path, global_policy, workspace_policy, may_tighten):
            mapping_at(data, path[:-1])[path[-1]] = found.value
            sources[dotted(path)] = found.source
    if config := _with_invariants({}, global_policy, workspace_policy):
        data["invariant_config"] = config
        sources.update(_sources(config, _with_invariants({}, global_policy, None), ("invariant_config",)))
    if workspace_storage:
        data["checkpoint_storage"] = deepcopy(workspace_storage)
        sources.update(_sources(workspace_storage, None, ("checkpoint_storage",)))
    return Effective(data, sources)


def check_config(
    config: Any,
    *,
    workload_type: str,
    workspace: str = "",
    global_policy: Config | None = None,
    workspace_policy: Config | None = None,
    priority_order: str = "higher_wins",
    may_tighten: bool = False,
    workspace_storage: Config | None = None,
) -> Result:
    """An invalid configuration is not allowed. Its result gives the errors as reasons, and has an empty `config`."""
    document = YamlDocument(config)
    try:
        document.refuse(unstorable(config))
        validate(CONFIGS[workload_type], document)
    except Refused as refused:
        return Result(False, [finding.message for finding in refused.findings], {})
    if workspace_storage and workload_type == "experiments":
        own = {"checkpoint_storage": config.get("checkpoint_storage")}
        config = config | merge(own, {"checkpoint_storage": workspace_storage})
    merged = _with_invariants(config, global_policy, workspace_policy)
    asked = {key: value for key, value in (merged.get("resources") or {}).items() if value is not None}

    reasons = []
    if most := limit(MAX_SLOTS, global_policy, workspace_policy, may_tighten):
        rule = f"{named('limit', most.source, workload_type, workspace)} is {most.value}"
        for key, default in ((SLOT_KEYS[workload_type], 1), ("max_slots", 0)):
            if (slots := asked.get(key, default)) > most.value:
                reasons.append(f"{counted(slots, 'slot')} requested (resources.{key}), {rule}")

    lower_wins = priority_order == "lower_wins"
    if most := limit(PRIORITY_LIMIT, global_policy, workspace_policy, may_tighten, lower_is_looser=lower_wins):
        priority = asked.get("priority", DEFAULT_PRIORITIES[priority_order])
        is_beyond = priority < most.value if lower_wins else priority > most.value
        if is_beyond and "priority" in asked:
            rule = f"{named('priority limit', most.source, workload_type, workspace)} is {most.value}"
            reasons.append(f"priority {priority} requested, {rule}{' (lower numbers win)' if lower_wins else ''}")
        elif is_beyond:
            mapping_at(merged, ("resources",))["priority"] = most.value
    return Result(not reasons, reasons, merged)


def _with_invariants(config: Config, global_policy: Config | None, workspace_policy: Config | None) -> Config:
    for policy in (workspace_policy, global_policy):
        config = merge(value_at(policy, "invariant_config"), config)
    return config


def _sources(value: Any, from_global: Any, at: Location) -> Iterator[tuple[str, Source]]:
    if isinstance(value, dict):
        for key, one in value.items():
            yield from _sources(one, value_at(from_global, key), (*at, key))
    elif isinstance(value, list) and isinstance(from_global, list) and value != from_global:
        yield dotted(at), "global" if from_global else "workspace"
        for index, entry in enumerate(value):
            yield dotted((*at, index)), "global" if entry in from_global else "workspace"
    else:
        yield dotted(at), "workspace" if from_global is None else "global"
