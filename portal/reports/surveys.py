"""Keeps each cluster's reports and findings up to date, in a task that its passes ask for."""

import time
from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from clusters.connections.connect import kube_for
from clusters.connections.models import Cluster
from clusters.workloads.snapshot import Snapshot
from core.db.leases import enqueue_on_commit
from core.errors import Unreachable
from policies.scheduling.checks import live_risks
from portal.reports.models import Survey
from portal.reports.rollup import count_next_stretch

EVERY = timedelta(minutes=10)
# A long history is counted over several tasks, so that no worker is kept from other work for long.
WORK_SECONDS = 30


def request_survey(cluster: Cluster, snapshot: Snapshot, idle_uids: Collection[str]) -> None:
    """A pass calls this as a recorder. If the task's message is lost, a later pass sends another."""
    now = timezone.now()
    row, _ = Survey.objects.only("due_at").get_or_create(cluster=cluster, defaults={"due_at": now})
    if row.due_at <= now:
        Survey.objects.filter(pk=row.pk).update(due_at=now + EVERY)
        enqueue_on_commit("portal.reports.tasks.survey", cluster.pk)


def survey(cluster_id: int) -> None:
    rows = Survey.objects.filter(cluster=cluster_id)
    if (row := rows.select_related("cluster").first()) is None:
        return
    with suppress(Unreachable):
        rows.update(scheduler_risks=live_risks(kube_for(row.cluster)))
    deadline = time.monotonic() + WORK_SECONDS
    while count_next_stretch(row):
        if time.monotonic() > deadline:
            rows.update(due_at=timezone.now())
            return
