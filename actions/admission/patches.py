"""Builds JSON Patches that always apply. A patch that fails rejects the request, even with failurePolicy Ignore."""

from typing import Any

from clusters.kube.resources import Manifest


def patch_between(old: Manifest, new: Manifest, path: str = "") -> list[Manifest]:
    """Lists are replaced whole, so no operation depends on an index."""
    operations: list[Manifest] = [{"op": "remove", "path": _below(path, key)} for key in old if key not in new]
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            operations += patch_between(old[key], value, _below(path, key))
        elif key not in old or old[key] != value:
            operations.append({"op": "add", "path": _below(path, key), "value": value})
    return operations


def copy_of(value: Any) -> Any:
    """Copy JSON deeply. This is faster than `deepcopy`."""
    if isinstance(value, dict):
        return {key: copy_of(item) for key, item in value.items()}
    return [copy_of(item) for item in value] if isinstance(value, list) else value


def mapping_at(manifest: Any, path: tuple[str | int, ...]) -> Manifest:
    """Return the mapping at `path`. It is created if it is missing or null."""
    for key in path:
        if isinstance(key, str) and manifest.get(key) is None:
            manifest[key] = {}
        manifest = manifest[key]
    return manifest


def _below(path: str, key: str) -> str:
    return f"{path}/{key.replace('~', '~0').replace('/', '~1')}"
