"""Kubernetes' strategic merge, for the parts of a pod."""

import posixpath
from copy import deepcopy
from typing import Any

_CONTAINERS = ("containers", "initContainers")
_MERGE_KEYS = {
    **dict.fromkeys((*_CONTAINERS, "env", "volumes", "imagePullSecrets"), "name"),
    "volumeMounts": "mountPath",
    "ports": "containerPort",
    "hostAliases": "ip",
    "topologySpreadConstraints": "topologyKey",
}
# Each holds one of several alternatives, so a mix of two would be invalid.
_TAKEN_WHOLE = ("seccompProfile", "appArmorProfile", "livenessProbe", "readinessProbe", "startupProbe", "lifecycle")


def strategic_merge(top: Any, bottom: Any, key: str = "") -> Any:
    """Changes neither. The result may share parts with `bottom`, never with `top`."""
    if isinstance(top, dict):
        below = bottom if isinstance(bottom, dict) and key not in _TAKEN_WHOLE else {}
        return below | {
            name: strategic_merge(one, below.get(name), name) for name, one in top.items() if one is not None
        }
    if key in _MERGE_KEYS and _are_mappings(top) and _are_mappings(bottom):
        return merge_entries(top, bottom, key, new_first=True)
    return deepcopy(top)


def merge_entries(top: list[Any], bottom: list[Any], key: str, *, new_first: bool = False) -> list[Any]:
    """An entry of `top` takes the place of the first of `bottom` that it matches, and the other matches go."""
    waiting = {_identity(entry, key): entry for entry in top}
    forced, merged = set(waiting), []
    for entry in bottom:
        identity = _identity(entry, key)
        if identity in waiting:
            merged.append(strategic_merge(waiting.pop(identity), entry if key in _CONTAINERS else None))
        elif identity not in forced:
            merged.append(entry)
    new = [strategic_merge(entry, None) for entry in waiting.values()]
    return new + merged if new_first else merged + new


def _identity(entry: dict[str, Any], key: str) -> str:
    written = str(entry.get(_MERGE_KEYS[key]))
    return mount_point(written) if key == "volumeMounts" else written


def mount_point(path: str) -> str:
    """/data, /data/ and data are one place in a container."""
    return posixpath.normpath("/" + path.lstrip("/"))


def _are_mappings(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(entry, dict) for entry in value)
