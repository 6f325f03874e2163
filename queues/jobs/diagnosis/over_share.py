"""Whether a job would take its queue over the share that Volcano's proportion or capacity plugin gives it."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace

from clusters.placement.capacity import Queue
from clusters.placement.demands import Demand
from clusters.placement.limits import Excess
from clusters.pods.requests import Requests, amounts
from queues.jobs.diagnosis.causes import Cause, Code
from queues.jobs.diagnosis.limits import over, usage, worst
from queues.shares import NEGLIGIBLE, SHARING_PLUGINS, Claim, split, unreserved
from queues.spec import Spec, amount


class Sharing:
    """For one state of the queues. `waiting` is what each one's unplaced pods request, so a job needs pods to count."""

    def __init__(
        self, specs: Mapping[str, Spec], waiting: Mapping[str, Requests], total: Requests, queues: Mapping[str, Queue]
    ) -> None:
        self.specs, self.waiting, self.total, self.queues = specs, waiting, total, queues
        self._guaranteed: Counter[str] = Counter()
        for spec in specs.values():
            self._guaranteed.update(amounts(spec.guarantee))
        # proportion knows no hierarchy, while `allocated` includes descendants.
        self._below: dict[str, Counter[str]] = defaultdict(Counter)
        for queue in queues.values():
            self._below[queue.parent].update(queue.allocated)
        # By resource: every queue's claim and share, as they are for most jobs.
        self._usual: dict[str, tuple[dict[str, Claim], dict[str, float]]] = {}

    def cause(self, demand: Demand, queue: Queue | None, plugins: frozenset[str], *, fits: bool) -> Cause | None:
        """`queue` is the demand's, with the cap that holds for its own jobs."""
        if queue is None or not plugins & SHARING_PLUGINS:
            return None
        own, used = self.specs[demand.queue], queue.allocated
        asked = [
            Excess(demand.queue, resource, self.total[resource], used.get(resource, 0), wanted)
            for resource, wanted in demand.requests.items()
            if resource != "pods" and self.total.get(resource)
        ]

        def worst_under(limits: Requests) -> Excess | None:
            # A limit that is only the size of the cluster, or the cap, is another cause's to tell.
            others = self.total | queue.capability
            tighter = {key: limit for key, limit in limits.items() if limit < others.get(key, 0) - NEGLIGIBLE}
            limited = (replace(one, limit=tighter[one.resource]) for one in asked if one.resource in tighter)
            return worst(one for one in limited if one.over > 0)

        if excess := worst_under({one.resource: self._unreserved(demand.queue, one.resource) for one in asked}):
            why = "Other queues are guaranteed the rest."
            remedy = "Make it smaller, or ask a platform admin to lower the other queues' guarantees."
        elif "proportion" in plugins:
            excess = worst_under({one.resource: self._by_weight(demand, queue, one.resource) for one in asked})
            why = (
                f"The share follows from the queue's weight of {own.weight}, and grows when other queues ask for less."
            )
            remedy = "Wait for other work to end, or ask a platform admin to raise the queue's weight."
        else:
            # Under capacity a queue may borrow whatever is free, so its share matters only when nothing is.
            excess = None if fits else worst_under(amounts(own.deserved))
            why = "Beyond what it deserves a queue may borrow what is free, but takes nothing back from others."
            remedy = "Wait for other work to end, or ask a platform admin to raise what the queue deserves."
        if excess is None:
            return None
        summary = f"It would take its queue {demand.queue} {over(excess, 'its share')}: {usage(excess)}. {why}"
        return Cause.of_excess(Code.QUEUE_SHARE, excess, summary, remedy)

    def _unreserved(self, queue: str, resource: str) -> float:
        own = amount(self.specs[queue].guarantee, resource)
        return unreserved(self.total[resource], self._guaranteed[resource], own)

    def _by_weight(self, demand: Demand, queue: Queue, resource: str) -> float:
        total, guaranteed = self.total[resource], self._guaranteed[resource]
        if resource not in self._usual:
            claims = {name: claim for name, one in self.queues.items() if (claim := self._claim(one, resource, 0))}
            self._usual[resource] = claims, split(total, guaranteed, claims)
        claims, shares = self._usual[resource]
        own = self._claim(queue, resource, 0 if demand.pods_exist else demand.requests[resource])
        if own and own != claims.get(queue.name):
            shares = split(total, guaranteed, claims | {queue.name: own})
        return shares[queue.name]

    def _claim(self, queue: Queue, resource: str, more: float) -> Claim | None:
        spec = self.specs[queue.name]
        waiting = self.waiting.get(queue.name, {}).get(resource, 0) + more
        request = queue.allocated.get(resource, 0) - self._below[queue.name][resource] + waiting
        most = min(request, queue.capability.get(resource, request))
        return Claim(spec.weight, amount(spec.guarantee, resource), most) if request > NEGLIGIBLE else None
