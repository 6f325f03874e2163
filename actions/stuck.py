"""Loads the planner of stuck work, and tells each workspace once about each of its stuck workloads."""

from collections import defaultdict

from django.db.models import F
from django.utils import timezone

from actions.notifications import messages, outbox
from actions.notifications.models import Channel, Delivery
from actions.plugins import PlannerPlugin
from actions.proposals.stuck import StuckPlanner
from clusters.connections.models import Cluster
from clusters.workloads.models import Workload
from core.db.bulk_write import batches, insert
from core.db.leases import enqueue_on_commit


def load(cluster: Cluster) -> StuckPlanner:
    rows = cluster.workloads.filter(stuck_since__isnull=False).order_by()
    seen = rows.values_list("uid", "stuck_cause", "stuck_since")
    return StuckPlanner({uid: (cause, since) for uid, cause, since in seen if since})


PLANNER = PlannerPlugin("stuck", load, has_automatic_policy=lambda cluster: False)


def announce_stuck(cluster: Cluster) -> None:
    """A workload is announced again only if it became stuck anew after the last message."""
    untold = cluster.workloads.stuck().exclude(stuck_announced_at__gte=F("stuck_since"))
    if not (workloads := list(untold)):
        return
    channels = defaultdict(list)
    for channel_id, namespace in Channel.objects.filter(enabled=True).values_list("pk", "workspace__namespaces__name"):
        channels[namespace].append(channel_id)
    told = [workload for workload in workloads if workload.namespace in channels]
    deliveries = []
    for workload in told:
        message = messages.stuck(workload)
        fields = {"topic": message.topic, "title": message.title, "body": message.body}
        deliveries += [Delivery(channel_id=channel_id, **fields) for channel_id in channels[workload.namespace]]
    insert(deliveries)
    for batch in batches([workload.pk for workload in told]):
        Workload.objects.filter(pk__in=batch).update(stuck_announced_at=timezone.now())
    if deliveries:
        enqueue_on_commit(outbox.SEND)
