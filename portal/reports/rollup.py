"""Adds a cluster's latest hours to the daily totals, each hour exactly once."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import astuple
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Min, Q, QuerySet
from django.utils import timezone

from actions.models import Action, State
from clusters.connections.models import Cluster
from clusters.metrics.history import BUCKET, Usage
from clusters.nodes.models import Rate, gpu_hour_prices
from clusters.workloads.models import PodRecord
from clusters.workloads.services import read_usage
from clusters.workloads.store import RecordedPod, pods_between
from core.accounts.models import Namespace
from core.db.bulk_write import BATCH, Changes
from portal.reports.counting import Stretch, held_hours
from portal.reports.models import Survey, UsageDay

MAX_HISTORY = timedelta(days=14)
# After this long without Prometheus, the hours are counted as unknown rather than never.
MAX_METRICS_OUTAGE = timedelta(hours=24)
# Bounds the history that is in memory at once.
GPU_HOURS_AT_ONCE = 12_000


class _Key(NamedTuple):
    day: date
    workspace_ref_id: int | None
    workspace: str
    project: str
    queue: str
    gpu_model: str
    owner: str
    owner_user_id: int | None


class _Totals:
    def __init__(self, cluster: Cluster, since: datetime) -> None:
        self.amounts: dict[_Key, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        rows = Namespace.objects.values_list("name", "workspace_id", "workspace__name", "project__name")
        self._places = {name: (pk, workspace, project or "") for name, pk, workspace, project in rows}
        owned = cluster.workloads.exclude(owner="").exclude(ended_at__lt=since).order_by()
        self._owners = {pk: (owner, user) for pk, owner, user in owned.values_list("pk", "owner", "owner_user")}

    def add(
        self, day: date, namespace: str, workload_id: int, queue: str, rate: Rate, state: str, hours: float
    ) -> None:
        pk, workspace, project = self._places.get(namespace, (None, "", ""))
        owner, user = self._owners.get(workload_id, ("", None))
        amounts = self.amounts[_Key(day, pk, workspace, project, queue, rate.model, owner, user)]
        amounts[f"{state}_hours"] += hours
        if (price := rate.dollars_per_card_hour) is not None:
            amounts[f"{state}_dollars"] += hours * price
        else:
            amounts["unpriced_reclaimed_hours" if state == "reclaimed" else "unpriced_hours"] += hours


def count_next_stretch(survey: Survey) -> bool:
    """Count the next period. Return True if there is more to count now."""
    cluster, now = survey.cluster, timezone.now()
    if cluster.observed_at is None:
        return False
    # Only what a pass has seen, and Prometheus has had time to receive.
    latest = _floor(min(cluster.observed_at, now - BUCKET))
    start = survey.counted_until or _beginning(cluster, latest)
    hours = min(24, max(1, GPU_HOURS_AT_ONCE // max(1, cluster.gpu_capacity)))
    stretch = Stretch(start, min(latest, start + timedelta(hours=hours)), timezone.get_default_timezone())
    if stretch.end <= start:
        return False

    pods = pods_between(_gpu_pods(cluster), stretch.start, stretch.end)
    usage = read_usage(cluster, [one.pod for one in pods], stretch.end, lookback=stretch.end - start)
    failing_since = (survey.failing_since or now) if usage.error else None
    mine = Survey.objects.filter(pk=survey.pk, counted_until=survey.counted_until)
    if failing_since and cluster.prometheus_url and now - failing_since < MAX_METRICS_OUTAGE:
        mine.update(failing_since=failing_since)
        return False

    present, stops = gpu_hour_prices(cluster), list(_stops(cluster, stretch))
    rates = {name: Rate(*fields) for name, fields in survey.rates.items()} | present
    totals = _Totals(cluster, stretch.start)
    _add_held(totals, pods, usage, stretch, rates)
    _add_reclaimed(totals, stops, stretch, rates)
    needed = {*present, *(one.pod.node for one in pods), *(name for stop in stops for name in stop["node_names"])}
    kept = {name: astuple(rate) for name, rate in rates.items() if name in needed}
    with transaction.atomic():
        # If two workers counted the same period, only one adds it.
        if not mine.update(counted_until=stretch.end, failing_since=failing_since, rates=kept):
            return False
        _store(cluster, totals)
    survey.counted_until, survey.failing_since, survey.rates = stretch.end, failing_since, kept
    return stretch.end < latest


def _add_held(
    totals: _Totals,
    pods: list[RecordedPod],
    usage: Usage,
    stretch: Stretch,
    rates: Mapping[str, Rate],
) -> None:
    for pod, _, ended_at, workload_id, queue in pods:
        rate = rates.get(pod.node, Rate())
        for (day, state), hours in held_hours(pod, ended_at, usage, stretch).items():
            totals.add(day, pod.namespace, workload_id, queue, rate, state, hours)


def _add_reclaimed(totals: _Totals, stops: list[Any], stretch: Stretch, rates: Mapping[str, Rate]) -> None:
    for stop in stops:
        by_day: dict[date, float] = defaultdict(float)
        for _, day, hours in stretch.overlap(stop["finished_at"], stop["ended_at"]):
            by_day[day] += hours * stop["gpus"] * stop["gpu_fraction"]
        nodes, queue = stop["node_names"] or [""], stop["workload__queue"] or ""
        for day, hours in by_day.items():
            for node in nodes:
                rate = rates.get(node, Rate())
                totals.add(day, stop["namespace"], stop["workload"], queue, rate, "reclaimed", hours / len(nodes))


def _store(cluster: Cluster, totals: _Totals) -> None:
    # People often run work before they first sign in. Those hours join their later ones.
    users = {(key.workspace_ref_id, key.owner): key.owner_user_id for key in totals.amounts if key.owner_user_id}
    unmatched = UsageDay.objects.filter(cluster=cluster.name, owner_user=None).exclude(owner="")
    for workspace, owner in users.keys() & set(unmatched.values_list("workspace_ref", "owner").distinct()):
        unmatched.filter(workspace_ref=workspace, owner=owner).update(owner_user=users[workspace, owner])

    stored = UsageDay.objects.filter(cluster=cluster.name, day__in={key.day for key in totals.amounts})
    rows = {_Key(*(getattr(row, name) for name in _Key._fields)): row for row in stored}
    created, changes = [], Changes()
    for key, amounts in totals.amounts.items():
        if row := rows.get(key):
            changes.set(row, {name: getattr(row, name) + amount for name, amount in amounts.items()})
        else:
            created.append(UsageDay(cluster=cluster.name, **key._asdict(), **amounts))
    changes.save()
    UsageDay.objects.bulk_create(created, BATCH)


def _stops(cluster: Cluster, stretch: Stretch) -> QuerySet[Action, Any]:
    lasting = Q(in_effect=True) | Q(ended_at__gt=stretch.start)
    stops = cluster.actions.stops_by_policies().exclude(state=State.FAILED)
    # A stop at the longest run time may have ended busy work, so it saved nothing that was wasted.
    stops = stops.filter(lasting, finished_at__lt=stretch.end, gpus__gt=0, running_since=None)
    columns = ("namespace", "gpus", "gpu_fraction", "node_names", "finished_at", "ended_at")
    return stops.values(*columns, "workload", "workload__queue")


def _gpu_pods(cluster: Cluster) -> QuerySet[PodRecord]:
    return PodRecord.objects.filter(workload__cluster=cluster).exclude(gpu_kinds={}).order_by()


def _beginning(cluster: Cluster, latest: datetime) -> datetime:
    """A cluster that is connected again under its old name is not counted twice."""
    earliest = _gpu_pods(cluster).aggregate(earliest=Min("running_since"))["earliest"] or latest
    if UsageDay.objects.filter(cluster=cluster.name).exists():
        earliest = max(earliest, cluster.created_at)
    return _floor(max(earliest, latest - MAX_HISTORY))


def _floor(moment: datetime) -> datetime:
    return moment - (moment - datetime.fromtimestamp(0, UTC)) % BUCKET
