"""Notices when someone else resumes a stopped workload, and keeps policies from flapping."""

from dataclasses import replace
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Max, Q
from django.utils import timezone

from actions import gate, records
from actions.models import OPEN, Action, State
from actions.notices import post_event
from actions.runner.effects import Effects
from clusters.connections.models import Cluster
from clusters.workloads.snapshot import Snapshot, Status
from clusters.workloads.store import KEPT_AFTER_END
from core.accounts.actor import Actor
from core.errors import Unreachable

QUICKLY = timedelta(minutes=10)
LEFT_ALONE_FOR = timedelta(hours=24)
PUT_BACK = (
    "Something keeps putting it back, such as Argo CD's self-heal or an autoscaler, so it is left alone until {until}. "
    "For Argo CD, add the stopped field to ignoreDifferences and set RespectIgnoreDifferences=true."
)
SETTLED = (State.DONE, State.FAILED)


def recall_history(cluster: Cluster, snapshot: Snapshot) -> Snapshot:
    """An annotator: restarts the idle clock of what was resumed, and spares what is to be left alone for now."""
    now = snapshot.taken_at
    ended = cluster.actions.stops().filter(ended_at__gt=now - KEPT_AFTER_END).order_by().values_list("target_uid")
    resumed = dict(ended.annotate(Max("ended_at")))
    quiet = dict(cluster.actions.filter(quiet_until__gt=now).order_by("id").values_list("target_uid", "quiet_because"))
    snoozed = set(cluster.actions.filter(snoozed_until__gt=now).values_list("target_uid", flat=True))
    notice_ends, untold = _notices(cluster, now)
    known = {*resumed, *quiet, *snoozed, *notice_ends, *untold}
    workloads = (
        replace(
            item,
            resumed_at=resumed.get(item.uid),
            snoozed=item.uid in snoozed,
            notice_ends_at=notice_ends.get(item.uid),
            notice_failed=item.uid in untold,
            spared_because=item.spared_because or quiet.get(item.uid, ""),
        )
        if item.uid in known
        else item
        for item in snapshot.workloads
    )
    return replace(snapshot, workloads=tuple(workloads))


def _notices(cluster: Cluster, now: datetime) -> tuple[dict[str, datetime], set[str]]:
    """When each target's notice ends, and the targets whose owners could not be told."""
    # A failure outlasts its action. Otherwise the target would be chosen and passed over by turns.
    recent = Q(state__in=OPEN) | Q(state=State.WITHDRAWN, finished_at__gt=now - LEFT_ALONE_FOR)
    fields = ("target_uid", "state", "approved_at", "notice_until", "notice_started")
    rows = cluster.actions.stops().filter(recent).order_by("id").values_list(*fields)
    ends, untold = {}, set()
    for uid, state, approved_at, until, started in {row[0]: row for row in rows}.values():
        if until and not started and state in (State.PENDING, State.WITHDRAWN):
            untold.add(uid)
        elif state in OPEN and (end := until if until and started else approved_at):
            ends[uid] = end
    return ends, untold


def follow_up(cluster: Cluster, snapshot: Snapshot) -> list[str]:
    """Close the stops whose workloads are running again, or gone. Returns what went wrong."""
    stopped = {workload.uid for workload in snapshot.workloads if workload.status == Status.STOPPED}
    errors = []
    for action in cluster.actions.stops().filter(state__in=SETTLED, in_effect=True).defer("evidence"):
        if action.target_uid in stopped:
            continue
        # The snapshot only raises the suspicion: it may be older than the stop.
        try:
            close_if_over(action, Effects(action))
        except Unreachable as error:
            errors.append(f"{action.target} could not be followed up: {error}")
    return errors


def close_if_over(action: Action, effects: Effects) -> bool:
    """Close the stop if it has ended without the portal, and return whether it has."""
    if effects.target_is_gone():
        # A KEDA scaler left paused would hold its next target at zero.
        effects.clear_marks()
        Action.objects.filter(pk=action.pk).update(in_effect=False, ended_at=timezone.now())
    elif effects.was_overridden():
        accept_resume(action, effects)
    else:
        return False
    return True


def _was_put_back_quickly(stop: Action) -> bool:
    """Return whether something outside the portal resumed the workload soon after this stop by a policy."""
    if stop.by_hand or stop.state != State.REVERTED or stop.revert_requested_at or not stop.ended_at:
        return False
    return stop.ended_at - (stop.finished_at or stop.ended_at) <= QUICKLY


def accept_resume(action: Action, effects: Effects) -> None:
    remarks = effects.override_remarks()
    effects.cancel_requests()
    # Resuming one part, such as a CronJob, asks for the rest of what was stopped with it.
    if action.undoable:
        effects.undo()
    effects.clear_marks()
    with transaction.atomic():
        gate.lock(action.cluster_id)
        action.refresh_from_db()
        if action.state not in SETTLED or not action.in_effect:
            return
        now = timezone.now()
        action.state, action.in_effect, action.ended_at = State.REVERTED, False, now
        action.detail = " ".join(["It was resumed outside the portal.", *remarks])
        earlier = action.cluster.actions.filter(target_uid=action.target_uid, pk__lt=action.pk).exclude(ended_at=None)
        if _was_put_back_quickly(action) and (previous := earlier.first()) and _was_put_back_quickly(previous):
            action.quiet_until = now + LEFT_ALONE_FOR
            action.detail = action.quiet_because = PUT_BACK.format(until=records.when(action.quiet_until))
        action.save()
        summary = " ".join([f"{action.target} was resumed outside the portal.", *remarks, action.quiet_because]).strip()
        records.record(Actor.system(), "resumed-elsewhere", action, summary)
    if action.quiet_because:
        post_event(action, "IdleStopUndone", action.quiet_because, warning=True)
