"""Finds the pods that the portal's own drains evict, and tells their owners."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from actions.models import State
from actions.notifications import messages, personal
from actions.notifications.models import Topic
from actions.steps.drain import pods_chosen
from clusters.connections.models import Cluster

RECENT = timedelta(minutes=10)


def drained_pods(cluster: Cluster, now: datetime) -> set[tuple[str, str]]:
    """Return the namespace and UID of each pod that a recent drain has chosen. The eviction API posts no Event."""
    recent = Q(state=State.RUNNING) | Q(finished_at__gt=now - RECENT) | Q(ended_at__gt=now - RECENT)
    memories = cluster.actions.on_nodes().filter(recent, steps_begun__gt=0).values_list("memory", flat=True)
    return {pod for memory in memories for pod in pods_chosen(memory)}


def announce_drains(cluster: Cluster) -> None:
    """A chosen pod may stay, as under a disruption budget. So its owner is told only by the pass that misses it."""
    if settings.EMAIL_HOST and cluster.observed_at and (pods := drained_pods(cluster, timezone.now())):
        gone = cluster.workloads.filter(pods__uid__in=[uid for _, uid in pods], pods__ended_at__gt=cluster.observed_at)
        personal.tell_owners(gone.distinct(), Topic.EVICTED, lambda workload: [messages.drained(workload)])
