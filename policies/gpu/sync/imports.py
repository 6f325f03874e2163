"""Lists and imports GpuPolicy resources that the portal did not create."""

from dataclasses import dataclass, field
from typing import Any

from clusters.connections.connect import kube_for
from clusters.connections.models import Cluster
from clusters.kube.permissions import is_installed
from clusters.kube.resources import GPU_POLICY, Manifest
from clusters.kube.writing import content_of
from core.accounts.actor import Actor, require
from core.db.versioning import saving
from core.documents.findings_error import refusals_as_invalid
from core.errors import Conflict, Unreachable
from core.options.models import DefaultMode
from policies.gpu import checks, services
from policies.gpu.format import Refused, manifest_from
from policies.gpu.loading import mode_of
from policies.gpu.models import Copy, GpuPolicy
from policies.gpu.sync.copies import is_own

IMPORTED_PAUSED = "It would act without approval, so it was imported paused. Review it, and then resume it."


@dataclass(frozen=True)
class Foreign:
    cluster: str
    name: str
    manifest: dict[str, Any]
    # Why it cannot be imported.
    problems: list[str]


@dataclass
class Found:
    resources: list[Foreign] = field(default_factory=list)
    # Clusters that could not be read.
    errors: list[str] = field(default_factory=list)


def find_foreign(actor: Actor) -> Found:
    require(actor.reads_everything, "Only platform roles may list a cluster's resources.")
    found = Found()
    for cluster in Cluster.objects.all():
        try:
            for name, resource in _foreign_in(cluster).items():
                data = _as_imported(resource, cluster)
                found.resources.append(Foreign(cluster.name, name, data, _problems(data)))
        except Unreachable as error:
            found.errors.append(f"{cluster}: {error}")
    return found


@refusals_as_invalid()
def import_resource(actor: Actor, cluster: Cluster, name: str) -> services.Saved:
    actor.require_admin()
    resource = _foreign_in(cluster).get(name)
    if resource is None:
        raise Conflict(f"{cluster} has no GpuPolicy resource named {name} that the portal does not keep already.")
    manifest = manifest_from(_as_imported(resource, cluster))
    warnings = checks.review(manifest, None)
    paused = mode_of(manifest.spec) == DefaultMode.AUTOMATIC
    with saving():
        policy = services.add_policy(actor, manifest, f"Imported from {cluster}.", verb="imported", paused=paused)
        Copy.objects.create(cluster=cluster, policy_uuid=policy.uuid, name=name, uid=resource["metadata"]["uid"])
    return services.Saved(policy, [IMPORTED_PAUSED, *warnings] if paused else warnings)


def _foreign_in(cluster: Cluster) -> dict[str, Manifest]:
    kube, copies = kube_for(cluster), list(Copy.objects.filter(cluster=cluster))
    live = kube.list(GPU_POLICY) if is_installed(kube, GPU_POLICY) else []
    return {item["metadata"]["name"]: item for item in live if not any(is_own(copy, item) for copy in copies)}


def _as_imported(resource: Manifest, cluster: Cluster) -> dict[str, Any]:
    """The resource was written for this cluster, so the policy is limited to it."""
    metadata = content_of(resource)["metadata"]
    metadata.get("annotations", {}).pop("kubectl.kubernetes.io/last-applied-configuration", None)
    return {
        "apiVersion": GPU_POLICY.api_version,
        "kind": GPU_POLICY.kind,
        "metadata": {key: value for key, value in metadata.items() if value},
        "spec": (resource.get("spec") or {}) | {"clusters": [cluster.name]},
    }


def _problems(data: dict[str, Any]) -> list[str]:
    if GpuPolicy.objects.filter(name=data["metadata"]["name"]).exists():
        return ["The portal has a policy of this name. Delete that, or this resource."]
    try:
        manifest_from(data)
    except Refused as refused:
        return [str(finding) for finding in refused.findings]
    return []
