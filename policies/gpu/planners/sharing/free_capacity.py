"""Tracks free capacity on nodes and in quotas. What one change needs is reserved, and what it frees is not used."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from clusters.nodes.fleet import Resident
from clusters.placement.capacity import Capacity, Quota
from clusters.placement.fit import Node, exclusion, room_for
from clusters.placement.index import NodeIndex
from clusters.pods.requests import gpus_in
from policies.gpu.planners.sharing.candidates import Candidate, GpuNode

# Each pod with the name of its new node.
Moves = list[tuple[Resident, str]]


class FreeQuota:
    """What ResourceQuotas and the queues' caps have left for slices and shares."""

    def __init__(self, capacity: Capacity) -> None:
        self._capacity = capacity
        # By queue and resource.
        self._queued = Counter[tuple[str, str]]()
        self._quotas: dict[str, list[Quota]] = defaultdict(list)
        for quota in capacity.quotas:
            self._quotas[quota.namespace].append(quota)
        # Both by namespace and resource. One spare serves all rolling updates, since each gives one back.
        self._taken = Counter[tuple[str, str]]()
        self._spares: set[tuple[str, str]] = set()

    def take(self, candidate: Candidate, resource: str) -> str:
        """Counts its new pods, or says why they would be refused."""
        key = candidate.workload.ref.namespace, resource
        needed = self._taken[key] + len(candidate.pods) + (candidate.needs_spare or key in self._spares)
        for quota in self._quotas[key[0]]:
            if resource in quota.hard and quota.used.get(resource, 0) + needed > quota.hard[resource]:
                return (
                    f"{resource} would hold {candidate.workload.ref}, "
                    f"but ResourceQuota {quota.name} has too little of that left."
                )
        if resource and (why := self._take_from_queues(candidate, resource)):
            return why
        self._taken[key] += len(candidate.pods)
        if candidate.needs_spare:
            self._spares.add(key)
        return ""

    def _take_from_queues(self, candidate: Candidate, resource: str) -> str:
        """Volcano caps each resource by its name, so a cap on whole cards does not limit slices or shares."""
        # The scheduler writes the cluster's size into root, so root's capability is not a real cap.
        queues = [queue for queue in self._capacity.lineage(candidate.workload.queue) if queue.name != "root"]
        caps = [queue for queue in queues if resource in queue.capability]
        fits = f"{resource} would hold {candidate.workload.ref}"
        on_gpus = (queue for queue in queues if gpus_in(dict.fromkeys(queue.capability, 1)).total)
        if not caps and (capped := next(on_gpus, None)):
            return f"{fits}, but it would leave the cap of the queue {capped.name}. Give that a cap on {resource} too."
        for queue in caps:
            held = queue.allocated.get(resource, 0) + self._queued[queue.name, resource]
            if held + len(candidate.pods) + candidate.needs_spare > queue.capability[resource]:
                return f"{fits}, but the cap of the queue {queue.name} has too little of that left."
        for queue in caps:
            self._queued[queue.name, resource] += len(candidate.pods)
        return ""


class FreeCapacity:
    """Finds nodes for evicted pods."""

    def __init__(self, sites: Iterable[GpuNode]) -> None:
        # By GPU resource, the nodes that have some of it free.
        self._nodes: dict[str, dict[str, Node]] = defaultdict(dict)
        self._promised: set[str] = set()
        # By the node that they leave.
        self.reserved: dict[str, Moves] = {}
        staying = [site.host.node for site in sites if not site.host.leaving]
        for node in staying:
            self._keep(node)
        self._indexes = {resource: NodeIndex(list(nodes.values())) for resource, nodes in self._nodes.items()}

    def close(self, site: GpuNode) -> None:
        """Place no more pods on this node, since its cards will change."""
        for nodes in self._nodes.values():
            nodes.pop(site.host.name, None)

    def is_promised(self, site: GpuNode) -> bool:
        return site.host.name in self._promised

    def reserve(self, site: GpuNode, pods: Sequence[Resident]) -> bool:
        """Reserve capacity on other nodes for all of the pods, or for none."""
        moves, nodes = self._find(site, pods)
        if len(moves) < len(pods):
            return False
        self.reserved[site.host.name] = moves
        self._promised.update(nodes)
        for node in nodes.values():
            self._keep(node)
        return True

    def can_place(self, site: GpuNode, pods: Sequence[Resident]) -> bool:
        return len(self._find(site, pods)[0]) == len(pods)

    def _find(self, site: GpuNode, pods: Sequence[Resident]) -> tuple[Moves, dict[str, Node]]:
        moves: Moves = []
        changed: dict[str, Node] = {}
        for pod in sorted(pods, key=lambda pod: (-pod.ask.gpus, -pod.ask.requests.get("cpu", 0))):
            ask = replace(pod.ask, count=1)
            resource = next(name for name in ask.requests if gpus_in({name: ask.requests[name]}).total)
            left = self._nodes.get(resource, {})
            names = (node.name for node in self._indexes[resource].selected([ask])) if left else ()
            nodes = (changed.get(name, left[name]) for name in names if name in left and name != site.host.name)
            node = next((node for node in nodes if not exclusion(ask, node) and room_for(ask, node)), None)
            if node is None:
                break
            changed[node.name] = node.holding(ask.requests)
            moves.append((pod, node.name))
        return moves, changed

    def _keep(self, node: Node) -> None:
        for name, amount in node.free.items():
            if gpus_in({name: amount}).total > 0:
                self._nodes[name][node.name] = node
            elif name in self._nodes:
                self._nodes[name].pop(node.name, None)
