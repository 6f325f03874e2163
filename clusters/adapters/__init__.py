"""One adapter for each kind of workload that the portal can stop. Other kinds are listed, and never touched."""

from pkgutil import resolve_name

from clusters.adapters.base import Adapter
from clusters.kube.resources import Resource

# Each is a module of this package, and a class in it.
NAMES = (
    "replicas:Deployment",
    "replicas:ReplicaSet",
    "replicas:StatefulSet",
    "batch:Job",
    "batch:CronJob",
    "pod:BarePod",
    "volcano:VolcanoJob",
    "kubeflow:Notebook",
    "kubeflow:PyTorchJob",
    "workspace:KubeflowWorkspace",
    "training:TFJob",
    "training:MPIJobV1",
    "training:MPIJobV2",
    "training:TrainJob",
    "jobset:JobSet",
    "kserve:InferenceService",
    "lws:LeaderWorkerSet",
    "ray:RayCluster",
    "ray:RayJob",
)
ADAPTERS: dict[Resource, Adapter] = {
    adapter.resource: adapter for adapter in (resolve_name(f"{__name__}.{name}")() for name in NAMES)
}
