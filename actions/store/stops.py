"""Turns a pass's proposals into actions: opens new ones, refreshes those that still hold, withdraws the rest."""

from collections.abc import Mapping
from datetime import datetime
from uuid import UUID

from django.db.models import Max, Q
from django.db.models.fields.json import KT
from django.utils import timezone

from actions import gate
from actions.models import QUEUED, WAITING, Action, State
from actions.planning.stops import Plan
from actions.proposals.stops import Decision
from actions.store import evidence
from clusters.adapters.steps.storage import to_json
from clusters.connections.models import Cluster
from clusters.metrics.history import Usage
from clusters.workloads import models
from clusters.workloads.assemble import GROUP_UNREAD, SCALERS_UNREAD
from clusters.workloads.snapshot import Snapshot, Workload
from core.db.bulk_write import Changes, batches, insert
from core.options.modes import Mode

LOSES = "It would lose something, so it needs approval."
LOSES_MORE = "It would lose more than it said when it was proposed."


def mismatch(action: Action, decision: Decision) -> str:
    """Why an action, and any approval of it, no longer covers what is proposed now."""
    policy, stop = decision.policy, decision.workload.stop
    if (policy.uuid, policy.version) != (action.policy_uuid, action.policy_version):
        return "Its policy has changed."
    if to_json(stop.steps) != action.steps or stop.irreversible_because != action.irreversible_because:
        return "The workload has changed, so stopping it would take other steps."
    return "" if set(stop.loss.parts) <= set(action.losses) else LOSES_MORE


def doubts(action: Action, workload: Workload | None, snapshot: Snapshot, plan: Plan) -> list[str]:
    """The outages that may be why its stop is no longer proposed. They must cost neither an approval nor a notice."""
    kind = action.target_api_version, action.target_kind
    found = [why for resource, why in snapshot.unread.items() if (resource.api_version, resource.kind) == kind]
    if workload is None:
        return found
    if workload.spared_because in (GROUP_UNREAD, SCALERS_UNREAD):
        found.append(workload.spared_because)
    if snapshot.usage.error:
        found.append(snapshot.usage.error)
    was_planned = any(decision.policy.uuid == action.policy_uuid for decision in plan.decisions.get(workload.uid, ()))
    return found if was_planned else [*found, *plan.errors]


class Waiting:
    """The stops that waited when a pass began to plan. `store` reads them again, with the cluster locked."""

    def __init__(self, cluster: Cluster) -> None:
        compared = ("cluster", "target_uid", "policy_uuid", "policy_version", "steps", "irreversible_because")
        stops = cluster.actions.stops().filter(state__in=WAITING).only(*compared, "losses")
        self._stops = {action.target_uid: action for action in stops}
        self._approved = approved_policies(cluster)

    def needing_new_actions(self, plan: Plan) -> list[Decision]:
        proposals = _proposals(plan, self._approved).values()
        return [new for new in proposals if (old := self._stops.get(new.workload.uid)) is None or mismatch(old, new)]


def store(
    cluster: Cluster, snapshot: Snapshot, plan: Plan, rows: Mapping[str, models.Workload], history: Usage
) -> None:
    """Call with the cluster locked. `history` reaches further back, for the proposals that are new."""
    now = timezone.now()
    proposals = _proposals(plan, approved_policies(cluster))
    for uid in overtaken(cluster, snapshot, now):
        proposals.pop(uid, None)
    acting = {uid for uid, proposal in proposals.items() if proposal.policy.mode != Mode.RECOMMEND}
    gate.check_alarm(cluster, snapshot, acting, now)

    changes, workloads = Changes(), {workload.uid: workload for workload in snapshot.workloads}
    waiting, outdated = cluster.actions.stops().filter(state__in=WAITING), {}
    # A chart is most of its row, and is read only when it is due to be drawn again.
    for action in waiting.defer("evidence").annotate(checked_at=KT("evidence__checked_at")):
        proposal = proposals.get(action.target_uid)
        if proposal is None:
            workload = workloads.get(action.target_uid)
            if not doubts(action, workload, snapshot, plan):
                gate.withdraw(action, plan.why_not(workload))
        elif why := mismatch(action, proposal):
            gate.withdraw(action, why)
        else:
            before = dict(vars(action))
            _refresh(action, proposals.pop(action.target_uid), now)
            changes.note(action, before)
            if action.reason != proposal.reason or not evidence.is_recent(action.checked_at, now):
                outdated[action.pk] = proposal
    for batch in batches(list(outdated)):
        for stale in Action.objects.filter(pk__in=batch).order_by().only("reason", "evidence"):
            gathered = evidence.gather(outdated[stale.pk], snapshot.usage, stale.evidence)
            changes.set(stale, {"reason": outdated[stale.pk].reason, "evidence": gathered})

    snoozes, opened = snoozes_in(cluster, now), []
    for uid, proposal in proposals.items():
        usage = history if any(map(history.of, proposal.workload.pods)) else snapshot.usage
        new = _opened(cluster, proposal, rows[uid], usage)
        new.snoozed_until = snoozes.get(uid)
        _place(new, proposal, now)
        opened.append(new)
        if idle_since := rows[uid].idle_since:
            changes.set(rows[uid], {"idle_since": min(idle_since, new.idle_since)})
    changes.save()
    insert(opened)


