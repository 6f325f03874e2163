"""Volcano's scheduler. The scheduler model decides each cycle, and this writes what Volcano would write."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cached_property, lru_cache, partial

from clusters.kube.resources import CONFIG_MAP, DEPLOYMENT, NODE, POD, POD_GROUP, PRIORITY_CLASS, QUEUE, Manifest
from clusters.objects import Objects
from clusters.scheduler.config import Config
from clusters.scheduler.model import predict_one_cycle
from clusters.scheduler.reading import read_state
from clusters.scheduler.waiting import Reason, Wait
from clusters.volcano.scheduler_config import read_config
from clusters.volcano.schedulers import STOCK_NAMESPACE, Scheduler, read_scheduler
from portal.sandbox.controllers import placement
from portal.sandbox.controllers.placement import Amounts, Room, holds_resources, total_requests, waits_for
from portal.sandbox.controllers.pods import count_phases, is_active, is_bound, is_finished
from portal.sandbox.controllers.view import View, is_deleted, labels, name, namespace, status, uid, with_condition
from portal.sandbox.controllers.volcano.groups import SCHEDULER_NAME, members, queue_of
from portal.sandbox.controllers.volcano.queues import parent_of

ON_NODES = (Reason.NO_MATCHING_NODE, Reason.NEVER_FITS, Reason.NO_ROOM)
NOT_READY = "pod group is not ready"


def schedule(view: View) -> None:
    deployments = (item for item in view.all(DEPLOYMENT) if labels(item).get("app") == "volcano-scheduler")
    if running := [deployment for deployment in deployments if deployment["spec"]["replicas"]]:
        scheduler = read_scheduler(min(running, key=lambda item: namespace(item) != STOCK_NAMESPACE))
        place = scheduler.namespace, scheduler.config_map
        data = next((item.get("data") for item in view.all(CONFIG_MAP) if (namespace(item), name(item)) == place), None)
        Cycle(view, _config(scheduler, (data or {}).get(scheduler.config_key))).run()


@lru_cache(maxsize=1)
def _config(scheduler: Scheduler, text: str | None) -> Config:
    """The stock configuration stands in for one that is missing or rejected."""
    config = Config.of(None if text is None else read_config(scheduler, text))
    return replace(config, is_up=True, names=(SCHEDULER_NAME,))


class Cycle:
    def __init__(self, view: View, config: Config) -> None:
        self.view, self.members = view, members(view)
        self.queues = {name(queue): queue for queue in view.all(QUEUE)}
        # A group whose queue is missing is passed over without a word.
        self.groups = [item for item in view.all(POD_GROUP) if queue_of(item) in self.queues and not is_deleted(item)]
        self.pods = {
            uid(pod): pod
            for pod in view.all(POD)
            if (is_active(pod) and is_bound(pod)) or waits_for(SCHEDULER_NAME, pod)
        }
        listed = {kind: view.all(kind) for kind in (NODE, QUEUE, PRIORITY_CLASS)}
        listed |= {POD: list(self.pods.values()), POD_GROUP: [self._as_it_stands(group) for group in self.groups]}
        self.prediction = predict_one_cycle(read_state(Objects(listed if self.groups else {})), config)

    def run(self) -> None:
        self.view.each(self.groups, lambda _, group: self._schedule(group))
        for eviction in self.prediction.evictions:
            self.view.each([self.pods[eviction.pod.uid]], partial(_evict, action=eviction.action))
        self.view.each(self.queues.values(), lambda _, queue: self._publish(queue))

    def _pods(self, group: Manifest) -> list[Manifest]:
        return self.members[namespace(group), name(group)]

    def _as_it_stands(self, group: Manifest) -> Manifest:
        """Its status may be a round behind its pods."""
        pods = self._pods(group)
        phase = status(group).get("phase")
        phase = "Running" if phase == "Completed" else phase
        return group | {"status": {"phase": phase, "succeeded": count_phases(pods)["Succeeded"]}}

    def _schedule(self, group: Manifest) -> None:
        for member, node in self.prediction.placements.get(uid(group), ()):
            self.view.bind(self.pods[member.uid], node)
        pods = [pod for pod in self._pods(group) if not is_deleted(pod)]
        min_member, phase = group["spec"].get("minMember", 0), self.prediction.phases[uid(group)]
        wait = self.prediction.waiting.get(uid(group))
        cause = self._explain_pods(pods, wait) if wait and wait.is_admitted else ""
        if wait and not wait.is_admitted and (refusal := _refusal(wait)):
            self.view.event(group, "Normal", "Unschedulable", refusal, source=SCHEDULER_NAME)
        counts, conditions = count_phases(pods), status(group).get("conditions", [])
        if (placed := sum(map(is_bound, pods))) >= max(min_member, 1):
            phase = "Completed" if all(map(is_finished, pods)) else "Running"
            conditions = with_condition(conditions, "Scheduled", True, reason="tasks in gang are ready to be scheduled")
        else:
            message = _unschedulable(len(pods), placed, min_member, cause)
            if pods:
                fields = {"reason": "NotEnoughResources", "message": message}
                conditions = with_condition(conditions, "Unschedulable", True, **fields)
            if pods or phase == "Pending":
                self.view.event(group, "Warning", "Unschedulable", message, source=SCHEDULER_NAME)
        tally = {key.lower(): counts[key] or None for key in ("Running", "Succeeded", "Failed")}
        # A PodGroup has no status subresource.
        self.view.set_status(
            POD_GROUP, group, {"phase": phase, "conditions": conditions or None, **tally}, subresource=""
        )

    @cached_property
    def _room(self) -> Room:
        return Room(self.view)

    def _explain_pods(self, pods: list[Manifest], wait: Wait) -> str:
        """Write each waiting pod's condition. Returns the nodes' objection, if they have one."""
        lacks_nodes, cause = any(obstacle.reason in ON_NODES for obstacle in wait.obstacles), ""
        fitting: list[tuple[Manifest, str]] = []
        for pod in (pod for pod in pods if waits_for(SCHEDULER_NAME, pod)):
            if not lacks_nodes:
                self._explain(pod, "Unschedulable", NOT_READY)
            elif node := self._room.take(pod):
                fitting.append((pod, node))
            else:
                objections = f"0/{len(self._room.nodes)} nodes are unavailable: {self._room.objections(pod)}."
                self._explain(pod, "Unschedulable", objections)
                cause = cause or f"{name(pod)}: {objections}"
        for pod, node in fitting:
            self._room.give_back(pod, node)
            fits = f"Pod {namespace(pod)}/{name(pod)} can possibly be assigned to {node}"
            self._explain(pod, "Schedulable", f"{fits}, once minAvailable is satisfied")
        return cause

    def _explain(self, pod: Manifest, reason: str, message: str) -> None:
        known = status(pod).get("conditions", [])
        conditions = with_condition(known, "PodScheduled", False, reason=reason, message=message)
        self.view.each([pod], lambda view, pod: view.set_status(POD, pod, {"conditions": conditions}))

    @cached_property
    def _allocated(self) -> dict[str, Amounts]:
        allocated: dict[str, Amounts] = defaultdict(Counter)
        for group in self.groups:
            allocated[queue_of(group)] += total_requests(filter(holds_resources, self._pods(group)))
        return allocated

    def _publish(self, queue: Manifest) -> None:
        total = Counter({"cpu": 0, "memory": 0})
        for other in self.queues:
            if name(queue) in self._lineage(other):
                total.update(self._allocated[other])
        self.view.set_status(QUEUE, queue, {"allocated": placement.quantities(total)})

    def _lineage(self, queue: str) -> list[str]:
        """The queue and its ancestors. No webhook keeps the chain whole or free of loops."""
        chain: list[str] = []
        while queue in self.queues and queue not in chain:
            chain.append(queue)
            queue = parent_of(self.queues[queue])
        return chain


def _evict(view: View, pod: Manifest, action: str) -> None:
    view.event(pod, "Warning", "Evict", f"Pod is evicted, because of {action}", source=SCHEDULER_NAME)
    view.delete(POD, pod)


def _refusal(wait: Wait) -> str:
    """What the plugin that did not admit it says. The overcommit plugin names no queue, and comes first."""
    limits = [
        one for one in wait.obstacles if one.reason in (Reason.QUEUE_CAP, Reason.GUARANTEES, Reason.OVERCOMMITTED)
    ]
    if any(not one.name for one in limits):
        return "resource in cluster is overused"
    return f"queue resource quota insufficient: insufficient {limits[0].resource}" if limits else ""


def _unschedulable(pods: int, placed: int, min_member: int, cause: str) -> str:
    waiting = f"{pods - placed} Pending, " if pods > placed else ""
    missing = min_member - placed if pods else 0
    message = f"{missing}/{pods} tasks in gang unschedulable: {NOT_READY}, {waiting}{min_member} minAvailable"
    return f"{message}. Origin reason is {cause}" if cause else message
