"""The kinds that admission reviews, and which of them create which. Pure."""

from collections.abc import Iterator

from clusters.adapters import ADAPTERS
from clusters.kube.manifests import controller_of, field_at
from clusters.kube.resources import POD, POD_GROUP, Manifest, Resource


def reviewed_resources() -> Iterator[Resource]:
    """Of two versions of one kind, the one that was registered later comes first."""
    return reversed((*ADAPTERS, POD_GROUP))


def resource_of(manifest_or_reference: Manifest) -> Resource | None:
    """The version is ignored, because a CRD may be served under several."""
    group, kind = _group_and_kind(manifest_or_reference)
    return next((one for one in reviewed_resources() if one.kind == kind and one.group == group), None)


def vouches_for(owner: Manifest, child: Resource) -> bool:
    """Whether this is a child that such an owner's controller makes."""
    kind = resource_of(owner)
    children = ADAPTERS[kind].children if kind and kind in ADAPTERS else ()
    return child in children


def workload_above(child: Manifest) -> tuple[Resource, str] | None:
    """The kind and name of the workload that made this, also through owners that the portal doesn't read."""
    if (owner := controller_of(child)) is None:
        return None
    labels = field_at(child, ("spec", "template", "metadata", "labels")) or {}
    for resource, adapter in ADAPTERS.items():
        if (gap := adapter.gap) and (gap.group, gap.kind) == _group_and_kind(owner) and labels.get(gap.label):
            return resource, labels[gap.label]
    kind = resource_of(owner)
    is_workload = kind in ADAPTERS and (kind != POD or resource_of(child) == POD_GROUP)
    return (kind, owner["name"]) if kind and is_workload else None


def _group_and_kind(manifest_or_reference: Manifest) -> tuple[str, str]:
    return manifest_or_reference["apiVersion"].rpartition("/")[0], manifest_or_reference["kind"]
