"""Clusters made by hand for the Sharing planner. They are read as a pass reads a real one, and can follow a plan."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from uuid import NAMESPACE_OID, uuid5

from actions.proposals.nodes import Change, Note
from actions.steps.gpu_requests import MoveRequest
from actions.steps.gpu_switch import SwitchOver
from clusters.kube.resources import DEPLOYMENT, JOB, NODE, POD, REPLICA_SET
from clusters.metrics.history import Usage
from clusters.nodes.fleet import Fleet, Grant
from clusters.nodes.gpu_operator import Configs, GpuOperator
from clusters.nodes.hosts import hosts_of
from clusters.objects import Objects
from clusters.peaks.measurable import Peak
from clusters.placement.capacity import read_capacity
from clusters.workloads.assemble import assemble
from clusters.workloads.snapshot import Attachment, Snapshot
from core.options.modes import Mode
from policies.gpu.planners.scope import Scope
from policies.gpu.planners.sharing.planner import SharingPlanner
from policies.gpu.planners.sharing.policies import Sharing

NOW = datetime(2030, 1, 15, 12, tzinfo=UTC)
GPU, SHARED = "nvidia.com/gpu", "nvidia.com/gpu.shared"
A100, A30, H100, T4 = "NVIDIA-A100-SXM4-40GB", "NVIDIA-A30", "NVIDIA-H100-80GB-HBM3", "Tesla-T4"
CARD_MIB = {A100: 40960, A30: 24576, H100: 81559, T4: 15360}
PROFILES = ("1g.5gb", "2g.10gb", "3g.20gb")
OPERATOR = GpuOperator("mixed", Configs("gpu-operator", "mig", {"sliced": []}), Configs("gpu-operator", "plugin"))


@dataclass
class Machine:
    name: str
    cards: int = 2
    product: str = A100
    pool: str = "gpu"
    cpus: int = 64
    # Its GPU resources, unless they are all whole cards.
    offers: dict | None = None
    labels: dict = field(default_factory=dict)
    spec: dict = field(default_factory=dict)

    @property
    def gpus(self):
        return self.offers or {GPU: self.cards}

    def manifest(self):
        labels = {
            "name": self.name,
            "node.kubernetes.io/pool": self.pool,
            "nvidia.com/gpu.product": self.product,
            "nvidia.com/gpu.count": str(self.cards),
            "nvidia.com/gpu.memory": str(CARD_MIB.get(self.product, 0)),
            "nvidia.com/mig.capable": "true",
            **({"nvidia.com/mig.config": "sliced"} if any("/mig-" in name for name in self.gpus) else {}),
        }
        return {
            "metadata": {"name": self.name, "uid": self.name, "labels": labels | self.labels},
            "spec": self.spec,
            "status": {"allocatable": {name: str(count) for name, count in {"cpu": self.cpus, **self.gpus}.items()}},
        }


@dataclass
class App:
    name: str
    # One for each pod.
    nodes: list
    # None for one without history.
    gib: float | None = 3.5
    compute: float = 5
    namespace: str = "ml"
    resource: str = GPU
    count: int = 1
    cpus: int = 1
    selector: dict = field(default_factory=dict)
    annotations: dict = field(default_factory=dict)
    tolerations: list = field(default_factory=list)
    volumes: list = field(default_factory=list)
    is_job: bool = False
    attached: str = ""
    spared: str = ""
    # A Deployment's. This one needs no room for an extra pod.
    strategy: dict = field(default_factory=lambda: {"type": "Recreate"})

    def manifests(self):
        resources = {"limits": {self.resource: str(self.count), "cpu": str(self.cpus)}}
        spec = {"containers": [{"name": "main", "resources": resources}], "nodeSelector": self.selector}
        spec |= {"tolerations": self.tolerations, "volumes": self.volumes}
        top = {"metadata": self._named(self.name), "spec": {"replicas": len(self.nodes), "template": {"spec": spec}}}
        top["metadata"]["annotations"] = self.annotations
        if not self.is_job:
            top["spec"]["strategy"] = self.strategy
        owner = (JOB, self.name) if self.is_job else (REPLICA_SET, f"{self.name}-set")
        yield JOB if self.is_job else DEPLOYMENT, top
        if not self.is_job:
            yield REPLICA_SET, {"metadata": self._named(owner[1], (DEPLOYMENT, self.name)), "spec": top["spec"]}
        started = (NOW - timedelta(days=2)).isoformat()
        running = [{"state": {"running": {"startedAt": started}}}]
        for index, node in enumerate(self.nodes):
            metadata = self._named(f"{self.name}-{index}", owner) | {"annotations": self.annotations}
            status = {"phase": "Running", "startTime": started, "containerStatuses": running}
            yield POD, {"metadata": metadata, "spec": spec | {"nodeName": node}, "status": status}

    def _named(self, name, owner=None):
        metadata = {"name": name, "namespace": self.namespace, "uid": name}
        if owner:
            kind, uid = owner
            reference = {"apiVersion": kind.api_version, "kind": kind.kind, "name": uid, "uid": uid, "controller": True}
            metadata["ownerReferences"] = [reference]
        return metadata


def sharing(name="share", *, profiles=PROFILES, headroom=20, sliced=(), scope=None, **fields):
    grant = Grant("gpu-policy", uuid5(NAMESPACE_OID, name), name, 1, Mode.APPROVE)
    scope = scope or Scope(node_pools=frozenset(["gpu"]))
    return Sharing(grant, scope, frozenset(profiles), headroom, frozenset(sliced), **fields)


def read(machines, apps):
    objects = Objects({NODE: [machine.manifest() for machine in machines]})
    for resource, manifest in (pair for app in apps for pair in app.manifests()):
        objects.by_resource.setdefault(resource, []).append(manifest)
    by_name = {app.name: app for app in apps}
    workloads = tuple(
        replace(item, policy=Attachment(by_name[item.uid].attached), spared_because=by_name[item.uid].spared)
        for item in assemble(objects, NOW, system_namespaces=(), trust_users=True)
    )
    snapshot = Snapshot("default", NOW, workloads, Usage(NOW), objects, read_capacity(objects, {}))
    return snapshot, Fleet(hosts_of(snapshot, {}))


def planner(apps, policies, operator=OPERATOR, **fields):
    peaks = {app.name: "No history." if app.gib is None else Peak(app.gib * 1024, app.compute) for app in apps}
    return SharingPlanner(policies, peaks, operator, **fields)


def plan(machines, apps, *policies, **fields):
    """The changes, and the notes' texts by subject."""
    found = planner(apps, policies or [sharing()], **fields).plan(*read(machines, apps), NOW)
    notes = {}
    for note in (item for item in found if isinstance(item, Note)):
        notes[note.subject] = f"{notes.get(note.subject, '')} {note.text}".strip()
    return [item for item in found if isinstance(item, Change)], notes


