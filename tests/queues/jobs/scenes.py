"""Clusters written out by hand, and read the way a pass reads them."""

import json
from collections import defaultdict
from dataclasses import replace

from clusters.kube.resources import NODE, POD, POD_GROUP, PRIORITY_CLASS, QUEUE, RESOURCE_QUOTA, VOLCANO_JOB
from clusters.metrics.history import Usage
from clusters.objects import Objects
from clusters.placement.capacity import read_capacity
from clusters.pods.requests import amounts
from clusters.volcano.scheduler_config import read_config
from clusters.volcano.schedulers import Scheduler
from clusters.workloads.assemble import assemble
from clusters.workloads.snapshot import Snapshot
from portal.sandbox import manifests
from portal.sandbox.manifests import GPU
from queues.jobs.diagnosis.diagnose import Diagnoser
from tests.support.snapshots import NOW

SCHEDULER = Scheduler("volcano-system", "volcano-scheduler", "", (1, 15, 1), True, "config", "key")


def live(*plugins, actions="enqueue, allocate", **scheduler):
    """Each plugin is a name or an entry."""
    entries = [{"name": one} if isinstance(one, str) else one for one in plugins]
    text = json.dumps({"actions": actions, "tiers": [{"plugins": entries}]})
    return read_config(replace(SCHEDULER, **scheduler), text)


BASE = ("priority", "gang", "predicates")
STOCK = live(*BASE, "proportion")
CAPACITY = live(*BASE, {"name": "capacity", "enableHierarchy": True})


class Scene:
    """Nodes named n0, n1 and so on with 8 GPUs each, and the queue `default`. An object's UID is its name."""

    def __init__(self, nodes=4, **node_options):
        self.objects, self.unread, self.configs, self.jobs = defaultdict(list), {}, [STOCK], {}
        for number in range(nodes):
            self.node(f"n{number}", **node_options)
        self.queue("default")
        self.add(PRIORITY_CLASS, {"metadata": {"name": "urgent"}, "value": 100})

    def add(self, resource, manifest):
        manifest["metadata"]["uid"] = manifest["metadata"]["name"]
        self.objects[resource].append(manifest)
        return manifest

    def node(self, name, **options):
        self.add(NODE, manifests.gpu_node(name, **options))
        return self

    def queue(self, name, state="Open", **spec):
        self.add(QUEUE, manifests.queue(name, **spec) | {"status": {"state": state}})
        return self

    def quota(self, hard, used):
        amounts = {"spec": {"hard": {f"requests.{GPU}": hard}}, "status": {"used": {f"requests.{GPU}": used}}}
        self.add(RESOURCE_QUOTA, {"metadata": {"namespace": "research", "name": "gpus"}, **amounts})
        return self

    def config(self, *configs):
        self.configs = list(configs)
        return self

    def running(self, name, *nodes, gpus=8, **options):
        return self.job(name, len(nodes), gpus, on=nodes, **options)

    def job(self, name="job", pods=1, gpus=8, *, on=(), made=0, namespace="research", pod=None, **spec):
        """`made` is how many of its pods exist without a node."""
        template = manifests.pod_template(gpus=gpus, **pod or {})
        job = self.add(VOLCANO_JOB, manifests.volcano_job(namespace, name, template, replicas=pods, **spec))
        job["status"] = {"state": {"phase": "Running" if on else "Pending"}}
        owned = {"namespace": namespace, "ownerReferences": [manifests.owner_reference(job)]}
        each = amounts(template["spec"]["containers"][0]["resources"]["requests"])
        least = {resource: str(amount * pods) for resource, amount in each.items()}
        group = {
            "metadata": {"name": f"{name}-group", **owned},
            "spec": {"minMember": pods, "queue": job["spec"]["queue"], "minResources": least},
            "status": {"phase": "Running" if on else "Inqueue" if made else "Pending"},
        }
        group["spec"]["priorityClassName"] = spec.get("priorityClassName")
        self.jobs[name] = job, self.add(POD_GROUP, group)
        for index, node in enumerate(on or [""] * made):
            marks = {"annotations": {"scheduling.k8s.io/group-name": f"{name}-group", "volcano.sh/task-spec": "worker"}}
            pod_spec = template["spec"] | {
                "nodeName": node,
                "priority": 100 * (spec.get("priorityClassName") == "urgent"),
                "schedulerName": job["spec"]["schedulerName"],
            }
            self.add(POD, {"metadata": {"name": f"{name}-{index}", **owned, **marks}, "spec": pod_spec})
        return self

    def snapshot(self):
        objects = Objects({kind: items for kind, items in self.objects.items() if kind not in self.unread}, self.unread)
        workloads = assemble(objects, NOW, system_namespaces=(), trust_users=True)
        capacity = read_capacity(objects, {pod.uid: workload.uid for workload in workloads for pod in workload.pods})
        read = {"objects": objects, "capacity": capacity, "scheduler_configs": tuple(self.configs)}
        return Snapshot("default", NOW, workloads, Usage.failed(NOW, ""), **read)

    def diagnose(self, name="job", idle=()):
        return Diagnoser(self.snapshot(), idle, self.configs).diagnose(name)
