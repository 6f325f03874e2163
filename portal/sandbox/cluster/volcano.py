"""Creates the objects that make Volcano look installed."""

import time
from pathlib import Path

from clusters.kube.client import KubeClient
from clusters.kube.resources import DEPLOYMENT, QUEUE, Manifest
from portal.processes import StartFailed
from portal.sandbox import manifests

NAMESPACE = "volcano-system"
SCHEDULER = "volcano-scheduler"
CONFIG_MAP = "volcano-scheduler-configmap"
CONFIG_KEY = "volcano-scheduler.conf"
IMAGE = "volcanosh/vc-scheduler:v1.15.1"
NODE = "control-plane"
NODE_ROLE = "node-role.kubernetes.io/control-plane"
QUEUES = ("root", "default")
READY_TIMEOUT_SECONDS = 60
DEFAULT_CONFIGURATION = """\
actions: "enqueue, allocate, backfill"
tiers:
- plugins:
  - name: priority
  - name: gang
    enablePreemptable: false
  - name: conformance
- plugins:
  - name: overcommit
  - name: drf
    enablePreemptable: false
  - name: predicates
  - name: proportion
  - name: nodeorder
  - name: binpack
"""


def install(kube: KubeClient) -> bool:
    """Create what is missing, leave what was edited, and say whether the scheduler is new."""
    is_new = kube.get(DEPLOYMENT, SCHEDULER, NAMESPACE) is None
    manifests.apply_if_missing(kube, *objects())
    return is_new


def wait_until_ready(kube: KubeClient, log_dir: Path) -> None:
    """A running scheduler pod shows that the controllers, the scheduler and the kubelet all work."""
    deadline = time.monotonic() + READY_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        scheduler = kube.get(DEPLOYMENT, SCHEDULER, NAMESPACE) or {}
        queues_are_set = all(queue.get("status", {}).get("state") for queue in kube.list(QUEUE))
        if scheduler.get("status", {}).get("readyReplicas") and queues_are_set:
            return
        time.sleep(0.05)
    raise StartFailed(f"The cluster ran no pod within {READY_TIMEOUT_SECONDS} s. See the logs in {log_dir}.")


def objects() -> list[Manifest]:
    labels = {"app": SCHEDULER}
    taint = {"key": NODE_ROLE, "effect": "NoSchedule"}
    container = {
        "name": SCHEDULER,
        "image": IMAGE,
        "args": ["--logtostderr", f"--scheduler-conf=/volcano.scheduler/{CONFIG_KEY}", "-v=3"],
        "volumeMounts": [{"name": "scheduler-config", "mountPath": "/volcano.scheduler"}],
    }
    pod_spec = {
        "containers": [container],
        "volumes": [{"name": "scheduler-config", "configMap": {"name": CONFIG_MAP}}],
        "nodeSelector": {NODE_ROLE: ""},
        "tolerations": [{**taint, "operator": "Exists"}],
    }
    return [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}},
        manifests.node(NODE, cpu="4", memory="16Gi", labels={NODE_ROLE: ""}, taints=[taint]),
        {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"namespace": NAMESPACE, "name": CONFIG_MAP},
            "data": {CONFIG_KEY: DEFAULT_CONFIGURATION},
        },
        *(manifests.queue(name) for name in QUEUES),
        manifests.deployment(NAMESPACE, SCHEDULER, {"metadata": {"labels": labels}, "spec": pod_spec}, labels=labels),
    ]
