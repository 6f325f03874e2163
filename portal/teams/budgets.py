"""Monthly budgets of GPU-hours: the messages at 80% and 100%, and the lower weight of a team that has spent its own."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date
from uuid import uuid5

from django.db import transaction
from django.db.models import F, Q, QuerySet, Sum
from django.utils import timezone

from actions.notifications import outbox
from actions.notifications.messages import Message, address
from actions.notifications.models import Channel, Topic
from core.accounts.actor import Actor
from core.accounts.models import Workspace
from core.audit import services as audit
from core.db.leases import enqueue_on_commit
from portal.reports.models import UsageDay
from portal.teams.forecast import Month, first_day_needed, month_of
from portal.teams.models import BudgetLevel
from queues.models import Grant, Queue
from queues.overrides import Override
from queues.spec import WEIGHT


def months_of(workspaces: Collection[Workspace]) -> dict[Workspace, Month]:
    """Return the present month of each workspace, over all clusters, in one query."""
    now, zone = timezone.now(), timezone.get_default_timezone()
    first_day = first_day_needed(now.astimezone(zone).date())
    days = UsageDay.objects.filter(workspace_ref__in=workspaces, day__gte=first_day)
    held = Sum(F("used_hours") + F("idle_hours") + F("unknown_hours"))
    hours: dict[int | None, dict[date, float]] = defaultdict(dict)
    for workspace, day, total in days.values_list("workspace_ref", "day").annotate(total=held).filter(total__gt=0):
        hours[workspace][day] = total
    return {one: month_of(hours[one.pk], one.gpu_hours_per_month, now, zone) for one in workspaces}


def overspent_weights() -> list[Override]:
    """Return the weights that are to be lower now. A new month or a larger budget ends them, with nothing to undo."""
    months = months_of(list(Workspace.objects.exclude(over_budget_weight=None)))
    return [
        Override(queue.pk, WEIGHT, workspace.over_budget_weight, f"the budget of {workspace} is spent")
        for workspace, month in months.items()
        if month.is_spent and workspace.over_budget_weight
        for queue in _queues_to_lower(workspace)
    ]


def announce() -> None:
    """Send the messages that are due. Each is saved with its level, so it is neither lost nor repeated."""
    told = {row.workspace_id: (row.month, row.percent) for row in BudgetLevel.objects.all()}
    workspaces = Workspace.objects.filter(Q(gpu_hours_per_month__isnull=False) | Q(pk__in=told))
    for workspace, month in months_of(list(workspaces)).items():
        if told.get(workspace.pk) != (_first_day(month), month.level):
            _announce(workspace.pk)


@transaction.atomic
def _announce(workspace_id: int) -> None:
    # With the lock, two workers cannot both send, and the budget cannot change meanwhile.
    workspace = Workspace.objects.select_for_update(no_key=True).filter(pk=workspace_id).first()
    if workspace is None:
        return
    month = months_of([workspace])[workspace]
    rows = BudgetLevel.objects.filter(workspace=workspace)
    is_news = month.level > 0 and not rows.filter(month=_first_day(month), percent__gte=month.level).exists()
    # A larger budget lowers the level, so that the team is told again when it reaches the new one.
    rows.update_or_create(workspace=workspace, defaults={"month": _first_day(month), "percent": month.level})
    if is_news:
        message = _message(workspace, month)
        # Under the workspace's own UUID, the entry would block the revert of its last edit.
        subject = audit.Subject("budget", uuid5(workspace.uuid, "budget"), workspace.name, workspace)
        audit.record(Actor.system(), "spent" if month.is_spent else "nearly-spent", subject, message.paragraphs[0])
        if outbox.write(Channel.objects.filter(Q(workspace=workspace) | Q(workspace=None), enabled=True), message):
            enqueue_on_commit(outbox.SEND)


def _message(workspace: Workspace, month: Month) -> Message:
    weight = workspace.over_budget_weight
    used = (
        f"{workspace} has used {month.used_hours:,.1f} of its {month.budget_hours:,.1f} GPU-hours for "
        f"{_first_day(month):%B}. At its recent rate it will have used {month.forecast_hours:,.0f} by the month's end."
    )
    effect = "Running work is not stopped."
    if weight and _queues_to_lower(workspace).exists():
        when = "Until the month ends" if month.is_spent else "From 100%"
        effect = f"{when}, the queue {workspace.default_queue} has the lower weight {weight}. {effect}"
    link = address("workspace-detail", str(workspace.uuid))
    title = f"{workspace} has used {'all' if month.is_spent else f'{month.level}%'} of its GPU budget"
    return Message(Topic.BUDGET, title, [used, effect, f"Details: {link}"])


def _queues_to_lower(workspace: Workspace) -> QuerySet[Queue]:
    """A queue that others may use is left alone, so that no team pays for another's use."""
    shared = Grant.objects.exclude(workspace=workspace).values("queue")
    own = workspace.queues.filter(name=workspace.default_queue).exclude(pk__in=shared)
    return own.filter(weight__gt=workspace.over_budget_weight)


def _first_day(month: Month) -> date:
    return month.start.astimezone(timezone.get_default_timezone()).date()
