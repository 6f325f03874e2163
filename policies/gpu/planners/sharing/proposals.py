"""Turns a planned change of a node's cards into a proposal, with its steps and the text that an approver sees."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from actions.proposals import sharing
from actions.proposals.nodes import Change, ChangeKind, Comparison
from clusters.nodes.fleet import Host, Resident
from clusters.nodes.gpu_operator import REPLICAS, SHARING_STRATEGY, GpuOperator, gpu_resources
from clusters.nodes.hosts import is_listed, is_real_time, losses_of, why_approval_is_needed
from clusters.placement.fit import plus
from clusters.pods import mig
from core.wording import counted
from policies.gpu.planners.sharing.candidates import Candidate, GpuNode, PlannedChange, asking_for
from policies.gpu.planners.sharing.free_capacity import FreeCapacity, Moves

WAITING = "Some of the evicted pods fit on no other node, so they wait until this one is back."
REBOOT = "The MIG manager may reboot the node, so its pods without GPUs are evicted too, and its DaemonSets restart."


def change_of(
    choice: PlannedChange, operator: GpuOperator, sites: Mapping[str, GpuNode], capacity: FreeCapacity
) -> Change:
    site, policy, host = choice.site, choice.policy, choice.site.host
    chosen = sorted(choice.resources, key=lambda candidate: str(candidate.workload.ref))
    resizes = [sharing.resize_of(item.workload, item.manifest, choice.resources[item]) for item in chosen]
    uids = {candidate.workload.uid for candidate in chosen}
    # Time-slicing has already reserved capacity for the other evicted pods. After a repartition they can return.
    settled = capacity.reserved.get(host.name, [])
    unsettled = [item for item in site.leaving if item.workload_uid in uids or host.name not in capacity.reserved]
    # A policy without a scope applies to no namespace. A policy whose scope has only nodes applies to all.
    namespaces = policy.scope.namespaces if policy.scope.namespaces or policy.scope.is_empty else None
    reboots = choice.kind == ChangeKind.REPARTITION and operator.mig_may_reboot
    evicted = host.evictable if reboots else site.leaving
    waits = not capacity.can_place(site, unsettled)
    if choice.kind == ChangeKind.REPARTITION:
        procedure = sharing.repartition(operator, host, choice.layout, resizes, namespaces)
        title = f"Repartition {host.name} to free {counted(choice.freed, 'GPU')}"
        fit = f"MIG slices on {counted(sum(map(bool, choice.layout)), 'GPU')}"
    else:
        procedure = sharing.time_slice(operator, host, choice.replicas, resizes, namespaces)
        title = f"Time-slice {host.name} to free {counted(choice.freed, 'GPU')}"
        fit = f"{counted(site.cards, 'GPU')}, with up to {choice.replicas} pods sharing each"
    before, after = _hosts(choice, settled, sites)
    moves = [_sentence(candidate, choice) for candidate in chosen]
    moves += [f"{pod.owner} is evicted, and has room on {node}." for pod, node in settled]
    if choice.kind == ChangeKind.REPARTITION:
        moves += [f"{pod.owner} is evicted, and keeps what it asks for." for pod in choice.bystanders]
        moves += [f"{pod.owner} is evicted, in case of a reboot." for pod in evicted if not pod.ask.gpus]
        if any(candidate.needs_spare for candidate in chosen):
            moves.append("A slice of each profile that a rolling update needs is left free.")
    owners = ", ".join(sorted({item.owner for item in unsettled}))
    downtime = f"Pods of {owners} may wait until {host.name} is back: no other nodes have room for all of them."
    listed = policy.time_sliced_namespaces
    real_time = _why_resize_needs_approval(chosen, listed) or why_approval_is_needed(evicted, listed)
    risks = f"{REBOOT} {real_time}".strip() if reboots else real_time
    shown = f"{downtime} {risks}".strip() if waits else risks
    held = sum(len(candidate.pods) for candidate in chosen)
    return Change(
        choice.kind,
        host.ref,
        title,
        policy.grant,
        f"By their peaks, the pods on {counted(held, 'whole GPU')} fit in {fit}.",
        procedure,
        Comparison(before, after, moves=tuple(dict.fromkeys(moves)), downtime=shown),
        gpus=choice.freed,
        windows=(policy.window,) if policy.window else (),
        workload_uids=tuple(sorted(uids | {item.workload_uid for item in evicted if item.workload_uid})),
        blocked_by=choice.blocked_by,
        memory_peaks_mib=tuple((candidate.workload.uid, candidate.peak.memory_mib) for candidate in chosen),
        losses=losses_of([*evicted, *(pod for candidate in chosen for pod, _ in candidate.pods)]),
        needs_approval_because=WAITING if waits else risks,
    )


def peak_text(candidate: Candidate) -> str:
    peak = candidate.peak
    return f"{peak.memory_mib / 1024:.1f} GiB at its peak and {peak.compute_percent:.0f}% compute in its busiest hour"


def _why_resize_needs_approval(chosen: list[Candidate], listed: frozenset[str]) -> str:
    """A new GPU request replaces every replica, and the portal does not control the speed of the rollout."""
    for workload in (item.workload for item in chosen):
        if is_real_time(workload) or (is_listed(workload) and workload.ref.namespace not in listed):
            what = "Real-time" if is_real_time(workload) else "an inference service"
            return f"{workload.ref} is {what}, and all of its replicas restart, so this needs approval."
    return ""


def _sentence(candidate: Candidate, choice: PlannedChange) -> str:
    profile = next(iter(mig.slices_in({choice.resources[candidate]: 1})), "")
    what = f"a {profile} slice" if profile else "a share of a GPU"
    each = f" for each of its {len(candidate.pods)} pods" if len(candidate.pods) > 1 else ""
    return f"{candidate.workload.ref} restarts with {what}{each}. It used {peak_text(candidate)}."


def _hosts(
    choice: PlannedChange, settled: Moves, sites: Mapping[str, GpuNode]
) -> tuple[tuple[Host, ...], tuple[Host, ...]]:
    """Return the nodes before and after: the target, the nodes that pods move to, and the nodes that they leave."""
    target = choice.site.host.name
    coming: dict[str, list[Resident]] = {target: []}
    going = {pod.ref.uid for pod, _ in settled}
    for pod, node in settled:
        coming.setdefault(node, []).append(pod)
    for candidate, resource in choice.resources.items():
        for pod, home in candidate.pods:
            going.add(pod.ref.uid)
            coming[target].append(asking_for(pod, resource))
            coming.setdefault(home.host.name, [])
    before = [replace(sites[name].host, layout=sites[name].layout or ()) for name in coming]
    after = [_with(host, going, coming[host.name]) for host in (_reconfigured(before[0], choice), *before[1:])]
    return tuple(before), tuple(after)


def _reconfigured(host: Host, choice: PlannedChange) -> Host:
    node = host.node
    difference = Counter(choice.offered)
    difference.subtract(gpu_resources(node.allocatable))
    labels = {SHARING_STRATEGY: "time-slicing", REPLICAS: str(choice.replicas)} if choice.replicas else {}
    allocatable, free = (plus(amounts, dict(difference)) for amounts in (node.allocatable, node.free))
    node = replace(node, allocatable=allocatable, free=free, labels={**node.labels, **labels})
    return replace(host, node=node, layout=choice.layout or host.layout)


def _with(host: Host, going: set[str], coming: list[Resident]) -> Host:
    residents = (*(item for item in host.residents if item.ref.uid not in going), *coming)
    free = host.node.free
    for item in host.residents:
        free = plus(free, item.ask.requests) if item.ref.uid in going else free
    for item in coming:
        free = plus(free, item.ask.requests, -1)
    return replace(host, node=replace(host.node, free=free), residents=residents)
