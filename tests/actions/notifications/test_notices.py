"""A stop waits until its owners have been told, and nobody is told of a stop that is not coming."""

from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.urls import reverse
from django.utils import timezone
from django.utils.html import strip_tags

from actions import gate, notices, records, services
from actions.models import Action
from actions.notifications import outbox
from actions.notifications.models import Delivery
from actions.notifications.sender import send_due
from actions.notifications.services import update_channel
from clusters.connections.models import Cluster
from clusters.connections.services import update_cluster
from core.accounts.actor import Actor
from core.accounts.models import Namespace
from core.audit.models import Entry
from portal.admin.options.services import update_options
from tests.support.actions import make_action

OPS = Actor.system()
NOTICE = timedelta(minutes=30)


@pytest.fixture
def east(db):
    return Cluster.objects.create(name="east")


@pytest.fixture
def events(monkeypatch):
    """The messages of the Events that were posted."""
    posted = []
    monkeypatch.setattr(notices, "post_event", lambda action, reason, message, **_: posted.append(message) or "")
    return posted


def scheduled(cluster, **fields):
    usual = {"state": "scheduled", "mode": "automatic", "notice": NOTICE, "notice_until": timezone.now() + NOTICE}
    return make_action(cluster, **usual | fields)


def tell(action):
    """What a pass and the sender do about notices."""
    cluster = Cluster.objects.get()
    outbox.announce_proposals(cluster)
    notices.deliver(cluster)
    gate.release(cluster.pk)
    send_due()
    action.refresh_from_db()
    return action.state


def words(response):
    return " ".join(strip_tags(response.text).split())


def test_a_stop_whose_notice_no_channel_takes_waits_for_a_person(work, pipeline, people, channel, hook):
    Namespace.objects.create(name=work.namespace, workspace=people.research)
    channel("research", hook.url(), people.research)
    hook.status = 503
    work.start()
    pipeline.strategy(mode="automatic", notice_minutes=30)
    pipeline.run_pass()
    send_due()
    Action.objects.update(notice_until=timezone.now())
    pipeline.run_pass()
    pipeline.execute()
    action = pipeline.action()
    assert (action.state, work.replicas(), len(work.events())) == ("pending", 1, 1)
    assert "channels" in action.detail

    services.approve(OPS, action)
    pipeline.execute()
    assert work.replicas() == 0


def test_the_whole_notice_runs_from_when_a_channel_takes_it(east, people, channel, hook, events, time_machine):
    channel("research", hook.url(), people.research)
    channel("approvers", hook.url("approvers"))
    action, hook.status = scheduled(east), 503
    assert tell(action) == "pending"

    time_machine.move_to(timezone.now() + timedelta(hours=2), tick=False)
    hook.status = 200
    assert tell(action) == "scheduled"
    assert (action.runs_at, action.detail) == (timezone.now() + NOTICE, "")
    [message] = hook.sent_to("inbox")
    assert f"from {records.when(action.runs_at)}" in message["message"]
    time_machine.move_to(action.runs_at)
    assert tell(action) == "running"


def test_a_notice_is_still_tried_after_its_message_was_given_up(east, people, channel, hook, events, time_machine):
    channel("research", hook.url(), people.research)
    action, hook.status = scheduled(east), 503
    tell(action)
    time_machine.move_to(timezone.now() + timedelta(hours=25))
    assert (tell(action), Delivery.objects.get().state) == ("pending", "failed")
    hook.status = 200
    assert tell(action) == "scheduled"


def test_a_notice_that_no_worker_sends_does_not_run(east, people, channel, hook, events, time_machine):
    channel("research", hook.url(), people.research)
    action = scheduled(east)
    for expected in ("scheduled", "pending"):
        outbox.announce_proposals(east)
        notices.deliver(east)
        time_machine.move_to(timezone.now() + 2 * NOTICE)
        gate.release(east.pk)
        action.refresh_from_db()
        assert action.state == expected


@pytest.mark.parametrize("remedy", ["another channel", "no channel"])
def test_a_failed_notice_is_given_another_way(east, people, channel, hook, mail, events, remedy):
    broken = channel("research", hook.url(), people.research)
    action, hook.status = scheduled(east), 503
    assert tell(action) == "pending"
    if remedy == "another channel":
        channel("mail", mail.url, people.research)
    else:
        update_channel(OPS, broken, enabled=False)
    assert tell(action) == "scheduled"
    assert (len(mail.received), len(events)) == ((1, 1) if remedy == "another channel" else (0, 2))


def test_without_channels_the_event_is_the_notice(east, people, monkeypatch, time_machine):
    action = scheduled(east)
    monkeypatch.setattr(notices, "post_event", lambda *_, **__: "Events are forbidden.")
    tell(action)
    time_machine.move_to(timezone.now() + 2 * NOTICE, tick=False)
    assert (tell(action), action.notice_error) == ("pending", "Events are forbidden.")

    monkeypatch.setattr(notices, "post_event", lambda *_, **__: "")
    assert (tell(action), action.notice_error, action.runs_at) == ("scheduled", "", timezone.now() + NOTICE)


