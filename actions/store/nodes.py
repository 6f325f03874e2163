"""Turns a pass's changes of nodes into actions, and keeps each policy's notes."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone

from actions import gate
from actions.models import QUEUED, RESIZES, WAITING, Action, Kind, PolicyNotes, State
from actions.planning.nodes import NodePlan
from actions.proposals.nodes import Change, Note
from actions.proposals.schedules import AND, next_open
from actions.store.stops import LOSES, LOSES_MORE, approved_policies, overtaken, snoozes_in
from clusters.adapters.steps.storage import to_json
from clusters.connections.models import Cluster
from clusters.nodes.gpu_layout import picture_of
from clusters.nodes.groups import store_groups
from clusters.nodes.store import store_nodes
from clusters.workloads.snapshot import Snapshot
from core.db.bulk_write import Changes, insert
from core.options.modes import Mode

# After one of these fails, its policy's others need a person for this long.
SHARING = (Kind.REPARTITION, Kind.TIME_SLICE)
WARY_FOR = timedelta(hours=24)
WARY = "Another node of this policy could not be reconfigured within the last 24 hours, so this one needs approval."
NEVER_OPEN = "Its windows are never open at the same time."
NO_PROVIDER = "No provider that the portal can drive supplies these nodes, so it cannot add or remove machines."
MOST_NOTES = 200
MOST_PICTURES = 8


def mismatch(action: Action, change: Change) -> str:
    """Why an action, and any approval of it, no longer covers what is proposed now."""
    if (change.grant.uuid, change.grant.version) != (action.policy_uuid, action.policy_version):
        return "Its policy has changed."
    if (change.kind, to_json(change.procedure.steps)) != (action.kind, action.steps):
        return "The cluster has changed, so it would take other steps."
    if not set(change.losses) <= set(action.losses):
        return LOSES_MORE
    sentences = change.comparison.downtime.split(". ")
    if action.approved_at and any(sentence not in action.evidence["downtime"] for sentence in sentences):
        return "It would now cause downtime, which its approver was not shown."
    if action.approved_at and _rise(_evidence(change)) != _rise(action.evidence):
        return "Its cost is no longer what its approver was shown."
    return ""


def approval_needed(action: Action, change: Change, wary: set[UUID]) -> str:
    loses = LOSES if change.losses and not change.grant.local_data_is_scratch else ""
    return (
        change.needs_approval_because
        or loses
        or (WARY if action.kind in SHARING and action.policy_uuid in wary else "")
    )


def wary_policies(cluster: Cluster) -> set[UUID]:
    failed = cluster.actions.filter(kind__in=SHARING, state=State.FAILED, finished_at__gt=timezone.now() - WARY_FOR)
    return set(failed.values_list("policy_uuid", flat=True))


def described(change: Change) -> dict[str, Any]:
    """The fields of an action that may change while its steps do not."""
    return {
        "title": change.title,
        "reason": change.reason,
        "evidence": _evidence(change),
        "gpus": change.gpus,
        "losses": list(change.losses),
        "mode": change.grant.mode.value,
        "undo_steps": to_json(change.procedure.undo),
        "workload_uids": list(change.workload_uids),
        "is_owed_back": change.is_owed_back,
        "repays": list(change.repays),
    }


def store(cluster: Cluster, snapshot: Snapshot, plan: NodePlan) -> None:
    """Call with the cluster locked."""
    if plan.fleet is None:
        return
    store_groups(cluster, plan.fleet)
    store_nodes(cluster, plan.fleet)
    _store_actions(cluster, snapshot, plan)
    if not plan.errors:
        _store_notes(cluster, plan.notes)
    _forget_debts(cluster, snapshot)


def _store_actions(cluster: Cluster, snapshot: Snapshot, plan: NodePlan) -> None:
    now, approved, left_alone = timezone.now(), approved_policies(cluster), overtaken(cluster, snapshot, timezone.now())
    changes = {
        uid: change for uid in plan.changes.keys() - left_alone if (change := plan.change_for(uid, approved.get(uid)))
    }
    wary = wary_policies(cluster)
    # While pods are on the move, the snapshot says little about the next node to drain.
    recent = (
        cluster.actions.on_nodes()
        .exclude(kind__in=RESIZES)
        .filter(finished_at__gte=snapshot.taken_at, steps_begun__gt=0)
    )
    is_unsettled = cluster.actions.draining().exists() or recent.exists()

    edits = Changes()
    for action in cluster.actions.on_nodes().filter(state__in=WAITING):
        change = changes.get(action.target_uid)
        if is_unsettled and action.kind not in RESIZES:
            changes.pop(action.target_uid, None)
        elif change is None:
            if not plan.errors:
                gate.withdraw(action, plan.why_not(action))
        elif why := mismatch(action, change):
            gate.withdraw(action, why)
        else:
            before = dict(vars(action))
            vars(action).update(described(changes.pop(action.target_uid)))
            _place(action, change, wary, now)
            edits.note(action, before)
    edits.save()

    snoozes = snoozes_in(cluster, now) if changes else {}
    opened = []
    for uid in filter(changes.__contains__, plan.changes):
        if changes[uid].kind in RESIZES or not is_unsettled:
            action = _opened(cluster, changes[uid], now)
            action.snoozed_until = snoozes.get(uid)
            _place(action, changes[uid], wary, now)
            opened.append(action)
    insert(opened)


def _opened(cluster: Cluster, change: Change, now: datetime) -> Action:
    target, grant = change.target, change.grant
    return Action(
        cluster=cluster,
        kind=change.kind.value,
        target_api_version=target.resource.api_version,
        target_kind=target.resource.kind,
        # Its namespace is left out, since that would give a workspace a say in it.
        target_name=target.name,
        target_uid=target.uid,
        node_group=change.group,
        policy_type=grant.type,
        policy_uuid=grant.uuid,
        policy_name=grant.name,
        policy_version=grant.version,
        window=AND.join(dict.fromkeys(filter(None, change.windows))),
        steps=to_json(change.procedure.steps),
        irreversible_because=change.procedure.irreversible_because,
        idle_since=now,
        stop_from=now,
        **described(change),
    )


def _place(action: Action, change: Change, wary: set[UUID], now: datetime) -> None:
    """Put it in the state that its mode, and its approval, allow."""
    was_blocked = bool(action.blocked_by)
    action.blocked_by = change.blocked_by or ("" if next_open(action.window, now) else NEVER_OPEN)
    mode, doubt = change.grant.mode, approval_needed(action, change, wary)
    if action.blocked_by:
        action.state, action.detail = State.BLOCKED, action.blocked_by
    elif not action.steps:
        action.state, action.detail = State.RECOMMENDED, NO_PROVIDER
    elif not action.approved_at and (doubt or mode != Mode.AUTOMATIC):
        action.state, action.detail = State.RECOMMENDED if mode == Mode.RECOMMEND else State.PENDING, doubt
    elif was_blocked or action.state not in QUEUED:
        action.state, action.detail = State.SCHEDULED, ""


def _evidence(change: Change) -> dict[str, Any]:
    comparison, dollars = change.comparison, change.comparison.monthly_dollars
    return {
        "before": [picture_of(host) for host in comparison.before[:MOST_PICTURES]],
        "after": [picture_of(host) for host in comparison.after[:MOST_PICTURES]],
        "nodes": list(comparison.nodes) if comparison.nodes else None,
        "monthly_dollars": [None if cost is None else f"{cost:.2f}" for cost in dollars] if dollars else None,
        "moves": list(comparison.moves),
        "downtime": comparison.downtime,
    }


def _rise(evidence: dict[str, Any]) -> int:
    """By how many dollars a month it raises the bill."""
    before, after = evidence["monthly_dollars"] or (None, None)
    return 0 if before is None or after is None else max(0, round(float(after) - float(before)))


def _store_notes(cluster: Cluster, notes: list[Note]) -> None:
    by_policy: dict[UUID, list[dict[str, Any]]] = defaultdict(list)
    for note in sorted(dict.fromkeys(notes), key=lambda note: not note.is_limit):
        if len(own := by_policy[note.policy_uuid]) < MOST_NOTES:
            own.append(
                {"subject": note.subject, "text": note.text, "namespace": note.namespace, "is_limit": note.is_limit}
            )
    stored = dict(cluster.policy_notes.values_list("policy_uuid", "notes"))
    if outdated := [uuid for uuid, own in stored.items() if by_policy.get(uuid) != own]:
        cluster.policy_notes.filter(policy_uuid__in=outdated).delete()
    PolicyNotes.objects.bulk_create(
        PolicyNotes(cluster=cluster, policy_uuid=uuid, notes=own)
        for uuid, own in by_policy.items()
        if stored.get(uuid) != own
    )


def _forget_debts(cluster: Cluster, snapshot: Snapshot) -> None:
    """Nobody is owed a node once the workloads that left it have been deleted."""
    if snapshot.unread:
        return
    present = {workload.uid for workload in snapshot.workloads}
    owed = cluster.actions.filter(is_owed_back=True, in_effect=True)
    if lapsed := [pk for pk, uids in owed.values_list("pk", "workload_uids") if present.isdisjoint(uids)]:
        owed.filter(pk__in=lapsed).update(in_effect=False)
