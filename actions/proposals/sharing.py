"""The procedures that repartition or time-slice a node, and the checks of which workloads can be resized. Pure."""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from actions.steps.base import Procedure
from actions.steps.drain import Cordon, Drain, Uncordon
from actions.steps.gpu_configs import AddMigConfig, AddPluginConfig
from actions.steps.gpu_requests import (
    MARKS,
    POD_SPEC,
    CheckRequests,
    MoveRequest,
    MoveRequestBack,
    Resize,
    SeeRunning,
    SeeSuccessors,
    gpus_asked_by,
)
from actions.steps.gpu_switch import CordonIfSwitched, DrainIfSwitched, Switch, SwitchBack, SwitchOver
from clusters.adapters import ADAPTERS
from clusters.adapters.steps.base import Ref, Step
from clusters.kube.manifests import controller_of, field_at
from clusters.kube.resources import DEPLOYMENT, NOTEBOOK, STATEFUL_SET, Manifest
from clusters.nodes import gpu_operator as nvidia
from clusters.nodes.fleet import Host
from clusters.nodes.gpu_operator import GpuOperator, Layout
from clusters.objects import ODD_OBJECT
from clusters.placement.fit import Ask
from clusters.pods.requests import gpus_in, requests_of
from clusters.workloads.snapshot import Snapshot, Workload

# The namespaces from which a rollback may evict pods that have come since. None means all.
Reach = Collection[str] | None

# By a label or an annotation. Helm would add the old request back beside the new one, at its next upgrade.
_MANAGERS = {
    "argocd.argoproj.io/tracking-id": "Argo CD",
    "argocd.argoproj.io/instance": "Argo CD",
    "kustomize.toolkit.fluxcd.io/name": "Flux",
    "helm.toolkit.fluxcd.io/name": "Flux",
    "meta.helm.sh/release-name": "Helm",
    # Before version 3, this is Argo CD's only mark.
    "app.kubernetes.io/instance": "Argo CD or Helm",
}


def manager_of(manifest: Manifest) -> str:
    """The tool or controller that would undo a change to the object, if there is one."""
    marks = {*(manifest["metadata"].get("labels") or ()), *(manifest["metadata"].get("annotations") or ())}
    owner = (controller_of(manifest) or {}).get("kind", "")
    return next((name for mark, name in _MANAGERS.items() if mark in marks), owner and f"A {owner}")


def resize_obstacle(workload: Workload, manifest: Manifest) -> str:
    """Why the portal cannot change which GPU resource it asks for."""
    resource = workload.ref.resource
    if resource not in (DEPLOYMENT, STATEFUL_SET, NOTEBOOK):
        return f"The portal cannot change what a {resource.kind} asks for."
    if manager := manager_of(manifest):
        return f"{manager} manages it, and would undo the change."
    if field_at(manifest, ("spec", "paused")):
        return "Its rollouts are paused."
    strategy = field_at(manifest, ("spec", "updateStrategy")) or {}
    if strategy.get("type") == "OnDelete" or field_at(strategy, ("rollingUpdate", "partition")):
        return "Its update strategy keeps pods on their old template."
    spec = field_at(manifest, POD_SPEC) or {}
    if any(map(gpus_asked_by, spec.get("initContainers") or ())):
        return "An init container asks for a GPU."
    asked = [amount for container in spec.get("containers") or () for amount in gpus_asked_by(container).values()]
    if asked != [1] or gpus_in(requests_of(spec)).virtual:
        return "Its pods do not ask for exactly one NVIDIA GPU, slice or share."
    return ""


def needs_spare(manifest: Manifest) -> bool:
    """Whether its rolling update must start a new pod before an old one may go, as a small Deployment's does."""
    strategy = field_at(manifest, ("spec", "strategy"))
    # The API server gives every Deployment a strategy, and the other kinds have no such field.
    if not strategy or strategy.get("type") == "Recreate":
        return False
    stated = strategy.get("rollingUpdate") or {}
    surge, unavailable = (str(stated.get(key, "25%")) for key in ("maxSurge", "maxUnavailable"))
    most_down = int(unavailable.removesuffix("%"))
    if unavailable.endswith("%"):
        most_down = most_down * manifest["spec"].get("replicas", 1) // 100
    return most_down == 0 and int(surge.removesuffix("%")) > 0


