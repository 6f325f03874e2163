"""The node groups that the sandbox opens on, and the work that calls for more nodes or fewer."""

from datetime import datetime, timedelta
from typing import Any

from clusters.kube.resources import Manifest
from portal.sandbox import manifests
from portal.sandbox.profiles import USAGE
from portal.sandbox.provider_manifests import BURST_TAINT, machine_deployment, node_pool

A10G, L40S, H100 = "NVIDIA-A10G", "NVIDIA-L40S", "NVIDIA-H100-80GB-HBM3"
POOL, PRODUCT, INSTANCE_TYPE = "node.kubernetes.io/pool", "nvidia.com/gpu.product", "node.kubernetes.io/instance-type"
FLEET = "fleet"


def stages(now: datetime) -> list[tuple[list[Manifest], list[str]]]:
    """What to create, and the namespace of each pod that then starts. In this order, the L40S nodes get one each."""
    since = now - timedelta(hours=30)
    long_up = {manifests.STARTED_AT: manifests.timestamp(since)}
    burst: Manifest = {"model": H100, "taints": [BURST_TAINT], "labels": {POOL: "burst", INSTANCE_TYPE: "p5.48xlarge"}}
    tolerations = [{"key": BURST_TAINT["key"], "operator": "Exists"}]
    first = [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": FLEET}},
        _group("l40s-small", L40S, "serving", "g6e.4xlarge", gpus=1, replicas=1, annotations=long_up),
        _work("vision-serving", "depth-estimator", {PRODUCT: L40S}, started_at=since),
    ]
    second = [
        _group("l40s-large", L40S, "serving", "g6e.12xlarge", gpus=4, replicas=1, annotations=long_up),
        _work("vision-serving", "pose-estimator", {INSTANCE_TYPE: "g6e.12xlarge"}, gpus=2, started_at=since),
        _group("a10g-spot", A10G, "batch", "g5.12xlarge", gpus=4, spot=True),
        _group("a10g-on-demand", A10G, "batch", "g5.12xlarge", gpus=4),
        _work("speech", "speaker-indexing", {POOL: "batch"}, gpus=4),
        node_pool("h100-frankfurt", region="eu-central-1", **burst),
        node_pool("h100-virginia", region="us-east-1", **burst),
        _work("data-platform", "synthetic-dialogues", {PRODUCT: H100}, gpus=8, tolerations=tolerations),
    ]
    return [(first, ["vision-serving"]), (second, ["vision-serving"])]


def _group(name: str, model: str, pool: str, instance_type: str, *, gpus: int, **options: Any) -> Manifest:
    size: Manifest = {"gpus": gpus, "cpu": str(12 * gpus), "memory": f"{48 * gpus}Gi"}
    labels = {POOL: pool, INSTANCE_TYPE: instance_type}
    return machine_deployment(FLEET, name, model=model, labels=labels, **size | options)


def _work(namespace: str, name: str, selector: dict[str, str], **options: Any) -> Manifest:
    template = manifests.pod_template(annotations={USAGE: "busy"}, nodeSelector=selector, **options)
    return manifests.deployment(namespace, name, template)
