from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from actions.notifications.models import Channel, Delivery
from core.audit.models import Entry
from portal.reports.models import UsageDay
from portal.teams import budgets
from portal.teams.forecast import month_of
from queues.overrides import apply_overrides
from tests.queues.conftest import queues  # noqa: F401

NOW = datetime(2030, 4, 11, tzinfo=UTC)
RESEARCH = "/api/v1/workspaces/research/"


def days(first, last, hours):
    return {first + timedelta(days=offset): hours for offset in range((last - first).days + 1)}


@pytest.mark.parametrize(
    ("hours", "used", "forecast", "runs_out"),
    [
        ({}, 0, 0, None),
        (days(date(2030, 3, 25), date(2030, 4, 10), 10), 100, 300, None),
        (days(date(2030, 4, 1), date(2030, 4, 10), 40), 400, 1200, 26),
        # Only the last week sets the rate.
        (days(date(2030, 4, 1), date(2030, 4, 3), 300), 900, 900, None),
        # A team that began two days ago is not averaged over a week.
        (days(date(2030, 4, 9), date(2030, 4, 10), 100), 200, 2200, 19),
        (days(date(2030, 4, 1), date(2030, 4, 10), 100), 1000, 3000, None),
    ],
)
def test_the_forecast_continues_the_last_week(hours, used, forecast, runs_out):
    month = month_of(hours, 1000, NOW, UTC)
    assert (month.used_hours, month.forecast_hours) == (used, forecast)
    assert (month.runs_out_at and month.runs_out_at.day) == runs_out


def test_the_month_is_that_of_the_portals_time_zone():
    hours, zone = {date(2030, 12, 31): 50, date(2031, 1, 1): 2}, ZoneInfo("Asia/Tokyo")
    month = month_of(hours, 10, datetime(2030, 12, 31, 16, tzinfo=UTC), zone)
    assert (month.used_hours, month.end) == (2, datetime(2031, 2, 1, tzinfo=zone))


@pytest.fixture
def use(people, time_machine):
    time_machine.move_to(NOW)

    def add(hours, day=date(2030, 4, 10), owner=people.research):
        parts = {"used_hours": hours / 2, "idle_hours": hours / 4, "unknown_hours": hours / 4, "reclaimed_hours": 999}
        UsageDay.objects.create(day=day, cluster="default", workspace_ref=owner, **parts)

    return add


def test_each_message_is_sent_once_a_month_for_each_budget(people, api_as, use, time_machine):
    api = api_as(people.admin)
    for name, workspace in (("own", people.research), ("other", people.vision), ("approvers", None)):
        Channel.objects.create(name=name, workspace=workspace)

    def sent():
        Delivery.objects.all().delete()
        budgets.announce()
        budgets.announce()
        return sorted(Delivery.objects.values_list("channel__name", "title"))

    def told(amount):
        return [(name, f"research has used {amount} of its GPU budget") for name in ("approvers", "own")]

    api.patch(RESEARCH, {"gpu_hours_per_month": 100})
    use(500, date(2030, 3, 31))
    use(500, owner=people.vision)
    use(79)
    assert sent() == []
    use(1)
    assert sent() == told("80%")
    use(19)
    assert sent() == []
    use(1)
    assert sent() == told("all")
    api.patch(RESEARCH, {"gpu_hours_per_month": 90})
    assert sent() == []
    api.patch(RESEARCH, {"gpu_hours_per_month": 200})
    assert sent() == []
    use(60)
    assert sent() == told("80%")
    time_machine.move_to(datetime(2030, 5, 2, tzinfo=UTC))
    use(160, date(2030, 5, 1))
    assert sent() == told("80%")
    assert Entry.objects.filter(object_type="budget", workspace="research").count() == 4
    month = api_as(people.member).get(f"{RESEARCH}usage/").json()["month"]
    assert (month["used_hours"], month["used_percent"], month["is_spent"]) == (160, 80, False)


def test_the_weight_is_lower_until_the_month_ends(people, queues, use, time_machine):  # noqa: F811
    name = queues.create(weight=8, workspaces=["research"])
    settings = {"default_queue": name, "gpu_hours_per_month": 100, "over_budget_weight": 2}
    assert queues.api.patch(RESEARCH, settings).status_code == 200

    def weight():
        apply_overrides()
        return queues.live(name)["spec"]["weight"]

    use(99)
    assert weight() == 8
    use(1)
    assert weight() == 2
    assert "weight: 8" in queues.api.get("/api/v1/export/").json()["yaml"]
    queues.edit(name, workspaces=["research", "vision"])
    assert weight() == 8
    queues.edit(name, workspaces=["research"], weight=6)
    assert weight() == 2
    time_machine.move_to(datetime(2030, 5, 1, tzinfo=UTC))
    assert weight() == 6