def test_no_notice_is_given_during_a_pause_and_a_whole_one_after_it(east, people, channel, hook, events, time_machine):
    channel("research", hook.url(), people.research)
    action = scheduled(east)
    outbox.announce_proposals(east)
    update_options(OPS, automation_paused=True)
    assert (tell(action), events, hook.received, Delivery.objects.get().state) == ("blocked", [], [], "dropped")

    time_machine.move_to(timezone.now() + 2 * NOTICE, tick=False)
    update_options(OPS, automation_paused=False)
    assert (tell(action), len(events), len(hook.received)) == ("scheduled", 1, 1)
    assert action.runs_at == timezone.now() + NOTICE


@pytest.mark.parametrize("brake", ["everywhere", "in this cluster", "alarm"])
def test_nothing_says_that_held_work_is_about_to_stop(east, people, client_as, api_as, events, brake):
    rule = {"compute_below": 5, "memory_below": 10, "duration_hours": 1}
    action = scheduled(east, evidence=rule | {"checked_at": timezone.now().isoformat()})
    tell(action)
    if brake == "everywhere":
        update_options(OPS, automation_paused=True)
    elif brake == "in this cluster":
        update_cluster(OPS, east, automation_paused=True)
    else:
        update_options(OPS, alarm_min_workloads=1)
        gate.check_alarm(east, SimpleNamespace(workloads=()), set(), timezone.now())

    member = client_as(people.member)
    assert "About to be stopped" not in words(member.get("/admin/ai/schedule"))
    assert "Runs in" not in words(member.get("/admin/ai/approvals?tab=scheduled"))
    page = words(member.get(reverse("action-detail", args=[action.uuid])))
    assert "will be stopped" not in page and "Runs from" not in page and brake in page
    assert api_as(people.member).get(f"/api/v1/actions/{action.uuid}/").json()["runs_at"] is None


def test_an_approval_during_a_pause_says_that_it_waits(east, people, client_as):
    update_options(OPS, automation_paused=True)
    sent = {"selected": make_action(east).uuid}
    page = words(client_as(people.admin).post(reverse("actions-approve"), sent, follow=True))
    assert "Automation is paused everywhere." in page and "then stops it" not in page


@pytest.mark.parametrize(("second", "left"), [(1, 48), (72, 72)])
def test_a_second_snooze_never_shortens_the_first(east, time_machine, second, left):
    time_machine.move_to(timezone.now(), tick=False)
    action = make_action(east)
    services.snooze(OPS, action, hours=48)
    services.snooze(OPS, action, hours=second)
    assert Action.objects.get().snoozed_until == timezone.now() + timedelta(hours=left)
    assert records.when(action.snoozed_until) in Entry.objects.first().summary


def test_the_log_names_the_approver_only_for_what_they_approved(east):
    action = make_action(east, approved_at=timezone.now(), decided_by="admin")
    others = ("snoozed", "withdrawn", "revert-requested", "reverted", "revert-failed", "resumed-elsewhere")
    for verb in ("done", "failed", *others):
        records.record(Actor("member", "user"), verb, action, "It happened.")
    assert set(Entry.objects.filter(approved_by="admin").values_list("event", flat=True)) == {
        "action.done",
        "action.failed",
    }


STOPPED = {"state": "done", "in_effect": True}


@pytest.mark.parametrize(
    ("page", "fields", "says", "offers"),
    [
        ("snooze", STOPPED, "has been stopped", ["Resume"]),
        ("snooze", {**STOPPED, "irreversible_because": "It is a bare pod."}, "has been stopped", []),
        ("snooze", {"state": "running"}, "is being stopped", []),
        ("snooze", {"state": "withdrawn", "detail": "It got back to work."}, "It got back to work.", []),
        ("snooze", {"state": "reverted"}, "has been resumed", []),
        ("approve", STOPPED, "has been stopped", ["Resume"]),
        ("approve", {"state": "rejected"}, "rejected", []),
        ("reject", {"state": "scheduled", "approved_at": timezone.now()}, "already approved", ["Snooze"]),
        ("revert", {"state": "pending"}, "nothing to revert", ["Approve", "Reject", "Snooze"]),
        ("revert", {"state": "reverted"}, "has been resumed", []),
        ("revert", {"state": "done"}, "deleted or replaced", []),
    ],
)
def test_a_decision_page_that_is_opened_too_late_says_how_things_stand(
    east, people, client_as, page, fields, says, offers
):
    action = make_action(east, **fields)
    reply = client_as(people.admin).get(reverse(f"actions-{page}"), {"selected": action.uuid})
    assert says in words(reply) and 'name="comment"' not in reply.text
    assert "keeps running" not in reply.text
    assert [link.label for link in reply.context["view"].buttons] == ["Details", *offers]


def test_the_link_of_a_replaced_notice_leads_to_the_stop_that_replaced_it(east, people, client_as):
    old, new = make_action(east, state="withdrawn"), scheduled(east)
    Action.objects.update(target_uid="same")
    reply = client_as(people.member).get(reverse("actions-snooze"), {"selected": old.uuid})
    assert "newer" in words(reply) and f"snooze?selected={new.uuid}" in reply.text
