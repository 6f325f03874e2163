from clusters.adapters.base import Loss, OlderPods, PodSet, WorkloadType
from clusters.adapters.suspended import Suspended
from clusters.kube.manifests import field_at
from clusters.kube.resources import JOB, RAY_CLUSTER, RAY_JOB, Manifest

QUEUE_LABEL = ("metadata", "labels", "volcano.sh/queue-name")
STATE = ("status", "jobDeploymentStatus")
SUBMITTER = ("spec", "submitterPodTemplate")


class RayCluster(Suspended):
    resource = RAY_CLUSTER
    type = WorkloadType.CONTAINER_INSTANCE
    cluster_path: tuple[str, ...] = ("spec",)
    group_priority_path = ("metadata", "labels", "ray.io/priority-class-name")
    queue_path = QUEUE_LABEL

    def pod_sets(self, manifest: Manifest) -> list[PodSet]:
        if field_at(manifest, self.cluster_path) is None:
            return []
        groups_path = (*self.cluster_path, "workerGroupSpecs")
        workers = [
            PodSet((*groups_path, index, "template"), group.get("template") or {}, _size_of(group))
            for index, group in enumerate(field_at(manifest, groups_path) or ())
        ]
        return [PodSet.at(manifest, (*self.cluster_path, "headGroupSpec", "template"), 1), *workers]

    def older_pods(self, manifest: Manifest) -> OlderPods | None:
        return OlderPods({"ray.io/cluster": manifest["metadata"]["name"]}) if self.resource == RAY_CLUSTER else None


class RayJob(RayCluster):
    resource = RAY_JOB
    type = WorkloadType.TRAINING_JOB
    cluster_path = ("spec", "rayClusterSpec")
    children = (RAY_CLUSTER, JOB)

    def pod_sets(self, manifest: Manifest) -> list[PodSet]:
        submitter = [PodSet.at(manifest, SUBMITTER, 1)] if field_at(manifest, SUBMITTER) else []
        return [*super().pod_sets(manifest), *submitter]

    def is_finished(self, manifest: Manifest) -> bool:
        return field_at(manifest, STATE) in ("Complete", "Failed", "ValidationFailed")

    def loss_on_stop(self, manifest: Manifest) -> Loss:
        return Loss(("Its progress is lost: a resumed RayJob starts from the beginning, on a new Ray cluster.",))

    def fails_if_evicted(self, manifest: Manifest) -> bool:
        return True

    def stop_obstacle(self, manifest: Manifest) -> str:
        if field_at(manifest, ("spec", "clusterSelector")):
            return "It runs on a cluster that it does not own, so KubeRay would fail it if it were suspended."
        if not field_at(manifest, ("spec", "shutdownAfterJobFinishes")):
            return "Its shutdownAfterJobFinishes is not true, so KubeRay would fail it if it were suspended."
        if field_at(manifest, STATE) not in (None, "", "Initializing", "Running"):
            return "KubeRay suspends a RayJob only while it is initializing or running."
        return ""


def _size_of(group: Manifest) -> int:
    """KubeRay keeps `replicas` within the group's bounds."""
    if group.get("suspend"):
        return 0
    replicas = max(group.get("replicas", 0), group.get("minReplicas", 0))
    return min(replicas, group.get("maxReplicas", replicas)) * group.get("numOfHosts", 1)
