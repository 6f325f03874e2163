"""Finds nodes that must not be removed, because of queue guarantees or because workloads need their slices."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from actions.proposals.sharing import requests_of_stopped
from clusters.adapters.steps.base import Ref
from clusters.kube.resources import QUEUE
from clusters.nodes.fleet import Group, Host
from clusters.nodes.gpu_operator import gpu_resources
from clusters.placement.capacity import Queue
from clusters.placement.fit import Ask, exclusion
from clusters.pods.requests import WHOLE_GPU
from clusters.workloads.snapshot import Snapshot
from policies.gpu.planners.scaling.free_capacity import SLACK
from policies.gpu.planners.scaling.policies import HOME, NodesInScope
from policies.gpu.planners.scope import NodeSet, members
from queues.spec import ROOT, shown


class Guarantees:
    """Keeps enough nodes for the guarantees of Volcano's queues, even while nothing runs on them."""

    def __init__(self, snapshot: Snapshot, scopes: NodesInScope) -> None:
        self._scopes, self._is_unknown = scopes, QUEUE in snapshot.unread
        self._promised = _promised(snapshot.capacity.queues)
        self._anywhere = self._total(scopes.active)
        self._at_home = self._total(scopes.active & scopes.at_site[HOME])

    def why_kept(self, index: int) -> str:
        if self._is_unknown:
            return "The queues could not be read, so it is not known whether their guarantees need it."
        own = self._total(self._scopes.active & 1 << index)
        # Burst nodes are temporary, so they cannot replace a home node.
        total = self._at_home if self._scopes.host_sites[index] == HOME else self._anywhere
        for name, promised in sorted(self._promised.items()):
            if own[name] and (left := total[name] - own[name]) + SLACK < promised:
                return (
                    f"The queues are guaranteed {shown(name, promised)} of {name}, "
                    f"and without it the nodes would have {shown(name, left)}."
                )
        return ""

    def take(self, index: int) -> None:
        own = self._total(self._scopes.active & 1 << index)
        self._anywhere.subtract(own)
        if self._scopes.host_sites[index] == HOME:
            self._at_home.subtract(own)

    def _total(self, hosts: NodeSet) -> Counter[str]:
        total: Counter[str] = Counter()
        for index in members(hosts if self._promised else 0):
            total.update(self._scopes.hosts[index].node.allocatable)
        return total


def _promised(queues: Mapping[str, Queue]) -> Counter[str]:
    """A parent's guarantee includes its children's."""
    children: dict[str, list[Queue]] = {}
    for queue in queues.values():
        if queue.name != ROOT:
            children.setdefault(queue.parent if queue.parent in queues else ROOT, []).append(queue)

    def below(name: str) -> Counter[str]:
        return sum((Counter(child.guarantee) | below(child.name) for child in children.get(name, ())), Counter())

    return below(ROOT)


class Slices:
    """Keeps a node whose slices or shares a workload needs, if a new node would not have them."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def why_kept(self, group: Group, host: Host) -> str:
        on_new_node = group.new_node.allocatable if group.new_node else {}
        for name in gpu_resources(host.node.allocatable):
            if name == WHOLE_GPU or on_new_node.get(name):
                continue
            # Free slices on other nodes do not count, since a rolling update may need them.
            if user := next((pod for pod in host.evictable if name in pod.ask.requests), None):
                return f"{user.owner} uses its {name}, which a new node would not have."
            who = (str(ref) for ref, ask in self._stopped.get(name, ()) if not exclusion(ask, host.node))
            if workload := next(who, "Work that was stopped on it" if host.vacated_by else ""):
                return f"{workload} may need its {name}, which a new node would not have."
        return ""

    @cached_property
    def _stopped(self) -> dict[str, list[tuple[Ref, Ask]]]:
        """By GPU resource, the stopped workloads that would request it, whoever stopped them."""
        found: dict[str, list[tuple[Ref, Ask]]] = {}
        for ref, ask in requests_of_stopped(self._snapshot):
            for name in gpu_resources(ask.requests):
                found.setdefault(name, []).append((ref, ask))
        return found