def overtaken(cluster: Cluster, snapshot: Snapshot, now: datetime) -> set[str]:
    """The targets that are to be left alone, or to which something has happened since the snapshot."""
    since = Q(ended_at__gte=snapshot.taken_at) | Q(finished_at__gte=snapshot.taken_at)
    actions = cluster.actions.filter(since | Q(state=State.RUNNING) | Q(quiet_until__gt=now))
    return set(actions.values_list("target_uid", flat=True))


def snoozes_in(cluster: Cluster, now: datetime) -> dict[str, datetime]:
    """A snooze is a promise about the target, and outlasts the action that it was made on."""
    snoozed = cluster.actions.filter(snoozed_until__gt=now).order_by().values_list("target_uid")
    return dict(snoozed.annotate(Max("snoozed_until")))


def approved_policies(cluster: Cluster) -> dict[str, UUID]:
    """By target. An approval is not lost to another policy that wants the same."""
    approved = cluster.actions.filter(state__in=WAITING).exclude(approved_at=None)
    return dict(approved.values_list("target_uid", "policy_uuid"))


def _proposals(plan: Plan, approved: Mapping[str, UUID]) -> dict[str, Decision]:
    return {uid: proposal for uid in plan.decisions if (proposal := plan.proposal_for(uid, approved.get(uid)))}


def _opened(cluster: Cluster, proposal: Decision, row: models.Workload, usage: Usage) -> Action:
    workload, policy = proposal.workload, proposal.policy
    return Action(
        cluster=cluster,
        workload=row,
        target_api_version=workload.ref.resource.api_version,
        target_kind=workload.ref.resource.kind,
        namespace=workload.ref.namespace,
        target_name=workload.ref.name,
        target_uid=workload.uid,
        gpus=workload.gpus.total,
        gpu_fraction=workload.gpus.fraction,
        policy_type=policy.type,
        policy_uuid=policy.uuid,
        policy_name=policy.name,
        policy_version=policy.version,
        mode=policy.mode,
        window=policy.window,
        wake_schedule="" if workload.stop.irreversible_because else policy.wake,
        reason=proposal.reason,
        needed_in=proposal.needed_by[0],
        needed_by=proposal.needed_by[1],
        evidence=evidence.gather(proposal, usage, {}),
        idle_since=min(evidence.idle_since(proposal, usage), row.idle_since or usage.taken_at),
        steps=to_json(workload.stop.steps),
        irreversible_because=workload.stop.irreversible_because,
        losses=list(workload.stop.loss.parts),
        stop_from=proposal.stop_from or usage.taken_at,
    )


def _refresh(action: Action, proposal: Decision, now: datetime) -> None:
    action.needed_in, action.needed_by = proposal.needed_by
    action.losses = list(proposal.workload.stop.loss.parts)
    action.gpus, action.mode = proposal.workload.gpus.total, proposal.policy.mode
    action.gpu_fraction = proposal.workload.gpus.fraction
    if proposal.stop_from and (not proposal.is_due or action.stop_from > now):
        action.stop_from = proposal.stop_from
    if action.approved_at is None:
        _place(action, proposal, now)


def _place(action: Action, proposal: Decision, now: datetime) -> None:
    """Put an unapproved action in the state that its mode allows."""
    policy = proposal.policy
    if policy.mode != Mode.AUTOMATIC:
        action.state = State.PENDING if policy.mode == Mode.APPROVE else State.RECOMMENDED
        action.notice_until = None
    elif action.irreversible_because:
        action.state, action.detail = State.PENDING, "It cannot be undone, so it is never automatic."
    elif policy.must_ask(proposal.workload):
        action.state, action.detail, action.notice_until = State.PENDING, LOSES, None
    elif action.cluster.alarm_raised_at:
        action.state, action.detail, action.notice_until = State.PENDING, gate.ALARM, None
    # One whose notice failed stays pending until its owners are told.
    elif action.state not in QUEUED and not action.owes_notice:
        action.state, action.detail = State.SCHEDULED, ""
        action.notice, action.notice_error = policy.notice, ""
        action.notice_started = action.notice_delivered = False
        # Owners get the whole notice, however long the workload has been idle already.
        action.notice_until = now + policy.notice if policy.notice else None
