"""Checks a manifest against the other policies and the clusters before it is saved."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from clusters.connections.connect import kube_for
from clusters.connections.models import Cluster
from clusters.kube.resources import NODE
from clusters.nodes.gpu_operator import PRODUCT
from core.documents.findings_error import Invalid
from core.errors import Unreachable
from policies.gpu.format import ATTACHABLE, Manifest, Spec, overlaps, profile_problem
from policies.gpu.loading import pools_in, scope_of
from policies.gpu.models import GpuPolicy

NO_SCOPE = "It has no namespaces, nodePools or nodeSelector, so it acts only on workloads that are attached to it."

Peer = tuple[GpuPolicy, Spec]


def review(manifest: Manifest, existing: GpuPolicy | None) -> list[str]:
    """Raise Invalid, or return warnings. This may call clusters, so call it outside a transaction."""
    if existing:
        require_same_policy(manifest, existing)
    else:
        require_free_name(manifest)
    return [*warnings_for(manifest.spec, existing, Surroundings.read()), *_check_profiles(manifest)]


def require_free_name(manifest: Manifest) -> None:
    if GpuPolicy.objects.filter(name=manifest.name).exists():
        raise Invalid([manifest.finding(f"There is already a GPU policy named {manifest.name}.", "metadata", "name")])


def require_same_policy(manifest: Manifest, existing: GpuPolicy) -> None:
    fixed = {("metadata", "name"): (existing.name, manifest.name), ("spec", "kind"): (existing.kind, manifest.kind)}
    if findings := [
        manifest.finding(f"It is {old}, and cannot be changed. Create another policy instead.", *path)
        for path, (old, new) in fixed.items()
        if old != new
    ]:
        raise Invalid(findings)


@dataclass(frozen=True)
class Surroundings:
    """The saved policies and cluster names, read once for checking any number of policies."""

    peers: list[Peer]
    cluster_names: list[str]

    @classmethod
    def read(cls) -> Self:
        peers = [(policy, policy.parsed.spec) for policy in GpuPolicy.objects.oldest_first()]
        return cls(peers, list(Cluster.objects.values_list("name", flat=True)))


def warnings_for(spec: Spec, existing: GpuPolicy | None, around: Surroundings) -> list[str]:
    """Return the warnings that need no call to a cluster."""
    warnings = list(_overlapping(spec, existing, around.peers))
    if spec.kind in ATTACHABLE and scope_of(spec).is_empty:
        warnings.append(NO_SCOPE)
    if unknown := sorted(set(spec.clusters).difference(around.cluster_names)):
        warnings.append(f"No connected cluster is named {' or '.join(unknown)}.")
    return warnings


def _overlapping(spec: Spec, existing: GpuPolicy | None, peers: list[Peer]) -> Iterator[str]:
    other_is_older = True
    for other, other_spec in peers:
        if other == existing:
            other_is_older = False
        elif overlaps(spec, other_spec):
            older = other.name if other_is_older else "this one"
            yield f"It overlaps {other}. Where both apply, the older one acts unless it is paused: {older}."


def _check_profiles(manifest: Manifest) -> list[str]:
    spec = manifest.spec
    if not spec.mig.allowed_profiles:
        return []
    scope, products, unasked = scope_of(spec), [], []
    for cluster in Cluster.objects.filter(**{"name__in": spec.clusters} if spec.clusters else {}):
        try:
            nodes = {
                node["metadata"]["name"]: node["metadata"].get("labels") or {} for node in kube_for(cluster).list(NODE)
            }
        except Unreachable as error:
            unasked.append(f"The MIG profiles were not checked against the nodes of {cluster}. {error}")
        else:
            pools = pools_in(cluster)
            selected = (labels for name, labels in nodes.items() if scope.has_node(labels, pools.get(name, "")))
            products += [labels.get(PRODUCT, "") for labels in selected]
    # The cluster that did not answer may be the one that has them.
    if not unasked and (problem := profile_problem(spec.mig.allowed_profiles, products)):
        raise Invalid([manifest.finding(problem, "spec", "mig", "allowedProfiles")])
    return unasked
