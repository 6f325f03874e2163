"""Waiting times and evictions, from the jobs' histories."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from statistics import median
from typing import Any

from django.conf import settings
from django.db.models import F, Q
from django.utils import timezone

from core.accounts.actor import Actor
from core.accounts.models import Namespace
from queues.jobs.history.models import HistoryEntry
from queues.jobs.history.timeline import Happened


@dataclass
class Tally:
    waited_seconds: list[int] = field(default_factory=list)
    evictions: int = 0

    def figures(self) -> dict[str, Any]:
        waits = sorted(self.waited_seconds)
        return {
            "jobs_started": len(waits),
            "wait_median_seconds": round(median(waits)) if waits else None,
            # The nearest rank, so that it is a time that some job really waited.
            "wait_p95_seconds": waits[math.ceil(len(waits) * 95 / 100) - 1] if waits else None,
            "evictions": self.evictions,
        }


def tallies(actor: Actor, start: date, end: date, by: str, names: Mapping[str, str]) -> tuple[Tally, dict[str, Tally]]:
    """Return the total, and one tally for each name of the grouping. A wait counts on the day that it ended."""
    zone, wanted = timezone.get_current_timezone(), {key: name for key, name in names.items() if name}
    # Older entries are left only of long-lived jobs, which would be an unfair sample.
    since = max(datetime.combine(start, time.min, zone), timezone.now() - timedelta(days=settings.KEEP_DAYS["jobs"]))
    until = datetime.combine(min(end, timezone.localdate()), time.max, zone)
    counted = Q(kind=Happened.EVICTED) | Q(kind=Happened.STARTED, waited_seconds__isnull=False)
    entries = HistoryEntry.objects.filter(counted, at__range=(since, until)).annotate(namespace=F("job__namespace"))
    rows = Namespace.objects.values_list("name", "workspace__name", "project__name")
    places = {name: (workspace, project or "") for name, workspace, project in rows}

    total, groups = Tally(), defaultdict[str, Tally](Tally)
    columns = ("at", "waited_seconds", "namespace", "job__queue", "job__cluster__name")
    for at, waited, namespace, queue, cluster in actor.restrict(entries).values_list(*columns).iterator():
        workspace, project = places.get(namespace, ("", ""))
        own = {"workspace": workspace, "project": project, "queue": queue, "cluster": cluster}
        if wanted.items() <= own.items():
            own |= {"day": at.astimezone(zone).date().isoformat(), "project": f"{workspace}/{project}".strip("/")}
            for tally in (total, groups[own[by]]):
                if waited is None:
                    tally.evictions += 1
                else:
                    tally.waited_seconds.append(waited)
    return total, groups
