"""How many jobs each queue has. Volcano stopped writing its own counters in 1.11."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, Sum, Window
from django.db.models.functions import RowNumber

from clusters.pods.pod import rounded_cards
from clusters.workloads.models import CARDS
from core.accounts.actor import Actor
from queues.jobs.models import STATUSES, Job

MOST_NAMES = 5


@dataclass
class JobSummary:
    count: int = 0
    gpus: float = 0
    gpu_devices: int = 0
    # The largest few, as `namespace/name`.
    names: list[str] = field(default_factory=list)


def by_queue(actor: Actor, queues: Iterable[Any]) -> dict[tuple[int, str], dict[str, JobSummary]]:
    """The jobs that the actor may see, by each queue's `cluster_id` and `name`. Every status has an entry."""
    found = {(queue.cluster_id, queue.name): {status: JobSummary() for status in STATUSES} for queue in queues}
    clusters, names = ({key[part] for key in found} for part in (0, 1))
    jobs = actor.restrict(Job.objects.filter(cluster__in=clusters, queue__in=names))
    alike = ["cluster", "queue", "status"]
    rows = jobs.annotate(
        count=Window(Count("pk"), alike),
        cards=Window(Sum(CARDS), alike),
        devices=Window(Sum("gpus"), alike),
        place=Window(RowNumber(), alike, [CARDS.desc(), "namespace", "name"]),
    )
    largest = rows.filter(place__lte=MOST_NAMES).order_by("place")
    for cluster, queue, status, count, cards, devices, namespace, name in largest.values_list(
        *alike, "count", "cards", "devices", "namespace", "name"
    ):
        if (cluster, queue) in found:
            summary = found[cluster, queue][status]
            summary.count, summary.gpus, summary.gpu_devices = count, rounded_cards(cards), devices
            summary.names.append(f"{namespace}/{name}")
    return found
