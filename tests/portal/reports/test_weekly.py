"""The weekly summary."""

from datetime import UTC, date, datetime, timedelta

import pytest

from actions.notifications.sender import send_due
from actions.notifications.services import choose_mail
from clusters.connections.models import Cluster
from core.accounts.actor import Actor
from core.accounts.models import User
from portal.reports.models import Survey, UsageDay
from portal.reports.weekly import send_summaries

MONDAY = datetime(2030, 1, 14, tzinfo=UTC)


@pytest.fixture
def week(people, smtp, time_machine):
    """The member's hours. Returns a function that gives all mail up to this hour of the next week."""
    User.objects.update(email="someone@example.org")
    east = Cluster.objects.create(name="east")
    Survey.objects.create(cluster=east, due_at=MONDAY, counted_until=MONDAY)
    own = {"cluster": "east", "workspace_ref": people.research, "owner_user": people.member}
    train = {"queue": "train", "gpu_model": "H100"}
    for day, fields in [
        (6, train | {"idle_hours": 1000}),
        (7, train | {"idle_hours": 30, "used_hours": 10, "idle_dollars": 60}),
        (13, train | {"idle_hours": 40, "unknown_hours": 10, "idle_dollars": 80}),
        (14, train | {"idle_hours": 1000}),
        (8, {"gpu_model": "L4", "idle_hours": 5, "idle_dollars": 10}),
        (8, {"queue": "busy", "used_hours": 15}),
        # A workspace that the member has left, and a teammate who held almost nothing.
        (8, {"workspace_ref": people.vision, "queue": "vision", "idle_hours": 1000}),
        (8, {"owner_user": people.workspace_admin, "idle_hours": 0.5}),
    ]:
        UsageDay.objects.create(day=date(2030, 1, day), **own | fields)
    idle = {"owner_user": people.member, "gpus": 1, "status": "running", "idle_state": "idle"}
    for namespace in ("research", "vision"):
        east.workloads.create(uid=namespace, namespace=namespace, name="notebook", **idle)

    def mail_until(hour):
        time_machine.move_to(MONDAY + timedelta(hours=hour))
        send_summaries()
        send_due()
        return smtp.received

    return mail_until


def test_it_comes_once_on_monday_morning_with_only_ones_own_figures(week, client_as, people):
    assert week(7) == [] and len(week(8)) == 1
    [mail] = week(100)
    assert mail["Subject"] == "Your week in research: 75 of 110 GPU-hours idle"
    *figures, link, _ = mail.get_content().replace("\r", "").split("\n\n")
    assert figures == [
        "From 07 Jan to 13 Jan, your work in research held 110 GPU-hours. It used 25, and left 75 idle (68%). "
        "For 10, the metrics do not say. The idle hours cost about $150.00.",
        "Where you held more than you used:\n"
        "• east, queue train, H100: 70 of 90 GPU-hours idle\n"
        "• east, L4: 5 of 5 GPU-hours idle",
        "Idle now: research/notebook.",
    ]
    assert "notebook" in client_as(people.member).get(link.split()[-1]).text


def test_it_waits_two_days_for_missing_hours(week):
    Survey.objects.update(counted_until=MONDAY - timedelta(hours=1))
    assert week(47) == []
    assert "have not been counted yet" in week(48)[0].get_content()


def test_it_can_be_turned_off(week, people):
    choose_mail(Actor.person(people.member), summary=False)
    assert week(8) == []
