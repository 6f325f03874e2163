"""What is on the cluster, and light stand-ins for its kubelets, its GPU exporter and Cluster API."""

import threading
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

import httpx

from clusters.kube.resources import (
    CONFIG_MAP,
    DEPLOYMENT,
    MACHINE_DEPLOYMENT,
    NAMESPACE,
    NODE,
    POD,
    PRIORITY_CLASS,
    QUEUE,
)
from core.errors import Unreachable
from portal.sandbox import manifests, provider_manifests
from portal.sandbox.cluster import volcano
from portal.sandbox.controllers.kubelet import running_status
from portal.sandbox.controllers.providers.cluster_api import ClusterApi
from portal.sandbox.controllers.view import View
from portal.sandbox.metrics.dcgm import device_series

POOL = "node.kubernetes.io/pool"
# Cluster API supplies the first, so its nodes are removed. Those of the second are drained and uncordoned.
SUPPLIED, PLAIN = "supplied", "plain"
MOVERS = "movers"
# The Deployment whose priority an admin changes, and the queue that an admin creates and edits.
RANKED, TEAM_QUEUE = "ranked", "team"
LONG_AGO = "2020-01-01T00:00:00Z"
PER_NAMESPACE = 10
PER_NODE = 64
HISTORY_SECONDS = 75 * 60
STEP_SECONDS = 60


