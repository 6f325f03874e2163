"""Tells the approvers' channels when a cluster's passes or metrics have failed for ten minutes, and when they work."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from actions.notifications import outbox
from actions.notifications.messages import Message, address, plain
from actions.notifications.models import Channel, Topic
from actions.records import when
from clusters.connections.models import Cluster
from core.db.leases import enqueue_on_commit
from portal.monitoring.models import Outage, Part
from portal.monitoring.status import ClusterStatus, cluster_statuses

TOLD_AFTER = timedelta(minutes=10)
CONSEQUENCES = {
    Part.PASSES: "Its pages are out of date, and no new action is proposed.",
    Part.METRICS: "No work is found idle there.",
}


@transaction.atomic
def announce_outages() -> None:
    # Of two workers, the second waits here and then sees what the first has told.
    known = {(one.cluster_id, one.part): one for one in Outage.objects.select_for_update().order_by("pk")}
    for status in cluster_statuses():
        cluster, failure = status.cluster, _failure_of_passes(status)
        _follow(cluster, Part.PASSES, known.get((cluster.pk, Part.PASSES)), failure)
        # Only a pass reads metrics, so without passes nothing new is known of them.
        if failure is None and cluster.observed_at:
            has_failed = cluster.prometheus_url and cluster.metrics_error
            failure = (cluster.observed_at, cluster.metrics_error) if has_failed else None
            _follow(cluster, Part.METRICS, known.get((cluster.pk, Part.METRICS)), failure)


def _failure_of_passes(status: ClusterStatus) -> tuple[datetime, str] | None:
    """Return a time at which they already failed, and why."""
    cluster, last = status.cluster, status.last_pass
    if status.pass_failed and last:
        return last.finished_at or timezone.now(), " ".join(last.errors)
    if status.passes_stopped:
        due_at = (cluster.observed_at or cluster.created_at) + timedelta(seconds=settings.PASS_INTERVAL_SECONDS)
        return due_at, "No pass has ended. Check the workers."
    return None


def _follow(cluster: Cluster, part: Part, outage: Outage | None, failure: tuple[datetime, str] | None) -> None:
    subject, now = f"{part.label} in {cluster}", timezone.now()
    if failure:
        since, why = failure
        if outage is None:
            Outage.objects.get_or_create(cluster=cluster, part=part, defaults={"since": since})
            outage = Outage.objects.select_for_update().get(cluster=cluster, part=part)
        if not outage.is_announced and now - outage.since >= TOLD_AFTER:
            said = f"{subject} have failed since {when(outage.since)}. {CONSEQUENCES[part]}"
            outage.is_announced = _tell(cluster, f"{subject} are failing", said, plain(why, 700))
            outage.save(update_fields=["is_announced"])
    elif outage:
        if outage.is_announced:
            _tell(cluster, f"{subject} work again", f"{subject} failed from {when(outage.since)} to {when(now)}.")
        outage.delete()


def _tell(cluster: Cluster, title: str, *paragraphs: str) -> bool:
    message = Message(Topic.OUTAGE, title, [*paragraphs, f"Details: {address('cluster-detail', cluster.name)}"])
    if written := outbox.write(Channel.objects.filter(enabled=True, workspace=None), message):
        enqueue_on_commit(outbox.SEND)
    return bool(written)