def requests_of_stopped(snapshot: Snapshot) -> Iterator[tuple[Ref, Ask]]:
    """What the pods of each workload that is on no node would ask for, whoever stopped it."""
    stopped = {item.uid: item.ref for item in snapshot.workloads if not any(pod.node for pod in item.pods)}
    for uid, owned in snapshot.objects.by_uid.items():
        if (ref := stopped.get(uid)) and (adapter := ADAPTERS.get(owned.resource)):
            with suppress(*ODD_OBJECT):
                yield from [(ref, Ask.of(pod_set.spec)) for pod_set in adapter.pod_sets(owned.manifest)]


def resize_of(workload: Workload, manifest: Manifest, resource_name: str) -> Resize:
    """For a workload without a `resize_obstacle`."""
    container = next(filter(gpus_asked_by, field_at(manifest, POD_SPEC)["containers"]))
    (before,) = gpus_asked_by(container)
    marks = {key: text for key, text in (manifest["metadata"].get("annotations") or {}).items() if key in MARKS}
    return Resize(workload.ref, container["name"], before, resource_name, tuple(sorted(marks.items())))


def repartition(
    operator: GpuOperator, host: Host, layout: Layout, resizes: Iterable[Resize], namespaces: Reach = None
) -> Procedure:
    """Cards past the end of `layout` stay whole."""
    layout = nvidia.every_card(host, layout)
    entry = nvidia.mig_entry(layout)
    add = AddMigConfig(operator.mig.namespace, operator.mig.name, nvidia.name_of(entry), json.dumps(entry))
    # Removing the label would leave the slices in place.
    earlier = host.node.labels.get(nvidia.MIG_CONFIG) or nvidia.NO_MIG
    offered, reboots = nvidia.offered_by(layout), operator.mig_may_reboot
    return _procedure(host, add, nvidia.MIG_CONFIG, earlier, offered, resizes, namespaces, evicts_all=reboots)


def time_slice(
    operator: GpuOperator, host: Host, replicas: int, resizes: Iterable[Resize], namespaces: Reach = None
) -> Procedure:
    """Every whole card of the node is shared."""
    entry = operator.time_slicing_entry(host, replicas)
    text = json.dumps(entry, sort_keys=True)
    add = AddPluginConfig(operator.plugin.namespace, operator.plugin.name, nvidia.name_of(entry), text)
    # Without the label, the plugin goes back to the operator's default config.
    earlier = host.node.labels.get(nvidia.PLUGIN_CONFIG)
    offered = nvidia.offered_when_shared(host, replicas)
    return _procedure(host, add, nvidia.PLUGIN_CONFIG, earlier, offered, resizes, namespaces)


def _procedure(
    host: Host,
    add: AddMigConfig | AddPluginConfig,
    label: str,
    earlier: str | None,
    offered: dict[str, int],
    resizes: Iterable[Resize],
    namespaces: Reach,
    *,
    evicts_all: bool = False,
) -> Procedure:
    moves = tuple(sorted((item for item in resizes if item.before != item.after), key=lambda item: str(item.workload)))
    node, offered_now = host.ref, nvidia.gpu_resources(host.node.allocatable)
    check: list[Step] = [CheckRequests(moves)] if moves else []
    running: list[Step] = [SeeRunning(moves)] if moves else []
    successors: list[Step] = [SeeSuccessors(moves)] if moves else []
    there, back = map(MoveRequest, moves), map(MoveRequestBack, moves)
    if offered == offered_now:
        return Procedure((*check, *there, *running), (*back, *successors))
    switch = Switch(node, label, earlier, add.key, offered_now, offered)
    drain = Drain.of(host, only_gpu_pods=not evicts_all)
    drain_again = DrainIfSwitched(
        node,
        None,
        not evicts_all,
        switch=switch,
        resized=tuple(item.workload.uid for item in moves),
        drained=drain.owners or (),
        namespaces=None if namespaces is None else tuple(sorted(namespaces)),
    )
    return Procedure(
        (*check, add, Cordon(node), drain, SwitchOver(switch), *there, Uncordon(node), *running),
        (CordonIfSwitched(node, switch), drain_again, SwitchBack(switch), *back, Uncordon(node), *successors),
    )
