"""Nodes of a test's own on the shared sandbox, with workloads that have a day of history."""

import time
from datetime import UTC, datetime, timedelta

from actions import services
from clusters.kube.resources import NODE, POD
from clusters.nodes.gpu_operator import gpu_resources
from clusters.pods.requests import amounts
from core.accounts.actor import Actor
from policies.gpu.format import API_VERSION, RESOURCE_KIND, manifest_from
from policies.gpu.services import create_policy
from portal.sandbox import manifests
from portal.sandbox.controllers.nvidia import BEHAVIOUR
from portal.sandbox.metrics.dcgm import device_series
from tests.support import wait_until

A100, H100, T4 = "NVIDIA-A100-SXM4-40GB", "NVIDIA-H100-80GB-HBM3", "Tesla-T4"
GPU, SHARED, SMALL, MEDIUM = (
    "nvidia.com/gpu",
    "nvidia.com/gpu.shared",
    "nvidia.com/mig-1g.5gb",
    "nvidia.com/mig-2g.10gb",
)
MIG = {"allowedProfiles": ["1g.5gb", "2g.10gb", "3g.20gb"], "headroom": "20%"}
OPS = Actor.system("ops")


class Rig:
    def __init__(self, work, pipeline):
        self.kube, self.metrics, self.namespace, self.pipeline = work.kube, work.metrics, work.namespace, pipeline
        self.selector = {"rig": self.namespace}
        self.nodes, self.starting = [], []

    def add_node(self, name, gpus, model=A100):
        self.nodes.append(name)
        labels = {"nvidia.com/mig.strategy": "mixed", **self.selector}
        manifests.add_node(self.kube, manifests.gpu_node(name, gpus=gpus, model=model, labels=labels))

    def behave(self, node, how):
        self.kube.patch(NODE, node, "", {"metadata": {"annotations": {BEHAVIOUR: how}}})

    def add(self, name, node, peak_gib, build=manifests.deployment, *, namespace="", **options):
        template = self.template(name, node, started_at=datetime.now(UTC) - timedelta(hours=26))
        manifests.apply(self.kube, build(namespace or self.namespace, name, template, **options))
        self.starting.append((name, peak_gib))

    def template(self, name, node, **options):
        marks = {"work": name, **self.selector}
        selector = {"kubernetes.io/hostname": node} if node else self.selector
        return manifests.pod_template(cpu="100m", labels=marks, nodeSelector=selector, **options)

    def settle(self):
        """Wait for what was added, and write its history."""
        wait_until(lambda: self.running().keys() >= {name for name, _ in self.starting}, what="the workloads to run")
        end, pods = time.time(), self.running()
        for name, peak_gib in self.starting:
            where = pods[name]["metadata"]["namespace"], pods[name]["metadata"]["name"]
            use = {"compute": 8, "memory": 100 * peak_gib / 40, "memory_total_mib": 40 * 1024}
            node = pods[name]["spec"]["nodeName"]
            self.metrics.write(device_series(*where, node=node, start=end - 26 * 3600, end=end, step=300, **use))
        self.starting = []

    def policy(self, **spec):
        return create_policy(OPS, self.manifest(**spec)).policy

    def manifest(self, **spec):
        spec = {"kind": "Sharing", "mode": "Approve", "nodeSelector": self.selector, **spec}
        data = {"apiVersion": API_VERSION, "kind": RESOURCE_KIND, "metadata": {"name": "share"}, "spec": spec}
        return manifest_from(data)

    def running(self):
        pods = self.kube.list(POD, labelSelector=f"rig={self.namespace}")
        live = (
            pod for pod in pods if pod["status"]["phase"] == "Running" and "deletionTimestamp" not in pod["metadata"]
        )
        return {pod["metadata"]["labels"]["work"]: pod for pod in live}

    def pod_uids(self):
        return {name: pod["metadata"]["uid"] for name, pod in self.running().items()}

    def held(self):
        """By workload, the resource that its running pod has."""
        limits = {name: pod["spec"]["containers"][0]["resources"]["limits"] for name, pod in self.running().items()}
        return {name: " ".join(own) for name, own in limits.items()}

    def node(self, name):
        return self.kube.get(NODE, name)

    def offered(self, name):
        return gpu_resources(amounts(self.node(name)["status"]["allocatable"]))

    def is_cordoned(self, name):
        return bool(self.node(name)["spec"].get("unschedulable"))

    def carry_out(self, node):
        self.pipeline.approve(node)
        self.pipeline.execute()
        return self.pipeline.action(node)

    def revert(self, node):
        services.revert(OPS, self.pipeline.action(node))
        self.pipeline.execute()
        return self.pipeline.action(node)
