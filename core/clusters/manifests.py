"""Reading and writing the fields of Kubernetes objects."""

from datetime import UTC, datetime
from typing import Any

from core.clusters.resources import Manifest


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def annotation(key: str) -> tuple[str, ...]:
    return ("metadata", "annotations", key)


def field_at(manifest: Any, path: tuple[str, ...]) -> Any:
    for key in path:
        if not isinstance(manifest, dict):
            return None
        manifest = manifest.get(key)
    return manifest


def has_condition(manifest: Manifest, *types: str) -> bool:
    conditions = field_at(manifest, ("status", "conditions")) or ()
    return any(condition.get("type") in types and condition.get("status") == "True" for condition in conditions)


def nested(values: dict[tuple[str, ...], Any]) -> Manifest:
    patch: Manifest = {}
    for (*parents, key), value in values.items():
        inner = patch
        for parent in parents:
            inner = inner.setdefault(parent, {})
        inner[key] = value
    return patch
