"""Whether a waiting job would start, and whose stop would let it."""

from dataclasses import replace

from clusters.placement.capacity import Capacity, Holding
from clusters.placement.demands import Demand
from clusters.placement.fit import place
from clusters.placement.limits import over_cap, over_quota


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
