"""One adapter for each kind of workload that the portal can stop. Other kinds are listed, and never touched."""

from clusters.adapters.base import Adapter
from clusters.kube.resources import Resource
from core.registry import Registry

ADAPTERS = Registry[Resource, Adapter](key=lambda adapter: adapter.resource)
ADAPTERS.load("clusters.adapters.replicas:Deployment")
ADAPTERS.load("clusters.adapters.replicas:ReplicaSet")
ADAPTERS.load("clusters.adapters.replicas:StatefulSet")
ADAPTERS.load("clusters.adapters.batch:Job")
ADAPTERS.load("clusters.adapters.batch:CronJob")
ADAPTERS.load("clusters.adapters.pod:BarePod")
ADAPTERS.load("clusters.adapters.volcano:VolcanoJob")
ADAPTERS.load("clusters.adapters.kubeflow:Notebook")
ADAPTERS.load("clusters.adapters.kubeflow:PyTorchJob")
ADAPTERS.load("clusters.adapters.workspace:KubeflowWorkspace")
ADAPTERS.load("clusters.adapters.training:TFJob")
ADAPTERS.load("clusters.adapters.training:MPIJobV1")
ADAPTERS.load("clusters.adapters.training:MPIJobV2")
ADAPTERS.load("clusters.adapters.training:TrainJob")
ADAPTERS.load("clusters.adapters.jobset:JobSet")
ADAPTERS.load("clusters.adapters.kserve:InferenceService")
ADAPTERS.load("clusters.adapters.lws:LeaderWorkerSet")
ADAPTERS.load("clusters.adapters.ray:RayCluster")
ADAPTERS.load("clusters.adapters.ray:RayJob")
