"""Whether pods fit their queue's cap, their namespace's quota and the nodes. A revert checks this before it begins."""

from dataclasses import dataclass, replace

from clusters.placement.capacity import Capacity, Holding
from clusters.placement.demands import Demand
from clusters.placement.fit import place
from clusters.pods.requests import Requests


@dataclass(frozen=True, slots=True)
class Excess:
    # The name of the queue or the quota.
    name: str
    resource: str
    limit: float
    used: float
    asked: float

    @property
    def over(self) -> float:
        return round(self.used + self.asked - self.limit, 6)


def over_cap(demand: Demand, capacity: Capacity) -> list[Excess]:
    # The scheduler writes the cluster's size into root, so root's capability is not a real cap.
    queues = (queue for queue in capacity.lineage(demand.queue) if queue.name != "root")
    return [excess for queue in queues for excess in beyond(queue.name, queue.capability, queue.allocated, demand)]


def over_quota(demand: Demand, capacity: Capacity) -> list[Excess]:
    quotas = (quota for quota in capacity.quotas if quota.namespace == demand.namespace and not demand.pods_exist)
    return [excess for quota in quotas for excess in beyond(quota.name, quota.hard, quota.used, demand)]


def beyond(name: str, limits: Requests, used: Requests, demand: Demand) -> list[Excess]:
    asked = demand.requests
    found = (Excess(name, key, limit, used.get(key, 0), asked[key]) for key, limit in limits.items() if key in asked)
    return [excess for excess in found if excess.over > 0]


def started(demand: Demand, capacity: Capacity) -> Capacity | None:
    """The capacity once the demand runs, or None unless it is known that it can."""
    if any(ask.unchecked_rule for ask in demand.asks) or not _may_be_admitted(demand, capacity):
        return None
    nodes = place(demand.asks, capacity.nodes)
    if nodes is None:
        return None
    counted = Holding(demand.requests, "", demand.namespace, demand.queue)
    return replace(capacity, nodes=tuple(nodes)).taking([counted], quotas=not demand.pods_exist)


def _may_be_admitted(demand: Demand, capacity: Capacity) -> bool:
    if over_cap(demand, capacity) or over_quota(demand, capacity):
        return False
    if not demand.queue:
        return demand.scheduler == "default-scheduler"
    queue = capacity.queues.get(demand.queue)
    return queue is not None and queue.state == "Open" and not capacity.volcano_is_down
