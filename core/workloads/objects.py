"""A cluster's objects as they were listed, and how they refer to one another."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from core.clusters.manifests import annotation, field_at
from core.clusters.resources import PRIORITY_CLASS, Manifest, Resource
from core.workloads.adapters import ADAPTERS
from core.workloads.adapters.base import Owned

GROUP_ANNOTATION = annotation("scheduling.k8s.io/group-name")
# A custom resource can hold almost anything, and one odd object must not fail a pass.
ODD_OBJECT = (AttributeError, KeyError, TypeError, ValueError)

T = TypeVar("T")


@dataclass(frozen=True)
class Objects:
    """Pods that have finished or are terminating are left out."""

    # Kept out of the repr, since pods and their templates hold the values of environment variables.
    by_resource: dict[Resource, list[Manifest]] = field(default_factory=dict, repr=False)
    # Kinds that exist but could not be listed, with why.
    unread: dict[Resource, str] = field(default_factory=dict)

    def __getitem__(self, resource: Resource) -> list[Manifest]:
        return self.by_resource.get(resource, [])

    @cached_property
    def by_uid(self) -> dict[str, Owned]:
        """Pods, and the kinds that can own them. A kind that is served under two versions counts once."""
        return {item["metadata"]["uid"]: Owned(resource, item) for resource in ADAPTERS for item in self[resource]}

    def manifest(self, uid: str) -> Manifest | None:
        return found.manifest if (found := self.by_uid.get(uid)) else None

    def priority_values(self) -> dict[str, int]:
        return {item["metadata"]["name"]: item.get("value", 0) for item in self[PRIORITY_CLASS]}


def controller_of(manifest: Manifest) -> Manifest | None:
    for owner in manifest["metadata"].get("ownerReferences") or ():
        if owner.get("controller"):
            return owner
    return None


def controller_uid(manifest: Manifest) -> str:
    return (controller_of(manifest) or {}).get("uid", "")


def per_spec(pods: Iterable[Manifest], read: Callable[[Manifest], T]) -> Iterator[tuple[Manifest, T]]:
    """Each pod with what `read` makes of its spec, leaving out its node and volumes. A run of replicas is read once."""
    previous = None
    for pod in pods:
        spec = {**pod.get("spec", {}), "nodeName": "", "volumes": ()}
        if spec != previous:
            previous, found = spec, read(spec)
        yield pod, found


def is_live(pod: Manifest) -> bool:
    finished = field_at(pod, ("status", "phase")) in ("Succeeded", "Failed")
    return not finished and "deletionTimestamp" not in pod["metadata"]


def group_key(pod: Manifest) -> tuple[str, str]:
    """The namespace and name of the pod's PodGroup."""
    return field_at(pod, ("metadata", "namespace")), field_at(pod, GROUP_ANNOTATION)


def key_of(manifest: Manifest) -> tuple[str, str]:
    return manifest["metadata"]["namespace"], manifest["metadata"]["name"]


def queue_of(job_or_group: Manifest) -> str:
    return storable(field_at(job_or_group, ("spec", "queue")) or "default")


def storable(written: object) -> str:
    """Kubernetes barely checks some fields, and PostgreSQL cannot store a NUL."""
    return str(written).replace("\0", "")[:253]
