"""Merges two Determined configurations, by Determined's rules."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from typing import Any

from policies.config.engine.determined_schema import SEARCHER_SHARED, STORAGE_SHARED
from policies.config.engine.strategic_merge import strategic_merge

Config = dict[str, Any]
Rule = Callable[[Any, Any], Any]


def merge(top: Config | None, bottom: Config | None) -> Config:
    """`top` wins. Both must have passed the schema, and neither is changed."""
    return _merge(top or {}, deepcopy(bottom or {}), ())


def by_device(value: Any) -> Config:
    """Return variables or images under cpu, cuda and rocm, however they were written."""
    if not isinstance(value, dict):
        return {} if value is None else dict.fromkeys(("cpu", "cuda", "rocm"), value)
    cuda = value.get("gpu") if value.get("cuda") is None else value["cuda"]
    found = {"cpu": value.get("cpu"), "cuda": cuda, "rocm": value.get("rocm")}
    return {device: one for device, one in found.items() if one is not None}


def _merge(top: Any, bottom: Any, path: tuple[str, ...]) -> Any:
    if rule := _RULES.get(path):
        return rule(deepcopy(top), bottom)
    return _by_key(top, bottom, path) if isinstance(top, dict) else deepcopy(top)


def _by_key(top: Config, bottom: Any, path: tuple[str, ...]) -> Config:
    below = bottom if isinstance(bottom, dict) else {}
    return below | {key: _merge(one, below.get(key), (*path, key)) for key, one in top.items() if one is not None}


def _joined(identity: Callable[[Any], Any]) -> Rule:
    def join(top: list[Any], bottom: list[Any] | None) -> list[Any]:
        taken = set(map(identity, top))
        return top + [entry for entry in bottom or () if identity(entry) not in taken]

    return join


def _container_path(entry: str | Config) -> str:
    return entry.split(":")[1] if isinstance(entry, str) else entry["container_path"]


def _variables(top: Any, bottom: Any) -> Config:
    """Duplicates stay, and the last one counts."""
    above, below = by_device(top), by_device(bottom)
    return {device: [*below.get(device, ()), *above.get(device, ())] for device in below | above}


def _image(top: Any, bottom: Any) -> Any:
    return top if isinstance(top, str) else by_device(bottom) | by_device(top)


def _variant(tag: str, shared: Iterable[str]) -> Rule:
    def choose(top: Config, bottom: Config | None) -> Config:
        below = bottom or {}
        if top.get(tag) not in (None, below.get(tag)):
            below = {key: one for key, one in below.items() if key in shared}
        return below | {key: one for key, one in top.items() if one is not None}

    return choose


def _hyperparameters(top: Config, bottom: Config | None) -> Config:
    merged = dict(bottom or {})
    for name, one in top.items():
        if all(isinstance(side, dict) and "type" not in side for side in (one, merged.get(name))):
            merged[name] = _hyperparameters(one, merged[name])
        elif one is not None:
            merged[name] = one
    return merged


_RULES: dict[tuple[str, ...], Rule] = {
    ("bind_mounts",): _joined(_container_path),
    ("checkpoint_storage",): _variant("type", STORAGE_SHARED),
    ("environment", "environment_variables"): _variables,
    ("environment", "image"): _image,
    ("environment", "pod_spec"): strategic_merge,
    ("environment", "proxy_ports"): _joined(lambda entry: entry["proxy_port"]),
    ("hyperparameters",): _hyperparameters,
    ("labels",): _joined(str),
    ("log_policies",): _joined(lambda entry: entry.get("name") or (entry.get("pattern"), str(entry.get("action")))),
    ("min_checkpoint_period",): lambda top, _: top,
    ("min_validation_period",): lambda top, _: top,
    ("resources", "devices"): _joined(_container_path),
    ("searcher",): _variant("name", SEARCHER_SHARED),
    ("tensorboard_storage",): _variant("type", ()),
}
