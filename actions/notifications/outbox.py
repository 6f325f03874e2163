"""Decides who is notified of what, and queues the deliveries. A worker sends them, so no pass waits for a channel."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from actions import notices
from actions.models import Action, State
from actions.notifications import messages
from actions.notifications.models import Channel, Delivery, Progress, Topic
from clusters.connections.models import Cluster
from core.audit.models import Entry
from core.db.leases import enqueue_on_commit

SEND = "core.notifications.tasks.send_deliveries"
BATCH = 500
# A notice that no worker has tried for this long counts as failed.
UNTRIED_FOR = timedelta(minutes=5)


def announce_proposals(cluster: Cluster, **_: Any) -> None:
    """Queue a notice for each workload's owners, and one summary of new pending actions for the approvers."""
    if not _enabled().exists():
        return
    actions = cluster.actions.defer("evidence", "steps", "undo_steps", "memory")
    written = []
    for action in notices.under_notice(cluster).owing_notice():
        tried = _notices_of(action).values("channel")
        written += write(_of_owners(action).exclude(pk__in=tried), messages.notice(action), [action])
        follow_notice(action)
    for channel in _of_approvers():
        told = Delivery.actions.through.objects.filter(delivery__channel=channel, delivery__topic=Topic.WAITING)
        if new := list(actions.filter(state=State.PENDING).exclude(pk__in=told.values("action")).order_by("-gpus")):
            written += write([channel], messages.waiting(new), new)
    if written:
        enqueue_on_commit(SEND)


def follow_notice(action: Action) -> None:
    """Start the notice period once a channel has delivered it. While all channels fail, the stop needs approval."""
    tried, late = list(_notices_of(action)), timezone.now() - UNTRIED_FOR
    if any(delivery.state == Progress.SENT for delivery in tried):
        notices.start(action)
    elif tried and all(delivery.error or delivery.created_at < late for delivery in tried):
        notices.leave_to_a_person(action, "None of its workspace's channels has taken it.")


def announce_entry(instance: Entry, raw: bool = False, **_: Any) -> None:
    """Queue the notification for an audit entry. `raw` is set while a backup is loaded, and then nothing is sent."""
    if not raw and _write_outcome(instance):
        enqueue_on_commit(SEND)


def write(channels: Iterable[Channel], message: messages.Message, actions: Sequence[Action] = ()) -> list[Delivery]:
    fields = {"topic": message.topic, "title": message.title, "body": message.body}
    deliveries = [channel.deliveries.create(**fields) for channel in channels]
    link = Delivery.actions.through
    link.objects.bulk_create([link(delivery=one, action=action) for one in deliveries for action in actions], BATCH)
    return deliveries


def _write_outcome(entry: Entry) -> list[Delivery]:
    if entry.event == "cluster.alarm-raised":
        return write(_of_approvers(), messages.alarm(entry))
    if entry.event not in ("action.done", "action.resumed-elsewhere", "action.failed", "action.revert-failed"):
        return []
    action = Action.objects.select_related("cluster").filter(uuid=entry.object_uuid).first()
    if action is None:
        return []
    if entry.event.endswith("failed"):
        return write(_of_approvers(), messages.failure(action, entry), [action])
    if entry.event == "action.done":
        return write(_of_owners(action), messages.stopped(action), [action]) if action.namespace else []
    return write(_of_owners(action), messages.put_back(action), [action]) if action.quiet_because else []


def _notices_of(action: Action) -> QuerySet[Delivery]:
    """Return the deliveries of the current notice. An action that is scheduled again gets a new notice."""
    began = action.notice_until and action.notice_until - action.notice
    written = action.deliveries.filter(topic=Topic.NOTICE, created_at__gte=began, channel__in=_of_owners(action))
    # A failed or dropped delivery is queued again, since the channel may recover.
    return written.exclude(state__in=(Progress.DROPPED, Progress.FAILED))


def _of_owners(action: Action) -> QuerySet[Channel]:
    return _enabled().filter(workspace__namespaces__name=action.namespace)


def _of_approvers() -> QuerySet[Channel]:
    return _enabled().filter(workspace=None)


def _enabled() -> QuerySet[Channel]:
    return Channel.objects.filter(enabled=True)
