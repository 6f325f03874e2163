"""Small clusters for the scaling planner. The packing benchmark uses them too."""

from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import count
from uuid import NAMESPACE_DNS, uuid5

from actions.proposals.nodes import Change, Note
from clusters.adapters.steps.base import Ref
from clusters.kube.resources import DEPLOYMENT, NODE, POD, QUEUE, VOLCANO_JOB, Resource
from clusters.metrics.history import Usage
from clusters.nodes.fleet import CapacityType, Fleet, Grant, Group, Host, Provider, Resident
from clusters.objects import Objects
from clusters.placement.capacity import Capacity
from clusters.placement.demands import Demand
from clusters.placement.fit import Ask, Node, total_of
from clusters.workloads.assemble import assemble
from clusters.workloads.snapshot import Snapshot
from core.options.modes import Mode
from policies.gpu.planners.scaling.planner import ScalingPlanner
from policies.gpu.planners.scaling.policies import BURST_TAINT, Autoscaling, Burst, Limits, RemoveEmptyNodes
from policies.gpu.planners.scope import Scope
from tests.queues.jobs.scenes import STOCK

NOW = datetime(2026, 9, 1, 12, tzinfo=UTC)
GPU = "nvidia.com/gpu"
SPOT, ON_DEMAND = CapacityType.SPOT, CapacityType.ON_DEMAND
TAINT = {"key": BURST_TAINT, "effect": "NoSchedule"}
SUPPLY = Resource("example.test/v1", "ProviderObject", "supplies")
_numbers = count()


def ask(gpus=1, count=1, *, cpu=1, tolerant=False, **fields):
    requests = {"cpu": cpu, "pods": 1} | ({GPU: gpus} if gpus else {})
    return Ask(requests, count, tolerations=({"key": BURST_TAINT, "operator": "Exists"},) * tolerant, **fields)


def pod(gpus=1, *, namespace="team", stuck="", workload="", **fields):
    name = f"pod-{next(_numbers)}"
    ref = Ref(POD, namespace, name, name)
    return Resident(ref, ask(gpus, **fields), workload or name, f"Deployment {namespace}/{name}", name, False, stuck)


def waiting(gpus=8, count=1, *, namespace="team", queue="", workload="", **fields):
    name = f"job-{next(_numbers)}"
    asks = (ask(gpus, count, **fields),)
    return Demand(name, namespace, name, asks, queue, workload or name, pods_exist=not queue)


def group(name="main", price=12, *, gpus=8, cpu=32, burst_at="", pool="gpu", transfer=0, **fields):
    labels, taints = {"node.kubernetes.io/pool": pool, "group": name}, (TAINT,) if burst_at else ()
    size = {GPU: gpus, "cpu": cpu, "pods": 110}
    defaults = {
        "provider": Provider.CLUSTER_API,
        "ref": None if fields.get("provider") == Provider.NONE else Ref(SUPPLY, "", name, name),
        "pool": pool,
        "location": burst_at or "onprem/dc1",
        "gpus_per_node": gpus,
        "labels": labels,
        "taints": taints,
        "new_node": Node("", size, size, labels, taints),
        "dollars_per_node_hour": None if price is None else Decimal(str(price)),
        "transfer_dollars_per_gpu_hour": Decimal(str(transfer)),
    }
    return Group(name, name, **defaults | fields)


def host(name, of, *residents, **fields):
    node = replace(of.new_node, name=name).holding(total_of(resident.ask for resident in residents))
    defaults = {"machine": Ref(SUPPLY, "", name, name), "created_at": NOW - timedelta(days=1)}
    return Host(Ref(NODE, "", name, name), node, residents, of.key, of.pool, **defaults | fields)


def fleet(groups, hosts=(), **fields):
    """Each group's size is its hosts and those that are coming, unless it is given."""
    sized = [replace(g, size=g.size or g.coming + sum(h.group == g.key for h in hosts)) for g in groups]
    return Fleet(tuple(hosts), {item.key: item for item in sized}, **fields)


def grant(name):
    return Grant("gpu-policy", uuid5(NAMESPACE_DNS, name), name, 1, Mode.APPROVE)


def limits(min_nodes=None, max_nodes=None, cost=None, gpu_hour=None):
    return Limits(min_nodes, max_nodes, *(None if item is None else Decimal(str(item)) for item in (cost, gpu_hour)))


def scope(pools=(), namespaces=(), selector=None):
    return Scope(frozenset(namespaces), frozenset(pools), selector or {})


def autoscaling(name="scale", **fields):
    return Autoscaling(grant(name), **fields)


def burst(*locations, name="burst", **fields):
    return Burst(grant(name), taint=BURST_TAINT, locations=frozenset(locations), **fields)


def remove_empty(name="idle", **fields):
    return RemoveEmptyNodes(grant(name), **fields)


def manifests_of(demands, capacity):
    """The objects from which the scheduler model reads these demands and queues."""
    found = defaultdict(list)
    for queue in capacity.queues.values():
        spec = {"capability": queue.capability, "guarantee": {"resource": queue.guarantee}}
        found[QUEUE].append({"metadata": {"name": queue.name}, "spec": spec, "status": {"state": queue.state}})
    for age, demand in enumerate(demands):
        [one] = demand.asks
        metadata = {"namespace": demand.namespace, "name": demand.name, "uid": demand.uid}
        metadata["creationTimestamp"] = f"{age:06}"
        requests = {name: amount for name, amount in one.requests.items() if name != "pods"}
        spec = {"containers": [{"resources": {"requests": requests}}], "nodeSelector": one.node_selector}
        spec["tolerations"] = one.tolerations
        if demand.queue:
            tasks = [{"name": "worker", "replicas": one.count, "template": {"spec": spec}}]
            found[VOLCANO_JOB].append({"metadata": metadata, "spec": {"queue": demand.queue, "tasks": tasks}})
        else:
            found[POD].append({"metadata": metadata, "spec": spec})
    return found


class Plan:
    def __init__(self, policies, fleet, demands=(), *, paused=(), resting=(), unread=(), config=STOCK, **capacity):
        """`resting` are the manifests of Deployments without pods."""
        capacity = Capacity(tuple(item.node for item in fleet.hosts), demands=tuple(demands), **capacity)
        objects = Objects({DEPLOYMENT: list(resting)}, dict.fromkeys(unread, "Forbidden."))
        workloads = assemble(objects, NOW, system_namespaces=(), trust_users=True)
        objects = replace(objects, by_resource=objects.by_resource | manifests_of(demands, capacity))
        snapshot = Snapshot("test", NOW, workloads, Usage(NOW), objects, capacity, scheduler_configs=(config,))
        found = ScalingPlanner(policies, paused).plan(snapshot, fleet, NOW)
        self.changes = [item for item in found if isinstance(item, Change)]
        self.notes = [item for item in found if isinstance(item, Note)]
        self.titles = [change.title for change in self.changes]
        self.limits = [note.text for note in self.notes if note.is_limit]
        self.said = " ".join(note.text for note in self.notes)
