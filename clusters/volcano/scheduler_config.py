"""What each Volcano scheduler's ConfigMap holds now, read the way the scheduler reads it."""

from typing import Any

from clusters.kube.client import ApiError, KubeClient
from clusters.kube.resources import CONFIG_MAP
from clusters.volcano.config_syntax import (
    ACTIONS_SINCE,
    LENIENT,
    NEWEST,
    OLDEST,
    SchedulerConfig,
    flags_of,
    read_scalar,
)
from clusters.volcano.schedulers import LiveConfig, Scheduler, find_schedulers
from core.documents.document import YamlDocument, value_at
from core.documents.findings import DocumentError, Refused
from core.documents.reading import read_yaml
from core.documents.validation import problems_in


def live_configs(kube: KubeClient) -> list[LiveConfig]:
    """One for each Deployment that is labelled as a scheduler, even in a workspace. See `config_in_effect`."""
    return [live_config(kube, scheduler) for scheduler in find_schedulers(kube)]


def live_config(kube: KubeClient, scheduler: Scheduler) -> LiveConfig:
    if not scheduler.config_map:
        return LiveConfig(scheduler, None, problem=f"The scheduler {scheduler} is not configured by a ConfigMap.")
    place = f"The ConfigMap {scheduler.namespace}/{scheduler.config_map}"
    try:
        config_map = kube.get(CONFIG_MAP, scheduler.config_map, scheduler.namespace)
    except ApiError as error:
        if error.status != 403:
            raise
        return LiveConfig(scheduler, None, problem=f"{place} may not be read by the portal.")
    if config_map is None:
        return LiveConfig(scheduler, None, problem=f"{place} does not exist.")
    text = (config_map.get("data") or {}).get(scheduler.config_key)
    if text is None:
        return LiveConfig(scheduler, None, problem=f"{place} has no key {scheduler.config_key}.")
    return read_config(scheduler, text)


def read_config(scheduler: Scheduler, text: str) -> LiveConfig:
    minor = min(max(scheduler.version[:2], (1, OLDEST)), (1, NEWEST))[1] if scheduler.version else NEWEST
    try:
        # From v1.9 the scheduler trims the text, which breaks one whose lines are all indented.
        document = _parse(text.strip() if minor >= 9 else text)
        actions, tiers = _actions(document, minor), _tiers(document, minor)
    except Refused as error:
        return LiveConfig(scheduler, text, problem=f"Volcano would reject this configuration. {error}")
    entries = [entry for tier in tiers for entry in tier]
    of_actions = (value_at(entry, "arguments") or {} for entry in document.get("configurations") or [])
    return LiveConfig(
        scheduler,
        text,
        actions,
        frozenset(entry["name"] for entry in entries),
        hierarchical=frozenset(entry["name"] for entry in entries if entry.get("enableHierarchy")),
        tiers=tiers,
        action_arguments={name: value for arguments in of_actions for name, value in arguments.items()},
    )


def _parse(text: str) -> dict[str, Any]:
    document = next(iter(read_yaml(text, read_scalar, like_go=True)), YamlDocument())
    # Volcano takes more than the portal's editor does: empty values, and names that are not text.
    document.refuse(
        (at, message)
        for at, message in problems_in(SchedulerConfig, document.value)
        if value_at(document.value, *at) not in (None, "") and (at[-1:] != ("name",) or at[0] == "metrics")
    )
    return document.value or {}


def _actions(document: dict[str, Any], minor: int) -> tuple[str, ...]:
    names = [name.strip() for name in (document.get("actions") or "").split(",")]
    known = {name for name, since in ACTIONS_SINCE.items() if since <= minor}
    if minor not in LENIENT and (unknown := [name for name in names if name not in known]):
        raise DocumentError(f"There is no action named {unknown[0][:60]!r}." if unknown[0] else "An action is missing.")
    return tuple(name for name in names if name in known)


def _tiers(document: dict[str, Any], minor: int) -> tuple[tuple[dict[str, Any], ...], ...]:
    """The entries that have a name. Volcano skips the others."""
    flags, tiers = flags_of(minor), []
    for tier in document.get("tiers") or []:
        plugins = [entry for entry in value_at(tier, "plugins") or [] if entry]
        for plugin in plugins:
            if wrong := [flag for flag in sorted(flags & plugin.keys()) if not isinstance(plugin[flag], bool | None)]:
                raise DocumentError(f"{wrong[0]} must be true or false, without quotes.")
        tiers.append(tuple(plugin for plugin in plugins if isinstance(plugin.get("name"), str)))
        named = {plugin["name"]: plugin for plugin in tiers[-1]}
        if "proportion" in named and named.get("drf", {}).get("enableHierarchy"):
            raise DocumentError("proportion shares a tier with a drf that has enableHierarchy on.")
    return tuple(tiers)
