"""Hosts with each way of dividing a card, for the tests of pictures and pages."""

from clusters.adapters.steps.base import Ref
from clusters.kube.resources import NODE, POD
from clusters.nodes.fleet import Host, Resident
from clusters.placement.fit import Ask, Node
from portal.sandbox import manifests

GPU = "nvidia.com/gpu"
A100 = "NVIDIA-A100-SXM4-40GB"


def user(name, count=1, resource=GPU):
    ref = Ref(POD, "research", f"{name}-0", f"{name}-0")
    return Resident(ref, Ask({resource: count, "cpu": 1}), name, f"Deployment research/{name}")


def host(name="gpu-1", *users, gpus=2, model=A100, offers=None, labels=None, cordoned=False, **fields):
    offers = {resource: str(amount) for resource, amount in (offers or {}).items()}
    manifest = manifests.gpu_node(
        name, gpus=gpus, model=model, allocatable=offers, labels=labels, unschedulable=cordoned
    )
    return Host(Ref(NODE, "", name, name), Node.empty(manifest), users, **fields)
