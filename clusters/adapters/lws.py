from dataclasses import replace
from math import ceil

from clusters.adapters.base import QUEUE_ANNOTATION, Gap, OlderPods, PodSet, WorkloadType
from clusters.adapters.replicas import REPLICAS, Scaled
from clusters.kube.manifests import field_at
from clusters.kube.resources import LEADER_WORKER_SET, STATEFUL_SET, Manifest

GROUP = ("spec", "leaderWorkerTemplate")
ROLLOUT = ("spec", "rolloutStrategy", "rollingUpdateConfiguration")
NAME_LABEL = "leaderworkerset.sigs.k8s.io/name"


class LeaderWorkerSet(Scaled):
    """Its replicas are groups. Each group's workers are a StatefulSet that the group's leader pod owns."""

    resource = LEADER_WORKER_SET
    type = WorkloadType.INFERENCE_SERVICE
    children = (STATEFUL_SET,)
    queue_path = QUEUE_ANNOTATION
    # Workers outlive a leader that is terminating.
    gap = Gap("", "Pod", NAME_LABEL)

    def pod_sets(self, manifest: Manifest) -> list[PodSet]:
        groups, size = field_at(manifest, REPLICAS), field_at(manifest, (*GROUP, "size")) or 1
        groups = 1 if groups is None else groups
        if not field_at(manifest, (*GROUP, "leaderTemplate")):
            return [PodSet.at(manifest, (*GROUP, "workerTemplate"), groups * size)]
        return [
            PodSet.at(manifest, (*GROUP, "leaderTemplate"), groups),
            PodSet.at(manifest, (*GROUP, "workerTemplate"), groups * (size - 1)),
        ]

    def surge_pod_sets(self, manifest: Manifest) -> list[PodSet]:
        # The leaders' StatefulSet grows by maxSurge, which is never more than the number of groups.
        leaders, surge = self.pod_sets(manifest)[0], field_at(manifest, (*ROLLOUT, "maxSurge")) or 0
        groups = field_at(manifest, REPLICAS) or 1
        extra = ceil(groups * int(surge.removesuffix("%")) / 100) if isinstance(surge, str) else surge
        return [replace(leaders, count=min(extra, groups))]

    def older_pods(self, manifest: Manifest) -> OlderPods | None:
        partition = (field_at(manifest, (*ROLLOUT, "partition")) or 0) * (field_at(manifest, (*GROUP, "size")) or 1)
        partition = min(partition, sum(pods.count for pods in self.pod_sets(manifest)))
        return OlderPods({NAME_LABEL: manifest["metadata"]["name"]}, partition) if partition else None

    def irreversible_because(self, manifest: Manifest) -> str:
        # The leaders' StatefulSet is scaled and the workers' are deleted, so either policy counts.
        if "Delete" in (field_at(manifest, (*GROUP, "persistentVolumeClaimRetentionPolicy")) or {}).values():
            return f"LeaderWorkerSet {manifest['metadata']['name']} deletes its volumes when it is scaled down."
        return ""
