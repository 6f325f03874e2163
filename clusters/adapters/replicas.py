"""Kinds that stop by scaling to zero."""

from collections.abc import Sequence

from clusters.adapters.base import Adapter, OlderPods, Owned, PodSet, Stop, WorkloadType
from clusters.adapters.steps.stops import SetField
from clusters.kube.manifests import field_at
from clusters.kube.resources import DEPLOYMENT, POD, REPLICA_SET, STATEFUL_SET, Manifest, Resource
from clusters.pods.pod import Gpus

REPLICAS = ("spec", "replicas")
LABELS = ("spec", "selector", "matchLabels")


class Scaled(Adapter):
    scale_path = REPLICAS

    def pod_sets(self, manifest: Manifest) -> list[PodSet]:
        return [PodSet.at(manifest, ("spec", "template"), field_at(manifest, REPLICAS))]

    def is_stopped(self, manifest: Manifest) -> bool:
        return field_at(manifest, REPLICAS) == 0

    def stop(self, manifest: Manifest, owned: Sequence[Owned]) -> Stop:
        return Stop((SetField.on(self.resource, manifest, REPLICAS, 0),))


class Deployment(Scaled):
    resource = DEPLOYMENT
    children: tuple[Resource, ...] = (REPLICA_SET,)

    def type_of(self, gpus: Gpus) -> WorkloadType:
        return WorkloadType.INFERENCE_SERVICE if gpus.total else WorkloadType.CUSTOM_SERVICE


class ReplicaSet(Deployment):
    resource = REPLICA_SET
    children = (POD,)

    def older_pods(self, manifest: Manifest) -> OlderPods | None:
        return OlderPods(field_at(manifest, LABELS) or {})


class StatefulSet(Scaled):
    resource = STATEFUL_SET
    type = WorkloadType.CONTAINER_INSTANCE

    def older_pods(self, manifest: Manifest) -> OlderPods | None:
        strategy = field_at(manifest, ("spec", "updateStrategy"))
        partition = min(field_at(strategy, ("rollingUpdate", "partition")) or 0, self.pod_sets(manifest)[0].count)
        keeps_pods = partition or field_at(strategy, ("type",)) == "OnDelete"
        return OlderPods(field_at(manifest, LABELS) or {}, partition) if keeps_pods else None

    def irreversible_because(self, manifest: Manifest) -> str:
        when_scaled = field_at(manifest, ("spec", "persistentVolumeClaimRetentionPolicy", "whenScaled"))
        if when_scaled == "Delete":
            return f"StatefulSet {manifest['metadata']['name']} deletes its volumes when it is scaled down."
        return ""
