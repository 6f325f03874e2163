"""Reads the bound volume claims that waiting work may use."""

from typing import Any

from clusters.kube import decoded_fields
from clusters.kube.client import KubeClient
from clusters.kube.manifests import field_at, key_of
from clusters.kube.resources import POD, VOLUME, VOLUME_CLAIM
from clusters.nodes.volumes import Claim, claims_of
from clusters.workloads.snapshot import BoundClaim, Snapshot

_SHARED_MODES = frozenset({"ReadWriteMany", "ReadOnlyMany"})


def read_bound_claims(kube: KubeClient, snapshot: Snapshot) -> dict[Claim, BoundClaim]:
    """Ask the cluster only if a waiting pod has a claim, or a waiting job has no pods yet."""
    unplaced = (pod for pod in snapshot.objects[POD] if not pod["spec"].get("nodeName"))
    namespaces = {namespace for pod in unplaced for namespace, _ in claims_of(pod)}
    namespaces |= {demand.namespace for demand in snapshot.capacity.demands if not demand.pods_exist}
    if not namespaces:
        return {}
    only = min(namespaces) if len(namespaces) == 1 else ""
    claims: list[Any] = kube.list(VOLUME_CLAIM, only, shape=decoded_fields.Object)
    bound = {
        claim["spec"].get("volumeName"): claim
        for claim in claims
        if field_at(claim, ("status", "phase")) == "Bound" and "deletionTimestamp" not in claim["metadata"]
    }
    volumes: list[Any] = kube.list(VOLUME, shape=decoded_fields.Object) if bound else []
    return {
        key_of(claim): BoundClaim(
            tuple(field_at(volume, ("spec", "nodeAffinity", "required", "nodeSelectorTerms")) or ()),
            is_shared=not _SHARED_MODES.isdisjoint(claim["spec"].get("accessModes") or ()),
        )
        for volume in volumes
        if (claim := bound.get(volume["metadata"]["name"]))
    }
