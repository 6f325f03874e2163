"""Volcano's scheduler: admits PodGroups to their queue, then binds each gang whole or not at all.

It reads no configuration, and neither preempts nor shares by weight.
"""

from collections import Counter, defaultdict

from clusters.kube.resources import DEPLOYMENT, POD, POD_GROUP, QUEUE, Manifest
from portal.sandbox.controllers import placement
from portal.sandbox.controllers.placement import Amounts, Room, amounts, holds_resources, requests, total_requests
from portal.sandbox.controllers.pods import count_phases, is_bound, is_finished
from portal.sandbox.controllers.view import View, is_deleted, labels, name, namespace, status, with_condition
from portal.sandbox.controllers.volcano.groups import SCHEDULER_NAME, members, queue_of
from portal.sandbox.controllers.volcano.queues import parent_of

OVERCOMMIT_FACTOR = 1.2


def schedule(view: View) -> None:
    deployments = (item for item in view.all(DEPLOYMENT) if labels(item).get("app") == "volcano-scheduler")
    if any(deployment["spec"]["replicas"] for deployment in deployments):
        Session(view).run()


class Session:
    def __init__(self, view: View) -> None:
        self.view = view
        self.queues = {name(queue): queue for queue in view.all(QUEUE)}
        # A group whose queue is missing is passed over without a word.
        self.groups = [item for item in view.all(POD_GROUP) if queue_of(item) in self.queues and not is_deleted(item)]
        self.members = members(view)
        self.room = Room(view)
        self.allocated: dict[str, Amounts] = defaultdict(Counter)
        self.admitted: dict[str, Amounts] = defaultdict(Counter)
        for group in self.groups:
            held = total_requests(filter(holds_resources, self._pods(group)))
            self.allocated[queue_of(group)] += held
            if status(group).get("phase") == "Inqueue":
                self.admitted[queue_of(group)] += _minimum(group) - held

    def run(self) -> None:
        self.view.each(sorted(self.groups, key=self._rank), lambda _, group: self._schedule(group))
        self.view.each(self.queues.values(), lambda _, queue: self._publish(queue))

    def _pods(self, group: Manifest) -> list[Manifest]:
        return self.members[namespace(group), name(group)]

    def _rank(self, group: Manifest) -> tuple[int, int, str]:
        queue_priority = self.queues[queue_of(group)].get("spec", {}).get("priority", 0)
        priority = max((pod["spec"].get("priority", 0) for pod in self._pods(group)), default=0)
        return -queue_priority, -priority, group["metadata"]["creationTimestamp"]

    def _schedule(self, group: Manifest) -> None:
        pods = [pod for pod in self._pods(group) if not is_deleted(pod)]
        min_member = group["spec"].get("minMember", 0)
        phase = status(group).get("phase") or "Pending"
        is_open = status(self.queues[queue_of(group)]).get("state") == "Open"
        if phase == "Pending" and is_open and self._admit(group):
            phase = "Inqueue"
        cause = self._allocate(group, pods, min_member) if phase != "Pending" and is_open else ""
        counts, conditions = count_phases(pods), status(group).get("conditions", [])
        if (placed := sum(map(is_bound, pods))) >= max(min_member, 1):
            phase = "Completed" if all(map(is_finished, pods)) else "Running"
            conditions = with_condition(conditions, "Scheduled", True, reason="tasks in gang are ready to be scheduled")
        else:
            if phase != "Pending":
                phase = "Unknown" if counts["Running"] else "Inqueue"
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

    def _admit(self, group: Manifest) -> bool:
        queue, needed = queue_of(group), _minimum(group)
        promised = sum(self.admitted.values(), needed)
        free: Amounts = sum(self.room.free.values(), Counter())
        if short := self._over_capability(queue, needed, self.admitted[queue]):
            refusal = "queue resource quota insufficient: " + ", ".join(f"insufficient {item}" for item in short)
        elif any(promised[item] > free[item] + self.room.capacity[item] * (OVERCOMMIT_FACTOR - 1) for item in needed):
            refusal = "resource in cluster is overused"
        else:
            self.admitted[queue] += needed
            return True
        self.view.event(group, "Normal", "Unschedulable", refusal, source=SCHEDULER_NAME)
        return False

    def _over_capability(self, queue: str, needed: Amounts, promised: Amounts) -> list[str]:
        capability = amounts(self.queues[queue].get("spec", {}).get("capability"))
        total = self.allocated[queue] + promised + needed
        return sorted(item for item in needed if item in capability and total[item] > capability[item])

    def _allocate(self, group: Manifest, pods: list[Manifest], min_member: int) -> str:
        """Bind what fits if that completes the gang. Returns the nodes' objection, if they had one."""
        queue, cause = queue_of(group), ""
        placed: list[tuple[Manifest, str]] = []
        taken: Amounts = Counter()
        for pod in (pod for pod in pods if placement.waits_for(SCHEDULER_NAME, pod)):
            if self._over_capability(queue, requests(pod), taken):
                self._explain(pod, "Unschedulable", "pod group is not ready")
            elif node := self.room.take(pod):
                placed.append((pod, node))
                taken += requests(pod)
            else:
                objections = f"0/{len(self.room.nodes)} nodes are unavailable: {self.room.objections(pod)}."
                self._explain(pod, "Unschedulable", objections)
                cause = cause or f"{name(pod)}: {objections}"
        if sum(map(is_bound, pods)) + len(placed) < min_member:
            for pod, node in placed:
                self.room.give_back(pod, node)
            for pod, node in placed:
                fits = f"Pod {namespace(pod)}/{name(pod)} can possibly be assigned to {node}"
                self._explain(pod, "Schedulable", f"{fits}, once minAvailable is satisfied")
            return cause
        self.allocated[queue] += taken
        self.admitted[queue] -= taken
        for pod, node in placed:
            self.view.bind(pod, node)
        return cause

    def _explain(self, pod: Manifest, reason: str, message: str) -> None:
        known = status(pod).get("conditions", [])
        conditions = with_condition(known, "PodScheduled", False, reason=reason, message=message)
        self.view.each([pod], lambda view, pod: view.set_status(POD, pod, {"conditions": conditions}))

    def _publish(self, queue: Manifest) -> None:
        total = Counter({"cpu": 0, "memory": 0})
        for other in self.queues:
            if name(queue) in self._lineage(other):
                total.update(self.allocated[other])
        self.view.set_status(QUEUE, queue, {"allocated": placement.quantities(total)})

    def _lineage(self, queue: str) -> list[str]:
        """The queue and its ancestors. No webhook keeps the chain whole or free of loops."""
        chain: list[str] = []
        while queue in self.queues and queue not in chain:
            chain.append(queue)
            queue = parent_of(self.queues[queue])
        return chain


def _minimum(group: Manifest) -> Amounts:
    return +amounts(group.get("spec", {}).get("minResources"))


def _unschedulable(pods: int, placed: int, min_member: int, cause: str) -> str:
    waiting = f"{pods - placed} Pending, " if pods > placed else ""
    missing = min_member - placed if pods else 0
    message = (
        f"{missing}/{pods} tasks in gang unschedulable: pod group is not ready, {waiting}{min_member} minAvailable"
    )
    return f"{message}. Origin reason is {cause}" if cause else message