def resized(change):
    """What its steps have each workload ask for."""
    moves = (step.resize for step in change.procedure.steps if isinstance(step, MoveRequest))
    return {move.workload.name: move.after for move in moves}


def offered(change):
    """What its steps have the node offer."""
    return next(dict(step.switch.offered_after) for step in change.procedure.steps if isinstance(step, SwitchOver))


def carried_out(machines, apps, changes):
    """The cluster afterwards. Only where evicted pods go is taken from the comparison; the rest is from the steps."""
    machines, apps = {item.name: item for item in machines}, {item.name: item for item in apps}
    for change in changes:
        node, offers = machines[change.target.name], offered(change)
        labels = {"nvidia.com/gpu.replicas": str(offers[SHARED] // node.cards)} if SHARED in offers else {}
        machines[node.name] = replace(node, offers=offers, labels=node.labels | labels)
        places = {pod.ref.name: host.name for host in change.comparison.after for pod in host.residents}
        for name, app in apps.items():
            if app.resource == GPU:
                nodes = [places[f"{name}-{i}"] if at == node.name else at for i, at in enumerate(app.nodes)]
                apps[name] = replace(app, nodes=nodes)
        for name, resource in resized(change).items():
            apps[name] = replace(apps[name], resource=resource, nodes=[node.name] * len(apps[name].nodes))
    return list(machines.values()), list(apps.values())


def taken(machine, apps):
    total = Counter()
    for app in apps:
        total.update({app.resource: app.count * (pods := app.nodes.count(machine.name)), "cpu": app.cpus * pods})
    return +total
