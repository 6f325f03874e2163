"""A cluster written out as objects, which both the scheduler model and real Volcano can be given."""

from collections import defaultdict
from copy import deepcopy

import yaml

from clusters.kube.resources import NODE, POD, POD_GROUP, PRIORITY_CLASS, QUEUE, VOLCANO_JOB
from clusters.objects import Objects
from clusters.scheduler.config import Config
from clusters.scheduler.model import predict
from clusters.scheduler.reading import read_state
from clusters.volcano.scheduler_config import read_config
from clusters.volcano.schedulers import Scheduler, image_version
from portal.sandbox import manifests
from portal.sandbox.cluster.volcano import DEFAULT_CONFIGURATION
from portal.sandbox.manifests import GPU

CLASSES = {"low": 10, "normal": 100, "high": 1000}
GROUP_LABEL = "volcano.sh/nodegroup-name"
STOCK_TIERS = yaml.safe_load(DEFAULT_CONFIGURATION)["tiers"]


def tiers_of(*tiers):
    """Each tier is a list of plugins' names or entries."""
    return [{"plugins": [{"name": one} if isinstance(one, str) else one for one in tier]} for tier in tiers]


class Scene:
    """An object's UID is its name, and a workload's is its job's. Objects are as old as their order says."""

    def __init__(self, nodes=0, *, version="1.15.1", actions="enqueue, allocate, backfill", tiers=STOCK_TIERS):
        self.version, self.actions, self.tiers = version, actions, tiers
        self.objects, self.unread = defaultdict(list), {}
        # By job: the manifests of all its pods, whether or not they exist yet.
        self.pods = {}
        for name, value in CLASSES.items():
            self.add(PRIORITY_CLASS, {"metadata": {"name": name}, "value": value})
        for number in range(nodes):
            self.node(f"n{number}")

    def add(self, resource, manifest):
        age = len(self.objects[resource])
        created = f"2030-01-01T{age // 3600:02}:{age // 60 % 60:02}:{age % 60:02}Z"
        manifest["metadata"] |= {"uid": manifest["metadata"]["name"], "creationTimestamp": created}
        self.objects[resource].append({"apiVersion": resource.api_version, "kind": resource.kind, **manifest})
        return self.objects[resource][-1]

    def node(self, name, gpus=8, cpu=96, memory_gib=768, labels=None, **spec):
        capacity = {"cpu": str(cpu), "memory": f"{memory_gib}Gi", "pods": "110", GPU: str(gpus)}
        status = {"capacity": capacity, "allocatable": capacity, "conditions": [{"type": "Ready", "status": "True"}]}
        self.add(NODE, {"metadata": {"name": name, "labels": labels or {}}, "spec": spec, "status": status})
        return self

    def queue(self, name, state="Open", **spec):
        self.add(QUEUE, manifests.queue(name, **spec) | {"status": {"state": state}})
        return self

    def job(self, name, pods=1, gpus=8, *, on=(), made=False, least=None, leader=False, **options):
        """A Volcano Job. Its first pods run `on` these nodes. With `made` it is admitted and all its pods exist.

        `leader` adds a task of one pod without GPUs, which comes first. `pod` has further fields of the pods' spec.
        """
        namespace, queue = options.get("namespace", "research"), options.get("queue", "default")
        cpu, memory_gib = options.get("cpu", max(gpus, 1)), options.get("memory_gib", 4 * max(gpus, 1))
        extra = {"priorityClassName": options["priority"]} if options.get("priority") else {}
        sizes = {"leader": (1, 0, 2, 4)} if leader else {}
        sizes["worker"] = (pods, gpus, cpu, memory_gib)
        minimums = {role: 1 if role == "leader" else least or pods for role in sizes}
        tasks = [
            {"name": role, "replicas": size[0], "minAvailable": minimums[role]}
            | {"template": _template(*size[1:], options.get("annotations"), extra | options.get("pod", {}))}
            for role, size in sizes.items()
        ]
        spec = {"schedulerName": "volcano", "queue": queue, "minAvailable": sum(minimums.values()), **extra}
        job = {"metadata": {"namespace": namespace, "name": name}, "spec": spec | {"tasks": tasks}}
        job = self.add(VOLCANO_JOB, job | {"status": {"state": {"phase": "Running" if on else "Pending"}}})
        owned = {"namespace": namespace, "ownerReferences": [manifests.owner_reference(job)]}
        totals = [sum(minimums[role] * size[index] for role, size in sizes.items()) for index in (1, 2, 3)]
        group = {"queue": queue, "minMember": spec["minAvailable"], "minTaskMember": minimums, **extra}
        phase = "Running" if len(on) >= spec["minAvailable"] else "Unknown" if on else "Inqueue" if made else "Pending"
        group = {"spec": group | {"minResources": _amounts(*totals)}, "status": {"phase": phase}}
        self.add(POD_GROUP, {"metadata": {"name": f"{name}-group", **owned}, **group})
        self.pods[name] = [_pod(job, task, index, owned) for task in tasks for index in range(task["replicas"])]
        for pod, node in zip(self.pods[name], [*on, *[""] * len(self.pods[name])], strict=False):
            if on or made:
                placed = {"spec": pod["spec"] | {"nodeName": node}, "status": {"phase": "Running"}} if node else {}
                self.add(POD, pod | {"metadata": dict(pod["metadata"])} | placed)
        return self

    def group_of(self, name):
        return next(group for group in self.objects[POD_GROUP] if group["metadata"]["name"] == f"{name}-group")

    def config_text(self, actions=None):
        return yaml.safe_dump({"actions": actions or self.actions, "tiers": deepcopy(self.tiers)}, sort_keys=False)

    def live_config(self):
        version = image_version(f"vc-scheduler:v{self.version}")
        scheduler = Scheduler("volcano-system", "volcano-scheduler", "", version, True, "config", "key")
        return read_config(scheduler, self.config_text())

    def config(self):
        return Config.of(self.live_config())

    def listed(self):
        return Objects({kind: items for kind, items in self.objects.items() if kind not in self.unread}, self.unread)

    def state(self):
        return read_state(self.listed())

    def predict(self):
        return predict(self.state(), self.config())


def _amounts(gpus, cpu, memory_gib):
    amounts = {GPU: gpus and str(gpus), "cpu": cpu and str(cpu), "memory": memory_gib and f"{memory_gib}Gi"}
    return {name: amount for name, amount in amounts.items() if amount}


def _template(gpus, cpu, memory_gib, annotations, spec):
    resources = {"requests": _amounts(gpus, cpu, memory_gib), "limits": _amounts(gpus, 0, 0)}
    containers = [{"name": "main", "image": "app", "resources": resources}]
    return {"metadata": {"annotations": annotations or {}}, "spec": {"containers": containers, **spec}}


def _pod(job, task, index, owned):
    """As Volcano's controller makes it."""
    name, template = job["metadata"]["name"], task["template"]
    marks = {"volcano.sh/task-spec": task["name"], "volcano.sh/queue-name": job["spec"]["queue"]}
    annotations = template["metadata"]["annotations"] | marks | {"scheduling.k8s.io/group-name": f"{name}-group"}
    metadata = {"name": f"{name}-{task['name']}-{index}", "annotations": annotations, **owned}
    return {"metadata": metadata, "spec": {"schedulerName": "volcano", **template["spec"]}}
