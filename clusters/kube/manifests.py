"""Reading and writing the fields of Kubernetes objects."""

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, TypeVar

from clusters.kube.resources import Manifest

FIELD_MANAGER = "gpuportal"

T = TypeVar("T")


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


def controller_of(manifest: Manifest) -> Manifest | None:
    for owner in manifest["metadata"].get("ownerReferences") or ():
        if owner.get("controller"):
            return owner
    return None


def controller_uid(manifest: Manifest) -> str:
    return (controller_of(manifest) or {}).get("uid", "")


def per_spec(pods: Iterable[Manifest], read: Callable[[Manifest], T]) -> Iterator[tuple[Manifest, T]]:
    """Yields each pod with `read(spec)`, ignoring its node and volumes. Consecutive replicas are read once."""
    previous = None
    for pod in pods:
        spec = {**pod.get("spec", {}), "nodeName": "", "volumes": ()}
        if spec != previous:
            previous, found = spec, read(spec)
        yield pod, found


def is_live(pod: Manifest) -> bool:
    finished = field_at(pod, ("status", "phase")) in ("Succeeded", "Failed")
    return not finished and "deletionTimestamp" not in pod["metadata"]


def key_of(manifest: Manifest) -> tuple[str, str]:
    return manifest["metadata"]["namespace"], manifest["metadata"]["name"]
