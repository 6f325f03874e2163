from collections.abc import Sequence

from clusters.adapters.base import Adapter, OlderPods, Owned, PodSet, Stop, WorkloadType
from clusters.adapters.steps.stops import NOW, SetField
from clusters.adapters.suspended import Suspended
from clusters.kube.manifests import annotation, field_at, has_condition
from clusters.kube.resources import NOTEBOOK, PYTORCH_JOB, STATEFUL_SET, Manifest

# Only its presence counts: "false" stops a notebook too.
NOTEBOOK_STOPPED = annotation("kubeflow-resource-stopped")
# Left in place, it would have Kubeflow's own culler stop the notebook again as soon as it resumes.
LAST_ACTIVITY = "notebooks.kubeflow.org/last-activity"


class Notebook(Adapter):
    resource = NOTEBOOK
    children = (STATEFUL_SET,)
    type = WorkloadType.CONTAINER_INSTANCE
    is_notebook = True

    def pod_sets(self, manifest: Manifest) -> list[PodSet]:
        return [PodSet.at(manifest, ("spec", "template"), 1)]

    def pod_metadata_holders(self, manifest: Manifest) -> list[Manifest]:
        # Its template has no metadata: the controller copies the Notebook's own.
        return [manifest]

    def is_stopped(self, manifest: Manifest) -> bool:
        return field_at(manifest, NOTEBOOK_STOPPED) is not None

    def stop(self, manifest: Manifest, owned: Sequence[Owned]) -> Stop:
        return Stop((SetField.on(NOTEBOOK, manifest, NOTEBOOK_STOPPED, NOW, remove_on_undo=(LAST_ACTIVITY,)),))


class PyTorchJob(Suspended):
    resource = PYTORCH_JOB
    type = WorkloadType.TRAINING_JOB
    switch_path = ("spec", "runPolicy", "suspend")
    group_priority_path = ("spec", "runPolicy", "schedulingPolicy", "priorityClass")
    queue_path = ("spec", "runPolicy", "schedulingPolicy", "queue")
    roles_path = ("spec", "pytorchReplicaSpecs")
    scale_path: tuple[str, ...] = (*roles_path, "Worker", "replicas")
    default_restart_policy = "OnFailure"

    def pod_sets(self, manifest: Manifest) -> list[PodSet]:
        return [
            PodSet.at(manifest, (*self.roles_path, role, "template"), spec.get("replicas"))
            for role, spec in (field_at(manifest, self.roles_path) or {}).items()
        ]

    def older_pods(self, manifest: Manifest) -> OlderPods | None:
        return OlderPods({"training.kubeflow.org/job-name": manifest["metadata"]["name"]})

    def is_finished(self, manifest: Manifest) -> bool:
        return has_condition(manifest, "Succeeded", "Failed")

    def fails_if_evicted(self, manifest: Manifest) -> bool:
        # With ExitCode, it depends on how the program answers SIGTERM.
        roles = (field_at(manifest, self.roles_path) or {}).values()
        policies = {role.get("restartPolicy") or self.default_restart_policy for role in roles}
        return not policies <= {"OnFailure", "Always"} or field_at(manifest, ("spec", "runPolicy", "backoffLimit")) == 0
