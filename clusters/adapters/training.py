"""Kubeflow's training kinds, other than PyTorchJob."""

from clusters.adapters.base import PodSet, WorkloadType
from clusters.adapters.kubeflow import PyTorchJob
from clusters.adapters.suspended import Suspended
from clusters.kube.manifests import field_at, has_condition
from clusters.kube.resources import JOB, MPI_JOB_V1, MPI_JOB_V2, POD, TF_JOB, TRAIN_JOB, Manifest

TRAINER = ("spec", "trainer")


class TFJob(PyTorchJob):
    resource = TF_JOB
    roles_path = ("spec", "tfReplicaSpecs")
    default_restart_policy = "Never"
    scale_path = ()


class MPIJobV1(PyTorchJob):
    """The MPIJob of Kubeflow's training operator."""

    resource = MPI_JOB_V1
    roles_path = ("spec", "mpiReplicaSpecs")
    scale_path = ()

    def fails_if_evicted(self, manifest: Manifest) -> bool:
        return True


class MPIJobV2(MPIJobV1):
    """The MPIJob of the MPI operator, whose launcher runs in a Job."""

    resource = MPI_JOB_V2
    children = (POD, JOB)


class TrainJob(Suspended):
    resource = TRAIN_JOB
    type = WorkloadType.TRAINING_JOB
    # Its runtime can add GPUs that the manifest does not show, so admission checks its JobSet.
    children = ()

    def pod_sets(self, manifest: Manifest) -> list[PodSet]:
        trainer = field_at(manifest, TRAINER) or {}
        container = {"name": "node", "resources": trainer.get("resourcesPerNode") or {}}
        return [PodSet(TRAINER, {"spec": {"containers": [container]}}, trainer.get("numNodes", 1))]

    def pod_metadata_holders(self, manifest: Manifest) -> list[Manifest]:
        return []

    def is_finished(self, manifest: Manifest) -> bool:
        return has_condition(manifest, "Complete", "Failed")
