"""Whether a waiting job would start, and whose stop would let it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from clusters.placement.capacity import Capacity, Holding
from clusters.placement.demands import Demand
from clusters.placement.fit import place
from clusters.placement.index import NodeIndex
from clusters.placement.limits import over_cap, over_quota
from clusters.workloads.snapshot import Workload


def is_let_in(demand: Demand, capacity: Capacity) -> bool:
    """Whether its scheduler, queue and quota would let it start, given nodes."""
    if over_cap(demand, capacity) or over_quota(demand, capacity):
        return False
    if not demand.queue:
        return demand.scheduler == "default-scheduler"
    queue = capacity.queues.get(demand.queue)
    return queue is not None and queue.state == "Open" and not capacity.volcano_is_down


def started(demand: Demand, capacity: Capacity) -> Capacity | None:
    """The capacity once the demand runs, or None unless it is known that it can."""
    if any(ask.unchecked_rule for ask in demand.asks) or not is_let_in(demand, capacity):
        return None
    nodes = place(demand.asks, capacity.nodes)
    if nodes is None:
        return None
    counted = Holding(demand.requests, "", demand.namespace, demand.queue)
    return replace(capacity, nodes=tuple(nodes)).taking([counted], quotas=not demand.pods_exist)


def without(workloads: Iterable[Workload], capacity: Capacity) -> Capacity:
    return capacity.taking(_held_by(workloads, capacity), -1)


def make_room(
    demand: Demand, capacity: Capacity, candidates: Sequence[Workload], index: NodeIndex
) -> list[Workload] | None:
    """A minimal set of candidates whose stop lets the demand start. Earlier candidates are preferred.

    Empty if it can start as things are, and None if stopping all of them would not do. `index` is of the same nodes.
    """
    others = [workload for workload in candidates if workload.uid != demand.workload_uid]
    # Each attempt goes through the nodes, so those that the selectors rule out are dropped first.
    nodes = tuple(capacity.nodes[place] for place in index.places(demand.asks))
    names = {node.name for node in nodes}
    near = replace(
        capacity,
        nodes=nodes,
        quotas=tuple(quota for quota in capacity.quotas if quota.namespace == demand.namespace),
    )
    caps = {queue.name for queue in capacity.lineage(demand.queue) if queue.capability and queue.name != "root"}
    # A pod counts towards its queue's ancestors too.
    is_capped = cache(lambda name: any(queue.name in caps for queue in capacity.lineage(name)))

    def bears_on_it(held: Holding) -> bool:
        return held.node in names or held.namespace == demand.namespace or is_capped(held.queue)

    freed = {workload.uid: list(filter(bears_on_it, _held_by([workload], capacity))) for workload in others}

    def is_enough(stopped: list[Workload]) -> bool:
        return started(demand, near.taking((held for one in stopped for held in freed[one.uid]), -1)) is not None

    def needed(kept: list[Workload], doubtful: list[Workload]) -> list[Workload]:
        """Halving keeps the number of attempts near the number of workloads that are needed."""
        if not doubtful or is_enough(kept):
            return []
        if len(doubtful) == 1:
            return doubtful
        earlier, later = doubtful[: len(doubtful) // 2], doubtful[len(doubtful) // 2 :]
        of_later = needed(kept + earlier, later)
        return needed(kept + of_later, earlier) + of_later

    return needed([], others) if is_enough(others) else None


def _held_by(workloads: Iterable[Workload], capacity: Capacity) -> list[Holding]:
    return [held for workload in workloads for pod in workload.pods if (held := capacity.holdings.get(pod.uid))]
