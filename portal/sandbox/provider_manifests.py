"""Builders of MachineDeployments and NodePools that the sandbox's stand-ins can make nodes for."""

import json
from typing import Any

from clusters.kube.resources import MACHINE_DEPLOYMENT, NODE_POOL, Manifest
from portal.sandbox import manifests
from portal.sandbox.manifests import DEFAULT_MODEL, GPU, Labels

# What the cloud would know: the options of `manifests.gpu_node`, as JSON.
NODE_SHAPE = "sandbox.gpuportal/node"
# `never`, or the seconds that a machine takes to become a node.
DELIVERY = "sandbox.gpuportal/delivery"
BURST_TAINT = {"key": "gpu.kubeon.io/burst", "effect": "NoSchedule"}
CAPACITY = "capacity.cluster-autoscaler.kubernetes.io"


def machine_deployment(
    namespace: str,
    name: str,
    *,
    replicas: int = 0,
    cluster: str = "sandbox",
    spot: bool = False,
    region: str = "eu-west-1",
    annotations: Labels = None,
    **node: Any,
) -> Manifest:
    """Other keywords are those of `manifests.gpu_node`."""
    shape = _shape(region, {"cluster.x-k8s.io/interruptible": ""} if spot else {}, node)
    born = manifests.gpu_node("new", **shape)
    labels = {key: value for key, value in born["metadata"]["labels"].items() if key != "kubernetes.io/hostname"}
    from_zero = {
        "cpu": born["status"]["capacity"]["cpu"],
        "memory": born["status"]["capacity"]["memory"],
        "gpu-count": str(shape["gpus"]),
        "labels": ",".join(f"{key}={value}" for key, value in labels.items()),
        "taints": ",".join(f"{one['key']}={one.get('value', '')}:{one['effect']}" for one in node.get("taints", ())),
    }
    marks = {f"{CAPACITY}/{key}": text for key, text in from_zero.items() if text} | {NODE_SHAPE: json.dumps(shape)}
    selector = {"cluster.x-k8s.io/cluster-name": cluster, "cluster.x-k8s.io/deployment-name": name}
    machine = {
        "clusterName": cluster,
        "bootstrap": {"dataSecretName": f"{name}-bootstrap"},
        "infrastructureRef": {
            "apiGroup": "infrastructure.cluster.x-k8s.io",
            "kind": "AWSMachineTemplate",
            "name": name,
        },
    }
    return {
        "apiVersion": MACHINE_DEPLOYMENT.api_version,
        "kind": MACHINE_DEPLOYMENT.kind,
        "metadata": {"namespace": namespace, "name": name, "annotations": marks | (annotations or {})},
        "spec": {
            "clusterName": cluster,
            "replicas": replicas,
            "selector": {"matchLabels": selector},
            "template": {"metadata": {"labels": selector}, "spec": machine},
        },
    }


def node_pool(
    name: str,
    *,
    limit: int | None = 0,
    spot: bool = False,
    region: str = "eu-west-1",
    consolidation: str = "WhenEmpty",
    annotations: Labels = None,
    **node: Any,
) -> Manifest:
    """`limit` is in GPUs. Other keywords are those of `manifests.gpu_node`."""
    capacity_type = "spot" if spot else "on-demand"
    shape = _shape(region, {"karpenter.sh/capacity-type": capacity_type}, node)
    allowed = {
        "karpenter.sh/capacity-type": capacity_type,
        "topology.kubernetes.io/zone": f"{region}a",
        "karpenter.k8s.aws/instance-gpu-count": str(shape["gpus"]),
    }
    template = {
        "metadata": {"labels": {"nvidia.com/gpu.product": shape["model"], **node.get("labels", {})}},
        "spec": {
            "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "gpu"},
            "requirements": [{"key": key, "operator": "In", "values": [value]} for key, value in allowed.items()],
            "taints": node.get("taints", []),
        },
    }
    return {
        "apiVersion": NODE_POOL.api_version,
        "kind": NODE_POOL.kind,
        "metadata": {"name": name, "annotations": {NODE_SHAPE: json.dumps(shape), **(annotations or {})}},
        "spec": {
            "template": template,
            "disruption": {"consolidationPolicy": consolidation, "consolidateAfter": "Never"},
            "limits": {} if limit is None else {GPU: str(limit)},
        },
    }


def _shape(region: str, labels: dict[str, str], node: Manifest) -> Manifest:
    place = {"topology.kubernetes.io/region": region, "topology.kubernetes.io/zone": f"{region}a"}
    return {"gpus": 8, "model": DEFAULT_MODEL, **node, "labels": place | labels | node.get("labels", {})}
