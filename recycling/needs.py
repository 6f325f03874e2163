"""For strategies that stop idle work only when needed: which stops a waiting job would start on. Pure."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from actions.proposals.stops import WAITING_JOB, Decision
from clusters.kube.resources import POD_GROUP, QUEUE, RESOURCE_QUOTA
from clusters.objects import ODD_OBJECT
from clusters.placement.capacity import Capacity
from clusters.placement.demands import Demand
from clusters.placement.index import NodeIndex
from clusters.workloads.freed_room import make_room, started, without
from clusters.workloads.snapshot import Snapshot
from core.options.modes import Mode
from queues.jobs.diagnosis.diagnose import Diagnoser

# Each demand takes several placement attempts. Later ones get their turn as the earlier ones start.
MOST_DEMANDS = 100


def keep_needed(decisions: Sequence[Decision], snapshot: Snapshot) -> list[Decision]:
    conditional = [decision for decision in decisions if decision.stop_from and decision.policy.only_when_needed]
    if not conditional:
        return list(decisions)
    # What is about to be stopped anyway may be all that a job needs.
    certain = [d for d in decisions if d.stop_from and not d.policy.only_when_needed and _needs_nobody(d)]
    conditional.sort(key=lambda d: (not d.is_due, d.verdict.idle_since or snapshot.taken_at, d.workload.uid))
    is_known = snapshot.unread.keys().isdisjoint([POD_GROUP, QUEUE, RESOURCE_QUOTA])
    why = "No waiting job needs what it holds." if is_known else "What waits could not be read."
    changed = {decision.workload.uid: _unneeded(decision, why) for decision in conditional}
    if not (is_known and snapshot.capacity.demands):
        return [changed.get(decision.workload.uid, decision) for decision in decisions]

    diagnoser = Diagnoser(snapshot, (), snapshot.scheduler_configs)
    served: set[str] = set()
    capacity, index = snapshot.capacity, NodeIndex(snapshot.capacity.nodes)
    offered = [decision for decision in (*certain, *conditional) if not decision.workload.snoozed]
    for waiting in capacity.demands[:MOST_DEMANDS]:
        demand, unchecked = _as_checked(diagnoser, waiting, snapshot)
        for pool in ([decision for decision in offered if _needs_nobody(decision)], offered):
            stopped = make_room(demand, capacity, [decision.workload for decision in pool], index)
            if stopped is None:
                continue
            freed, uids = without(stopped, capacity), {workload.uid for workload in stopped}
            together = [decision for decision in offered if decision.workload.uid in uids]
            if doubt := _doubt(diagnoser, demand, unchecked, freed, served):
                changed |= {d.workload.uid: _unneeded(d, doubt) for d in together if d.policy.only_when_needed}
                continue
            capacity = started(demand, freed) or capacity
            served.add(demand.uid)
            offered = [decision for decision in offered if decision.workload.uid not in uids]
            changed |= {d.workload.uid: d for d in _needed(together, demand, snapshot.taken_at)}
            break
    return [changed.get(decision.workload.uid, decision) for decision in decisions]


def _is_automatic(decision: Decision) -> bool:
    return decision.policy.mode == Mode.AUTOMATIC and not decision.policy.must_ask(decision.workload)


def _needs_nobody(decision: Decision) -> bool:
    return _is_automatic(decision) and not (decision.policy.notice and decision.workload.notice_failed)


def _as_checked(diagnoser: Diagnoser, demand: Demand, snapshot: Snapshot) -> tuple[Demand, str]:
    """The demand, limited to the nodes that its volumes allow, and any rule of it that the portal does not check."""
    with suppress(*ODD_OBJECT):
        near = diagnoser.rules.near_its_volumes(demand, snapshot.bound_claims)
        return near or demand, diagnoser.unchecked(demand, is_near_its_volumes=near is not None)
    return demand, "a manifest that it cannot understand"


def _doubt(diagnoser: Diagnoser, demand: Demand, rule: str, freed: Capacity, served: set[str]) -> str:
    """Why a job that fits on what is freed might still not start."""
    with suppress(*ODD_OBJECT):
        if not rule and diagnoser.would_serve(demand, freed, served):
            return ""
    why = f"the portal does not check {rule}" if rule else "its scheduler or its queue's share may still keep it out"
    return f"A waiting job would fit on what it holds, but {why}."


def _unneeded(decision: Decision, why: str) -> Decision:
    if decision.workload.snoozed:
        why = "Its stop is snoozed."
    return replace(decision, reason=f"{decision.reason} {why}", stop_from=None, is_due=False)


def _needed(together: list[Decision], demand: Demand, now: datetime) -> Iterator[Decision]:
    """Stopping part of a group is useless, so each stop waits for the last, and needs approval if any does."""
    others = len(together) - 1
    along = f", together with {others} other workload{'s' if others > 1 else ''}" if others else ""
    if not all(map(_needs_nobody, together)):
        together = [
            replace(d, policy=replace(d.policy, mode=Mode.APPROVE))
            if d.policy.only_when_needed and _needs_nobody(d)
            else d
            for d in together
        ]
    # A workload that is alone waits for its own notice at the gate.
    notices = (
        d.workload.notice_ends_at or now + d.policy.notice
        for d in together
        if d.policy.notice and others and _is_automatic(d)
    )
    last_notice = max(notices, default=now)
    stop_from = max(last_notice, *(member.stop_from for member in together if member.stop_from))
    is_due = last_notice <= now and all(member.is_due for member in together)
    for decision in together:
        if decision.policy.only_when_needed:
            reason = f"{decision.reason} {WAITING_JOB} would start on what is freed{along}."
            needed_by = demand.namespace, demand.name
            yield replace(decision, reason=reason, stop_from=stop_from, is_due=is_due, needed_by=needed_by)