class World:
    def __init__(self, kube, metrics):
        self.kube, self.metrics = kube, metrics
        # By the name of its Deployment, whose GPU has readings.
        self.first_pods = {}
        self.node_of_pod = {}
        self.busy = set()
        self.reported_at = None

    def build(self, names, spare_nodes):
        """Each pool has `spare_nodes` more nodes than it needs, and a pod without metrics on each."""
        kube, size = self.kube, spare_nodes + 1
        for number in range(len(names) // PER_NODE + 1):
            manifests.add_node(kube, manifests.gpu_node(f"home-{number}", gpus=PER_NODE, labels={POOL: "home"}))
        for number in range(size):
            node = manifests.gpu_node(f"{PLAIN}-{number}", gpus=size, labels={POOL: PLAIN})
            node["status"]["conditions"][0]["lastTransitionTime"] = LONG_AGO
            manifests.add_node(kube, node)
        kube.create(NAMESPACE, {"metadata": {"name": MOVERS}})
        shape = {"gpus": size, "labels": {POOL: SUPPLIED}, "annotations": {manifests.STARTED_AT: LONG_AGO}}
        manifests.apply(kube, provider_manifests.machine_deployment(MOVERS, SUPPLIED, replicas=size, **shape))
        self._wait(lambda: len(self.nodes(SUPPLIED)) == size, "Cluster API's nodes")
        for pool in (SUPPLIED, PLAIN):
            for number in range(size):
                self._deploy(MOVERS, f"{pool}-mover-{number}", pool)
        for number, name in enumerate(names):
            namespace = f"team-{number // PER_NAMESPACE}"
            if not number % PER_NAMESPACE:
                kube.create(NAMESPACE, {"metadata": {"name": namespace}})
            self._deploy(namespace, name, "home")
        self._wait(lambda: len(self.node_of_pod) == len(names) + 2 * size, "the pods")
        self.report()

    def add_what_admins_edit(self, saves):
        """A Volcano scheduler without pods, a workload without metrics, and a PriorityClass for each save."""
        for manifest in volcano.objects():
            if manifest["kind"] == DEPLOYMENT.kind:
                manifest["spec"]["replicas"] = 0
            if manifest["kind"] != NODE.kind:
                manifests.apply(self.kube, manifest)
        for number in range(1, saves + 1):
            self.kube.create(PRIORITY_CLASS, {"metadata": {"name": f"rank-{number}"}, "value": 0})
        self._deploy(MOVERS, RANKED, "home")

    def report(self):
        now = time.time()
        if self.reported_at is None or now - self.reported_at > STEP_SECONDS:
            self._report(self.first_pods, now - HISTORY_SECONDS if self.reported_at is None else now, now)
            self.reported_at = now

    def make_busy(self, name):
        self.busy.add(name)
        self._report([name], now := time.time(), now)
        # Prometheus counts in milliseconds, and takes one value for each.
        time.sleep(0.002)

    def nodes(self, pool):
        return {node["metadata"]["name"]: node for node in self.kube.list(NODE, labelSelector=f"{POOL}={pool}")}

    def switch_off(self, name):
        """As an admin would after a drain. A node that is still cordoned stays, to be found."""
        node = self.kube.get(NODE, name)
        if node and not node["spec"].get("unschedulable"):
            self.kube.delete(NODE, name)

    def final_state(self):
        def summary(item):
            return {"replicas": item["spec"]["replicas"], "generation": item["metadata"]["generation"]}

        deployments = {item["metadata"]["name"]: summary(item) for item in self.kube.list(DEPLOYMENT)}
        del deployments[RANKED], deployments[volcano.SCHEDULER]
        ranked, queue = self.kube.get(DEPLOYMENT, RANKED, MOVERS), self.kube.get(QUEUE, TEAM_QUEUE) or {}
        config_map = self.kube.get(CONFIG_MAP, volcano.CONFIG_MAP, volcano.NAMESPACE)
        return {
            "deployments": deployments,
            "saved": {
                "queue": queue.get("spec", {}).get("weight"),
                "scheduling policy": config_map["data"][volcano.CONFIG_KEY],
                "priority": ranked["spec"]["template"]["spec"].get("priorityClassName"),
            },
            "machine_deployment": summary(self.kube.get(MACHINE_DEPLOYMENT, SUPPLIED, MOVERS)),
            "nodes": {pool: sorted(self.nodes(pool)) for pool in (SUPPLIED, PLAIN)},
            "cordoned": [
                node["metadata"]["name"] for node in self.kube.list(NODE, fieldSelector="spec.unschedulable=true")
            ],
            "node_of_pod": self.node_of_pod,
        }

    @contextmanager
    def running(self):
        stop = threading.Event()

        def loop():
            view, cluster_api = View(self.kube), ClusterApi()
            while not stop.wait(0.4):
                with suppress(Unreachable, httpx.HTTPError):
                    self._start_pods()
                    view.refresh(view.listed)
                    cluster_api(view)

        (thread := threading.Thread(target=loop, daemon=True)).start()
        try:
            yield self
        finally:
            stop.set()
            thread.join()

    def _start_pods(self):
        for pod in self.kube.list(POD, fieldSelector="status.phase=Pending,spec.nodeName!="):
            namespace, name, owner = (
                pod["metadata"]["namespace"],
                pod["metadata"]["name"],
                pod["metadata"]["labels"]["of"],
            )
            is_first = namespace != MOVERS and self.first_pods.setdefault(owner, pod)["metadata"]["name"] == name
            since = manifests.timestamp(datetime.now(UTC) - timedelta(hours=3 if is_first else 0))
            self.node_of_pod[name] = pod["spec"]["nodeName"]
            self.kube.patch(POD, name, namespace, {"status": running_status(pod, since)}, subresource="status")

    def _deploy(self, namespace, name, pool):
        # The movers ask for enough CPU that the scheduler spreads them.
        options = {"cpu": "4" if namespace == MOVERS else "10m", "memory": "16Mi", "terminationGracePeriodSeconds": 0}
        # Otherwise they would count as Real-time, and moving a lone replica would wait for a person.
        options |= {"annotations": {"gpuportal/policy": "batch"}} if namespace == MOVERS else {}
        template = manifests.pod_template(labels={"of": name}, nodeSelector={POOL: pool}, **options)
        manifests.apply(self.kube, manifests.deployment(namespace, name, template))

    def _report(self, names, start, end):
        pods = {name: self.first_pods[name] for name in names}
        self.metrics.write(
            series
            for name, pod in pods.items()
            for series in device_series(
                pod["metadata"]["namespace"],
                pod["metadata"]["name"],
                node=pod["spec"]["nodeName"],
                start=start,
                end=end,
                step=STEP_SECONDS,
                compute=90 if name in self.busy else 0,
            )
        )

    def _wait(self, is_there, what):
        deadline = time.monotonic() + 300
        while not is_there():
            if time.monotonic() > deadline:
                raise TimeoutError(f"Waited five minutes for {what}.")
            time.sleep(0.2)
