"""Keeps the nodes that Volcano's queues are guaranteed, even while nothing runs on them."""

from collections import Counter
from collections.abc import Mapping

from clusters.kube.resources import QUEUE
from clusters.placement.capacity import Queue
from clusters.workloads.snapshot import Snapshot
from policies.gpu.planners.scaling.reach import HOME, Reach
from policies.gpu.planners.scaling.room import SLACK
from policies.gpu.planners.scope import NodeSet, members
from queues.spec import ROOT, shown


class Guarantees:
    """Keeps enough nodes for the guarantees of Volcano's queues, even while nothing runs on them."""

    def __init__(self, snapshot: Snapshot, reach: Reach) -> None:
        self._reach, self._is_unknown = reach, QUEUE in snapshot.unread
        self._promised = _promised(snapshot.capacity.queues)
        self._anywhere = self._total(reach.standing)
        self._at_home = self._total(reach.standing & reach.at_site[HOME])

    def why_kept(self, index: int) -> str:
        if self._is_unknown:
            return "The queues could not be read, so it is not known whether their guarantees need it."
        own = self._total(self._reach.standing & 1 << index)
        # Burst nodes are temporary, so they cannot replace a home node.
        total = self._at_home if self._reach.host_sites[index] == HOME else self._anywhere
        for name, promised in sorted(self._promised.items()):
            if own[name] and (left := total[name] - own[name]) + SLACK < promised:
                return (
                    f"The queues are guaranteed {shown(name, promised)} of {name}, "
                    f"and without it the nodes would have {shown(name, left)}."
                )
        return ""

    def take(self, index: int) -> None:
        own = self._total(self._reach.standing & 1 << index)
        self._anywhere.subtract(own)
        if self._reach.host_sites[index] == HOME:
            self._at_home.subtract(own)

    def _total(self, hosts: NodeSet) -> Counter[str]:
        total: Counter[str] = Counter()
        for index in members(hosts if self._promised else 0):
            total.update(self._reach.hosts[index].node.allocatable)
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
