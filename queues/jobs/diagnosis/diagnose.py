"""Gathers the causes that hold for a waiting job, and what stands in its way."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from clusters.kube.manifests import field_at, key_of
from clusters.kube.resources import POD, POD_GROUP, QUEUE, Manifest
from clusters.objects import ODD_OBJECT, group_key, queue_of
from clusters.placement.capacity import Capacity, Holding
from clusters.placement.demands import Demand
from clusters.placement.fit import Ask, add_to, plus, pod_requests
from clusters.placement.index import NodeIndex
from clusters.pods.requests import Requests, amounts
from clusters.volcano.schedulers import STOCK_NAME, LiveConfig, config_in_effect
from clusters.workloads.freed_room import make_room, started, without
from clusters.workloads.snapshot import Snapshot, Workload
from core.wording import counted
from queues.jobs.diagnosis.causes import Cause, Code
from queues.jobs.diagnosis.limits import cap_cause, overcommit_cause, queue_cause, quota_cause, with_enforced_cap
from queues.jobs.diagnosis.messages import OVERUSED
from queues.jobs.diagnosis.nodes import node_cause, suitable_nodes
from queues.jobs.diagnosis.over_share import Sharing
from queues.jobs.diagnosis.scheduler import scheduler_causes
from queues.jobs.diagnosis.unchecked import UncheckedRules, unchecked_setting
from queues.jobs.listing import job_uid, phase_of, text
from queues.shares import SHARING_PLUGINS
from queues.spec import Spec

ORDER = list(Code)
SHORTAGES = {Code.QUEUE_CAP, Code.NAMESPACE_QUOTA, Code.GANG_DOES_NOT_FIT, Code.QUEUE_SHARE}
# With any other cause, stopping idle work would not help.
PASSING = {*SHORTAGES, Code.HIGHER_PRIORITY, Code.CONFIG_REJECTED}
MOST_NAMED = 50
# Finding the fewest idle workloads that would do is slow on a large cluster, so each pass tries only so many nodes
# and workloads. Jobs beyond that are told what is in their way, but not whether stopping it is enough.
SEARCH_BUDGET = 5_000


@dataclass(frozen=True)
class Diagnosis:
    # The main one first.
    causes: list[Cause]
    # UIDs of idle workloads that hold what it needs, and whether stopping them all would make room for it.
    idle: list[str] = field(default_factory=list)
    idle_is_enough: bool = False
    # UIDs of the waiting jobs that go first.
    ahead: list[str] = field(default_factory=list)


class Diagnoser:
    """Works out once what all of a snapshot's waiting jobs have in common. `configs` is None if they are unknown."""

    def __init__(self, snapshot: Snapshot, idle_uids: Collection[str], configs: Sequence[LiveConfig] | None) -> None:
        self.capacity, self.unread, self.configs = snapshot.capacity, snapshot.unread, configs
        self.demands = {demand.uid: demand for demand in self.capacity.demands if demand.queue}
        idle = (workload for workload in snapshot.workloads if workload.uid in idle_uids)
        self.idle = sorted(idle, key=lambda workload: (bool(workload.spared_because), -workload.gpus.total))

        self.unplaced: dict[tuple[str, str], Requests] = defaultdict(dict)
        for pod in snapshot.objects[POD]:
            if not pod["spec"].get("nodeName"):
                self.unplaced[group_key(pod)] = plus(self.unplaced[group_key(pod)], pod_requests(pod["spec"]))
        waiting: dict[str, Requests] = defaultdict(dict)
        for group in snapshot.objects[POD_GROUP]:
            waiting[queue_of(group)] = plus(waiting[queue_of(group)], self.unplaced[key_of(group)])
        self.promised: dict[str, Requests] = defaultdict(dict)
        admitted = {job_uid(group) for group in snapshot.objects[POD_GROUP] if phase_of(group) == "Inqueue"}
        self.admitted = [demand for demand in self.demands.values() if demand.uid in admitted]
        for demand in self.admitted:
            self.promised[demand.queue] = plus(self.promised[demand.queue], demand.requests)
        self.waiting = waiting
        self.total: Requests = {}
        # Older versions share out only the nodes that are ready.
        self.available: Requests = {}
        for node in self.capacity.nodes:
            add_to(self.total, node.allocatable)
            add_to(self.available, node.allocatable if node.available else {})
        self.specs = {queue["metadata"]["name"]: Spec.of(queue) for queue in snapshot.objects[QUEUE]}
        # By the scheduler's plugins, which decide whose caps hold.
        self.sharings: dict[frozenset[str] | None, Sharing] = {}
        self.nodes = NodeIndex(self.capacity.nodes)
        self.top_rank = max((self._rank(demand.queue) for demand in self.demands.values()), default=0)
        self.top_priority = {
            one.queue: one.priority for one in sorted(self.demands.values(), key=lambda one: one.priority)
        }
        # Places among the idle workloads, by where they hold something.
        self.idle_in: dict[tuple[str, str], set[int]] = defaultdict(set)
        for place, workload in enumerate(self.idle):
            for held in filter(None, (self.capacity.holdings.get(pod.uid) for pod in workload.pods)):
                for where in (("node", held.node), ("queue", held.queue), ("namespace", held.namespace)):
                    self.idle_in[where].add(place)

        # A sweep is many jobs that ask for the same.
        self.shapes = {uid: repr(demand.asks) for uid, demand in self.demands.items()}
        self.suitable: dict[str, frozenset[str]] = defaultdict(frozenset)
        for shape, asks in {self.shapes[uid]: demand.asks for uid, demand in self.demands.items()}.items():
            with suppress(*ODD_OBJECT):
                self.suitable[shape] = suitable_nodes(asks, self.nodes.selected(asks))
        self.on_nodes: dict[str, Cause | None] = {}
        self.budget = SEARCH_BUDGET
        self.rules = UncheckedRules(snapshot.objects)
        self.known: dict[tuple[object, ...], Diagnosis] = {}

    def diagnose(self, job: Manifest, group: Manifest | None, messages: Collection[str] = ()) -> Diagnosis:
        """`group` is the job itself, or the Volcano Job's PodGroup, and `messages` are what Volcano says about it."""
        if POD_GROUP in self.unread:
            return Diagnosis([unknown("The cluster's PodGroups could not be read.")])
        demand = self.demands.get(job["metadata"]["uid"])
        if demand is None and group and phase_of(group) == "Running":
            summary = "Its pods have their nodes, and are starting."
            remedy = "If this lasts, look at their events for an image or a volume that cannot be had."
            return Diagnosis([Cause(Code.STARTING, summary, remedy)])
        if demand is None:
            name = text(field_at(job, ("spec", "schedulerName"))) or STOCK_NAME
            return Diagnosis(_ordered(self._obstacles(name, queue_of(job))) or [unknown("No pod of it needs a node.")])
        is_admitted = bool(group) and phase_of(group or {}) not in ("", "Pending")
        made = self.unplaced[key_of(group)] if group and not demand.pods_exist else {}
        like = replace(demand, uid="", name="", asks=(), workload_uid="", created_at="")
        key = (like, self.shapes[demand.uid], is_admitted, repr(made), self.unchecked(demand))
        if key not in self.known:
            self.known[key] = self._of_demand(demand, is_admitted, made)
        if OVERUSED in messages and self.known[key].causes[0].cause == Code.UNKNOWN:
            return Diagnosis([overcommit_cause(self.admitted)], ahead=[one.uid for one in self.admitted[:MOST_NAMED]])
        return self.known[key]

    def unchecked(self, demand: Demand, *, is_near_its_volumes: bool = False) -> str:
        """A rule that may hold it up, and that is not worked out here."""
        rule = self.rules.of(demand, is_near_its_volumes=is_near_its_volumes)
        return rule or (unchecked_setting(self._config(demand.scheduler)) if demand.queue else "")

    def would_serve(self, demand: Demand, capacity: Capacity, served: Collection[str] = ()) -> bool:
        """Whether Volcano would let it start in a state in which its pods fit. `served` are the jobs started there."""
        if not demand.queue:
            return True
        config, queue = self._config(demand.scheduler), capacity.queues.get(demand.queue)
        if config is None or queue is None or self._obstacles(demand.scheduler, demand.queue):
            return False
        if "capacity" in config.hierarchical and any(one.parent == queue.name for one in capacity.queues.values()):
            return False
        queues = {name: with_enforced_cap(one, config.plugins, is_own=False) for name, one in capacity.queues.items()}
        own = with_enforced_cap(queue, config.plugins, is_own=True)
        sharing = Sharing(self.specs, self.waiting, self.available, queues)
        if sharing.cause(demand, own, config.plugins, fits=True):
            return False
        group = self.rules.groups.get(demand.uid, {})
        if phase_of(group) not in ("", "Pending"):
            return True
        # To admit it, Volcano adds its minResources to what runs, and to what it has promised to admitted jobs.
        least = amounts(field_at(group, ("spec", "minResources")))
        needs = {name: max(least.get(name, 0), demand.requests.get(name, 0)) for name in self.total}
        asking = replace(demand, asks=(Ask({name: amount for name, amount in needs.items() if amount}),))
        promised = [Holding(one.requests, "", "", one.queue) for one in self.admitted if one.uid not in served]
        limited = capacity.taking(promised, quotas=False)
        own = replace(own, allocated=limited.queues[own.name].allocated)
        if cap_cause(asking, limited) or sharing.cause(asking, own, config.plugins, fits=True):
            return False
        # Whatever its factor, overcommit admits what is free and not promised.
        return "overcommit" not in config.plugins or all(
            amount + sum(one.requests.get(name, 0) for one in promised)
            <= sum(node.free.get(name, 0) for node in capacity.nodes if node.available)
            for name, amount in asking.requests.items()
        )

    def _of_demand(self, demand: Demand, is_admitted: bool, made: Requests) -> Diagnosis:
        config = self._config(demand.scheduler)
        plugins = config.plugins if config and not config.problem else None
        if plugins not in self.sharings:
            queues = {name: with_enforced_cap(one, plugins, is_own=False) for name, one in self.capacity.queues.items()}
            self.sharings[plugins] = Sharing(self.specs, self.waiting, self.total, queues)
        sharing, own = self.sharings[plugins], self.capacity.queues.get(demand.queue)
        with_own = {own.name: with_enforced_cap(own, plugins, is_own=True)} if own else {}
        capacity = replace(self.capacity, queues={**sharing.queues, **with_own})
        # The quota already counts those of its pods that got in before it was full.
        capacity = capacity.taking([Holding(made, "", demand.namespace)], -1)
        # To admit a job, Volcano also counts what it has promised to those admitted before.
        promised = [] if is_admitted else [Holding(self.promised[demand.queue], "", "", demand.queue)]
        limited = capacity.taking(promised)

        def share_cause(state: Capacity, *, fits: bool) -> Cause | None:
            shares = sharing if state is capacity else Sharing(self.specs, self.waiting, self.total, state.queues)
            return shares.cause(demand, state.queues.get(demand.queue), plugins or frozenset(), fits=fits)

        if (shape := self.shapes[demand.uid]) not in self.on_nodes:
            self.on_nodes[shape] = node_cause(demand.asks, self.nodes.selected(demand.asks), capacity.nodes)
        on_nodes = self.on_nodes[shape]
        shortages = [cap_cause(demand, limited), quota_cause(demand, limited), share_cause(capacity, fits=not on_nodes)]
        causes = [*self._obstacles(demand.scheduler, demand.queue), *filter(None, [on_nodes, *shortages])]
        codes = {cause.cause for cause in causes}
        if not codes <= PASSING:
            return Diagnosis(_ordered(causes))

        ahead = self._ahead_of(demand, plugins)
        if not codes & SHORTAGES and _starts_after(ahead[:MOST_NAMED], demand, capacity):
            ahead = []
        if ahead:
            causes.append(self._priority_cause(demand, ahead))
        idle = [workload for workload in self._idle_near(demand) if self._holds_up(workload, demand, causes)]
        rule = self.unchecked(demand)
        enough = None if rule else self._fewest(idle, demand, limited)
        if enough and share_cause(without(enough, capacity), fits=True):
            enough = None
        doubt = f"The portal does not check {rule}." if rule else "By the portal's reckoning it could start."
        return Diagnosis(
            _ordered(causes) or [unknown(doubt)],
            [workload.uid for workload in enough or idle[:MOST_NAMED]],
            bool(enough),
            [other.uid for other in ahead[:MOST_NAMED]],
        )

    def _idle_near(self, demand: Demand) -> list[Workload]:
        nodes = (("node", name) for name in self.suitable[self.shapes[demand.uid]])
        near = (
            self.idle_in.get(where, ()) for where in (("queue", demand.queue), ("namespace", demand.namespace), *nodes)
        )
        return [self.idle[place] for place in sorted(set().union(*near))]

    def _fewest(self, idle: list[Workload], demand: Demand, capacity: Capacity) -> list[Workload] | None:
        if not idle or self.budget <= 0:
            return None
        self.budget -= len(capacity.nodes) + len(idle)
        return make_room(demand, capacity, idle, self.nodes)

    def _config(self, scheduler: str) -> LiveConfig | None:
        return config_in_effect(list(self.configs or ()), _volcano_name(scheduler))

    def _obstacles(self, scheduler: str, queue: str) -> list[Cause]:
        causes = [] if self.configs is None else scheduler_causes(_volcano_name(scheduler), self.configs)
        closed = None if QUEUE in self.unread else queue_cause(queue, self.capacity.queues.get(queue))
        config = self._config(scheduler)
        # Before 1.12 a queue that is not open only refuses new jobs, and still serves those that it has.
        serves_anyway = config and config.scheduler.version and config.scheduler.version < (1, 12, 0)
        if closed and (closed.cause == Code.QUEUE_MISSING or not serves_anyway):
            causes.append(closed)
        return causes

    def _ahead_of(self, demand: Demand, plugins: frozenset[str] | None) -> list[Demand]:
        """Waiting jobs that Volcano tries first, and that want the same nodes."""

        def goes_first(other: Demand) -> bool:
            if other.queue == demand.queue:
                return other.priority > demand.priority and (plugins is None or "priority" in plugins)
            queue = self.capacity.queues.get(other.queue)
            is_served = queue and queue.state == "Open" and (plugins is None or plugins & SHARING_PLUGINS)
            return bool(is_served) and self._rank(other.queue) > self._rank(demand.queue)

        if demand.priority >= self.top_priority[demand.queue] and self._rank(demand.queue) >= self.top_rank:
            return []
        nodes = self.suitable[self.shapes[demand.uid]]
        return [
            other
            for other in self.demands.values()
            if goes_first(other)
            and bool(other.gpus) == bool(demand.gpus)
            and not nodes.isdisjoint(self.suitable[self.shapes[other.uid]])
        ]

    def _rank(self, queue: str) -> int:
        return self.specs[queue].priority if queue in self.specs else 0

    def _priority_cause(self, demand: Demand, ahead: list[Demand]) -> Cause:
        gpus = sum(other.gpus for other in ahead)
        return Cause(
            Code.HIGHER_PRIORITY,
            f"It is behind {counted(len(ahead), 'waiting job')} of higher priority, or in a queue of higher priority, "
            f"asking for {counted(gpus, 'GPU')} on the same nodes.",
            "Wait for its turn, or submit it with a higher priority class if your workspace has one.",
            numbers={"jobs_ahead": len(ahead), "gpus_ahead": gpus, "priority": demand.priority},
        )

    def _holds_up(self, workload: Workload, demand: Demand, causes: list[Cause]) -> bool:
        def counts_against(cause: Cause, held: Holding) -> bool:
            match cause.cause:
                case Code.GANG_DOES_NOT_FIT:
                    return held.node in self.suitable[self.shapes[demand.uid]]
                case Code.QUEUE_CAP | Code.QUEUE_SHARE:
                    return held.queue == demand.queue
            return cause.cause == Code.NAMESPACE_QUOTA and held.namespace == demand.namespace

        holdings = filter(None, (self.capacity.holdings.get(pod.uid) for pod in workload.pods))
        return any(
            cause.resource in held.requests and counts_against(cause, held) for held in holdings for cause in causes
        )


def unknown(detail: str) -> Cause:
    remedy = "A new job may take a moment. If this lasts, show Volcano's message to a platform admin."
    return Cause(Code.UNKNOWN, f"The cause is unknown. {detail}", remedy)


def _starts_after(ahead: list[Demand], demand: Demand, capacity: Capacity) -> bool:
    """Volcano holds nothing back for a job that does not fit, so only those that can start take its place."""
    after = capacity
    for other in ahead:
        after = started(other, after) or after
    return after is capacity or started(demand, after) is not None


def _volcano_name(scheduler: str) -> str:
    """Volcano admits a PodGroup even when Kubernetes' own scheduler places its pods."""
    return STOCK_NAME if scheduler == "default-scheduler" else scheduler


def _ordered(causes: list[Cause]) -> list[Cause]:
    return sorted(causes, key=lambda cause: ORDER.index(cause.cause))
