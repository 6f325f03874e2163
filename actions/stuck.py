"""Loads the planner of stuck work, and tells the workspace and the owner once about each stuck workload."""

from django.db.models import F
from django.utils import timezone

from actions.notifications import messages, outbox, personal
from actions.notifications.models import Delivery, Topic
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
    channels = outbox.channels_by_namespace()
    deliveries = [
        Delivery(channel_id=channel_id, **messages.stuck(workload).fields)
        for workload in workloads
        for channel_id in channels.get(workload.namespace, ())
    ]
    insert(deliveries)
    mailed = personal.tell_owners(untold, Topic.STUCK, lambda workload: [messages.stuck(workload)])
    told = {*mailed, *(workload for workload in workloads if workload.namespace in channels)}
    for batch in batches([workload.pk for workload in told]):
        Workload.objects.filter(pk__in=batch).update(stuck_announced_at=timezone.now())
    if told:
        enqueue_on_commit(outbox.SEND)
