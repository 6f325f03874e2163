"""Which workloads share a node's cards by time-slicing.

The device plugin decides who shares a card with whom, and the scheduler on which shared node a pod runs. So each
workload must fit in an equal share of a card, on every shared node that it could run on.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from actions.proposals.nodes import ChangeKind
from clusters.nodes.gpu_operator import REPLICAS, SHARED_GPU, GpuOperator
from clusters.placement.fit import Ask, Node
from policies.gpu.planners.sharing.candidates import (
    Candidate,
    GpuNode,
    PlannedChange,
    best_nodes_first,
    bystanders,
    free_after_adding,
    may_run_on,
    pods_in,
)
from policies.gpu.planners.sharing.free_capacity import FreeCapacity
from policies.gpu.planners.sharing.partitioning import MOST_FRUITLESS_NODES
from policies.gpu.planners.sharing.policies import Sharing

CARD_MEMORY = "nvidia.com/gpu.memory"
# The label includes memory that the driver reserves.
USABLE_MEMORY = 0.95
# For a policy that sets no cap, or a higher one.
MOST_REPLICAS = 16
_MOST_FROM_OTHER_NODES = 256


class Share(NamedTuple):
    memory_mib: float
    compute_percent: float

    @classmethod
    def of(cls, site: GpuNode, replicas: int) -> "Share":
        return cls(site.host.number(CARD_MEMORY) * USABLE_MEMORY / replicas, 100 / replicas)

    def holds(self, memory_mib: float, compute_percent: float) -> bool:
        return memory_mib <= self.memory_mib and compute_percent <= self.compute_percent

    def fits(self, candidate: Candidate) -> bool:
        return self.holds(candidate.needed_mib, candidate.peak.compute_percent)


class SharedNodes:
    """The present and planned time-sliced nodes. Each pod on them is assumed to need a full share."""

    def __init__(self, sites: Iterable[GpuNode]) -> None:
        self._nodes: dict[Share, list[Node]] = defaultdict(list)
        self._sharers: dict[Share, list[Ask]] = defaultdict(list)
        for site in sites:
            if shares := int(site.host.node.allocatable.get(SHARED_GPU, 0)):
                sharers = (item.ask for item in site.host.residents if SHARED_GPU in item.ask.requests)
                self.add(site, Share.of(site, site.host.number(REPLICAS) or shares), sharers)

    def add(self, site: GpuNode, share: Share, sharers: Iterable[Ask]) -> None:
        self._nodes[share].append(site.host.node)
        self._sharers[share].extend(sharers)

    def are_safe_for(self, candidate: Candidate, most_replicas: int | None) -> bool:
        """Whether each such node gives the workload a large enough share, within its policy's `maxReplicas`."""
        compute_percent = max(candidate.peak.compute_percent, 100 / most_replicas if most_replicas else 0)
        shares = (share for share in self._nodes if not share.holds(candidate.needed_mib, compute_percent))
        small = (node for share in shares for node in self._nodes[share])
        return not any(may_run_on(resident.ask, node) for node in small for resident, _ in candidate.pods)

    def allow(self, site: GpuNode, share: Share) -> bool:
        large = (ask for other, asks in self._sharers.items() if not share.holds(*other) for ask in asks)
        return not any(may_run_on(ask, site.host.node) for ask in large)


class TimeSlicer:
    def __init__(
        self, operator: GpuOperator, not_enforced_because: str, shared: SharedNodes, capacity: FreeCapacity
    ) -> None:
        self._operator, self._shared, self._capacity = operator, shared, capacity
        self._blocked_by = not_enforced_because and (
            f"Time-slicing needs admission to keep other namespaces off shared GPUs, but {not_enforced_because}"
        )

    def choose(
        self, policy: Sharing, sites: Sequence[GpuNode], candidates: Sequence[Candidate]
    ) -> Iterator[PlannedChange]:
        usable = [site for site in sites if site.whole_cards and not site.slices and site.host.number(CARD_MEMORY)]
        for product in dict.fromkeys(site.product for site in usable):
            of_product = [site for site in usable if site.product == product]
            largest = max(Share.of(site, 2) for site in of_product)
            left = dict.fromkeys(
                candidate
                for candidate in candidates
                if candidate.home.product == product
                and policy.may_time_slice(candidate.workload)
                and largest.fits(candidate)
            )
            blocked = {site: self._operator.time_slicing_obstacle(site.host) for site in of_product}
            fruitless = 0
            for site, own in sorted(best_nodes_first(of_product, left), key=lambda pair: bool(blocked[pair[0]])):
                own = [candidate for candidate in own if candidate in left]
                if not left or self._capacity.is_promised(site) or (not own and fruitless >= MOST_FRUITLESS_NODES):
                    continue
                wanted = dict.fromkeys((*own, *islice(left, _MOST_FROM_OTHER_NODES)))
                if choice := self._for_site(policy, site, list(wanted), self._blocked_by or blocked[site]):
                    for candidate in choice.resources:
                        del left[candidate]
                    yield choice
                else:
                    fruitless += not own

    def _for_site(
        self, policy: Sharing, site: GpuNode, wanted: list[Candidate], blocked_by: str
    ) -> PlannedChange | None:
        most = min(policy.max_replicas or MOST_REPLICAS, MOST_REPLICAS)
        options = [(replicas, self._filled(policy, site, replicas, wanted)) for replicas in range(2, most + 1)]
        # Among options that place the same number of pods, prefer the largest shares.
        for replicas, chosen in sorted(options, key=lambda option: -pods_in(option[1])):
            # Every card of the node stops being a whole one.
            if (freed := pods_in(chosen) - site.cards) <= 0:
                break
            if self._capacity.reserve(site, bystanders(site, chosen)):
                self._shared.add(site, Share.of(site, replicas), (pod.ask for item in chosen for pod, _ in item.pods))
                resources, offered = dict.fromkeys(chosen, SHARED_GPU), {SHARED_GPU: replicas * site.cards}
                return PlannedChange(
                    ChangeKind.TIME_SLICE, policy, site, resources, offered, freed, blocked_by, (), replicas
                )
        return None

    def _filled(self, policy: Sharing, site: GpuNode, replicas: int, wanted: list[Candidate]) -> list[Candidate]:
        share, chosen = Share.of(site, replicas), []
        places, free, has_spare = replicas * site.cards, site.host.node.free, False
        for candidate in wanted if self._shared.allow(site, share) else ():
            # One spare share serves all rolling updates, since each gives one back.
            needed = len(candidate.pods) + (candidate.needs_spare and not has_spare)
            if needed > places or not share.fits(candidate):
                continue
            if not self._shared.are_safe_for(candidate, policy.max_replicas):
                continue
            if (left := free_after_adding(candidate, site, free)) is not None:
                chosen.append(candidate)
                places, free, has_spare = places - needed, left, has_spare or candidate.needs_spare
                if not places:
                    break
        return chosen
