"""Mails each owner, once a week and for each workspace, where they held more GPU-hours than they used."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import OuterRef
from django.utils import timezone

from actions import audience
from actions.notifications import personal
from actions.notifications.messages import Message, address, plain
from actions.notifications.models import Topic
from actions.notifications.personal import Reader
from clusters.workloads.models import IdleState, Workload
from clusters.workloads.snapshot import Status
from core.accounts.models import Workspace
from core.db.bulk_write import insert
from core.wording import some_of
from portal.reports.models import SummaryWeek, Survey, UsageDay
from portal.reports.report import Line, lines_by

# Both count from the start of Monday.
SENT_AFTER = timedelta(hours=8)
LONGEST_WAIT_FOR_FIGURES = timedelta(days=2)
LEAST_HOURS = 1
MOST_LISTED = 5


def send_summaries() -> None:
    now, today = timezone.now(), timezone.localdate()
    monday = today - timedelta(days=today.weekday())
    start, ended_at = monday - timedelta(days=7), timezone.make_aware(datetime.combine(monday, time()))
    if not settings.EMAIL_HOST or now < ended_at + SENT_AFTER:
        return
    is_incomplete = Survey.objects.filter(counted_until__lt=ended_at).exists()
    if is_incomplete and now < ended_at + LONGEST_WAIT_FOR_FIGURES:
        return
    with transaction.atomic():
        if SummaryWeek.objects.get_or_create(start=start)[1]:
            _queue(start, monday - timedelta(days=1), is_incomplete)


def _queue(start: date, end: date, is_incomplete: bool) -> None:
    is_wanted = audience.owner_subscribes(Topic.SUMMARY, workspace=OuterRef("workspace_ref"))
    week = UsageDay.objects.filter(is_wanted, day__range=(start, end))
    places, idle_now = defaultdict(list), defaultdict(list)
    for key, line in lines_by(week, "owner_user", "workspace_ref", "cluster", "queue", "gpu_model").items():
        cluster, queue, model = key[2:]
        places[Reader(*key[:2])].append((", ".join(filter(None, [cluster, queue and f"queue {queue}", model])), line))
    idle = Workload.objects.present().filter(idle_state=IdleState.IDLE, status=Status.RUNNING, gpus__gt=0)
    for workload, reader in personal.owners(idle.order_by("-gpus", "name"), Topic.SUMMARY).items():
        idle_now[reader].append(plain(workload, 100))
    names, deliveries = dict(Workspace.objects.values_list("pk", "name")), []
    for key, total in lines_by(week, "owner_user", "workspace_ref").items():
        reader = Reader(*key)
        if total.allocated_hours >= LEAST_HOURS and reader.workspace_id in names:
            workspace = names[reader.workspace_id]
            paragraphs = [
                f"From {start:%d %b} to {end:%d %b}, your work in {workspace} {_figures(total)}",
                *(["Some hours of that week have not been counted yet."] if is_incomplete else []),
                *_where(places[reader]),
                *([f"Idle now: {some_of(idle_now[reader], MOST_LISTED)}."] if idle_now[reader] else []),
                f"Your work: {address('my-work')}",
            ]
            title = f"Your week in {workspace}: {_idle_part(total)}"
            deliveries.append(personal.delivery_to(reader, Message(Topic.SUMMARY, title, paragraphs)))
    insert(deliveries)


def _figures(total: Line) -> str:
    text = (
        f"held {_hours(total.allocated_hours)} GPU-hours. It used {_hours(total.used_hours)}, and left "
        f"{_hours(total.idle_hours)} idle ({total.idle_hours / total.allocated_hours:.0%})."
    )
    if total.unknown_hours:
        text += f" For {_hours(total.unknown_hours)}, the metrics do not say."
    if dollars := total.estimated_idle_dollars:
        text += f" The idle hours {'that have a price ' if total.unpriced_hours else ''}cost about ${dollars:,.2f}."
    return text


def _where(places: Sequence[tuple[str, Line]]) -> list[str]:
    worst = sorted((one for one in places if one[1].idle_hours), key=lambda one: (-one[1].idle_hours, one[0]))
    lines = [f"• {plain(name, 200)}: {_idle_part(line)}" for name, line in worst[:MOST_LISTED]]
    return ["\n".join(["Where you held more than you used:", *lines])] if lines else []


def _idle_part(line: Line) -> str:
    return f"{_hours(line.idle_hours)} of {_hours(line.allocated_hours)} GPU-hours idle"


def _hours(hours: float) -> str:
    return f"{hours:,.1f}".removesuffix(".0")
