"""What each Volcano scheduler's ConfigMap holds now, read the way the scheduler reads it."""

from typing import Any

import yaml

from clusters.kube.client import ApiError, KubeClient
from clusters.kube.resources import CONFIG_MAP
from clusters.volcano.config_syntax import ACTIONS_SINCE, LENIENT, NEWEST, OLDEST, flags_of, read_scalar
from clusters.volcano.schedulers import LiveConfig, Scheduler, find_schedulers
from core.documents.reading import DocumentError, read_yaml

MOST_CHARACTERS_READ_SLOWLY = 32_000
_SHAPE_NAMES: dict[type, str] = {dict: "a mapping", list: "a list", str: "one string"}


def live_configs(kube: KubeClient) -> list[LiveConfig]:
    """One for each Deployment that is labelled as a scheduler, a tenant's included. See `config_in_force`."""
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
        document = _shaped(_parse(text.strip() if minor >= 9 else text), dict, "The configuration")
        for entry in _shaped(document.get("configurations"), list, "configurations"):
            _shaped(_shaped(entry, dict, "Each of configurations").get("arguments"), dict, "arguments")
        if any(isinstance(value, dict | list) for value in _shaped(document.get("metrics"), dict, "metrics").values()):
            raise DocumentError("metrics must be flat.")
        actions, (plugins, hierarchical) = _actions(document, minor), _plugins(document, minor)
        return LiveConfig(scheduler, text, actions, plugins, hierarchical=hierarchical)
    except DocumentError as error:
        return LiveConfig(scheduler, text, problem=f"Volcano would reject this configuration. {error}")


def _parse(text: str) -> Any:
    """Volcano takes the first of two documents, and the last of two equal keys."""
    try:
        return next((document.value for document in read_yaml(text, read_scalar)), None)
    except DocumentError as error:
        if len(text) > MOST_CHARACTERS_READ_SLOWLY:
            raise
        try:
            return next(yaml.load_all(text, _Forgiving), None)
        except (yaml.YAMLError, RecursionError):
            raise error from None


class _Forgiving(yaml.BaseLoader):
    def construct_scalar(self, node: Any) -> Any:
        return node.value if node.style else read_scalar(node.value)


def _actions(document: dict[str, Any], minor: int) -> tuple[str, ...]:
    names = [name.strip() for name in _shaped(document.get("actions"), str, "actions").split(",")]
    known = {name for name, since in ACTIONS_SINCE.items() if since <= minor}
    if minor not in LENIENT and (unknown := [name for name in names if name not in known]):
        raise DocumentError(f"There is no action named {unknown[0][:60]!r}." if unknown[0] else "An action is missing.")
    return tuple(name for name in names if name in known)


def _plugins(document: dict[str, Any], minor: int) -> tuple[frozenset[str], frozenset[str]]:
    """All their names, and those of the hierarchical ones."""
    flags = flags_of(minor)
    names: set[str] = set()
    hierarchical: set[str] = set()
    # By identity, so that a tier which aliases repeat is read once.
    for tier in {id(tier): tier for tier in _shaped(document.get("tiers"), list, "tiers")}.values():
        entries = _shaped(_shaped(tier, dict, "Each tier").get("plugins"), list, "plugins")
        plugins = [_shaped(entry, dict, "Each plugin") for entry in entries]
        for plugin in plugins:
            _shaped(plugin.get("arguments"), dict, "arguments")
            if wrong := [flag for flag in sorted(flags & plugin.keys()) if not isinstance(plugin[flag], bool | None)]:
                raise DocumentError(f"{wrong[0]} must be true or false, without quotes.")
        named = {plugin["name"]: plugin for plugin in plugins if isinstance(plugin.get("name"), str)}
        by_hierarchy = {name for name, plugin in named.items() if plugin.get("enableHierarchy")}
        if "proportion" in named and "drf" in by_hierarchy:
            raise DocumentError("proportion shares a tier with a drf that has enableHierarchy on.")
        names.update(named)
        hierarchical.update(by_hierarchy)
    return frozenset(names), frozenset(hierarchical)


def _shaped(value: Any, shape: type, what: str) -> Any:
    if value is None or value == "":
        return shape()
    if not isinstance(value, shape):
        raise DocumentError(f"{what} must be {_SHAPE_NAMES[shape]}.")
    return value
