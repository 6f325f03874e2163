"""Channels that fail or hang."""

import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from actions.models import Action
from actions.notifications import outbox, sender, services
from actions.notifications.messages import Message
from actions.notifications.models import Channel, Delivery, SenderLease, Topic
from actions.notifications.sender import send_due
from clusters.connections.models import Cluster
from core.accounts.actor import Actor
from tests.support import wait_until
from tests.support.actions import make_action
from tests.support.inboxes import SECRET


def queue(channel, title="hello"):
    return outbox.write([channel], Message(Topic.STOPPED, title, ["text"]))[0]


def test_a_failing_channel_backs_off_shows_why_and_catches_up(channel, hook, time_machine, json_log):
    time_machine.move_to(timezone.now(), tick=False)
    inbox, hook.status, pauses = channel("inbox", hook.url()), 503, []
    queue(inbox, "first"), queue(inbox, "second")
    for _ in range(7):
        send_due()
        send_due()
        [retry_at] = set(Delivery.objects.values_list("next_attempt_at", flat=True))
        pauses.append((retry_at - timezone.now()).total_seconds())
        time_machine.move_to(retry_at, tick=False)

    assert pauses == [30, 60, 120, 240, 480, 900, 900]
    assert sum(Delivery.objects.values_list("attempts", flat=True)) == 7
    assert Channel.objects.get().error == "The service answered with HTTP status 503."
    assert "The channel inbox failed" in json_log() and SECRET not in json_log()

    hook.status = 200
    send_due()
    assert sorted(body["title"] for body in hook.sent_to("inbox")) == ["first", "second"]
    assert Channel.objects.get().standing[0] == "Working"


def test_a_message_is_given_up_after_a_day(channel, hook, time_machine):
    hook.status = 404
    queue(channel("inbox", hook.url()))
    time_machine.move_to(timezone.now() + timedelta(hours=25))
    send_due()
    assert Delivery.objects.values_list("state", "next_attempt_at").get() == ("failed", None)


def test_a_question_that_was_answered_meanwhile_is_not_sent(channel, hook):
    channel("approvers", hook.url())
    outbox.announce_proposals(make_action(Cluster.objects.create(name="east")).cluster)
    Action.objects.update(state="rejected")
    send_due()
    assert (Delivery.objects.get().state, hook.received) == ("dropped", [])


@pytest.mark.django_db(transaction=True)
def test_hanging_channels_occupy_one_worker_and_delay_no_other_channel(channel, hook, monkeypatch):
    monkeypatch.setattr(sender, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(sender, "ATTEMPT_SECONDS", 600)
    for number in range(6):
        hanging = channel(f"hangs-{number}", hook.url("hangs"))
        queue(hanging), queue(hanging)
    working = channel("working", hook.url())

    def worker():
        send_due()
        connection.close()

    first = threading.Thread(target=worker, daemon=True)
    first.start()
    wait_until(lambda: len(hook.hanging) == 6)
    # A second worker returns at once, and the first sends what is new.
    send_due()
    late = queue(working)
    wait_until(lambda: Delivery.objects.filter(pk=late.pk, state="sent").exists())
    assert len(hook.hanging) == 6 and not Channel.objects.exclude(error="").exists()

    hook.release.set()
    first.join(60)
    assert not first.is_alive() and Channel.objects.exclude(error="").count() == 6


def test_an_attempt_has_a_time_limit(channel, hook, monkeypatch):
    monkeypatch.setattr(sender, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(sender, "ATTEMPT_SECONDS", 0.1)
    queue(channel("hangs", hook.url("hangs")))
    send_due()
    assert Delivery.objects.values_list("state", "error").get() == ("queued", "The service did not answer in time.")


def test_a_dead_senders_work_is_taken_up(channel, hook, time_machine):
    SenderLease.objects.create(pk=1, lease_until=timezone.now() + timedelta(seconds=45))
    queue(channel("inbox", hook.url()))
    send_due()
    assert hook.received == []
    time_machine.move_to(timezone.now() + timedelta(seconds=46))
    send_due()
    assert len(hook.received) == 1


def test_a_lost_key_is_explained_and_a_new_url_gets_the_backlog(channel, hook):
    inbox = channel("inbox", hook.url())
    Channel.objects.update(encrypted_url="of another key")
    queue(inbox)
    send_due()
    assert "Enter the URL again" in Delivery.objects.get().error
    services.update_channel(Actor.system(), inbox, url=hook.url())
    send_due()
    assert len(hook.received) == 1


def test_a_channel_that_is_off_gets_nothing(channel, hook):
    inbox = channel("inbox", hook.url())
    queue(inbox)
    services.update_channel(Actor.system(), inbox, enabled=False)
    outbox.announce_proposals(make_action(Cluster.objects.create(name="east")).cluster)
    send_due()
    assert (Delivery.objects.get().state, hook.received) == ("dropped", [])
