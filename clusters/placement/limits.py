"""Whether pods fit their queue's cap and their namespace's quota. A revert checks this before it begins."""

from dataclasses import dataclass

from clusters.placement.capacity import Capacity
from clusters.placement.demands import Demand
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
