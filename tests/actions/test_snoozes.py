"""A snooze says who set it, and a policy can limit their total."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from actions.models import Action
from actions.notifications import messages
from core.accounts.actor import Actor
from core.accounts.models import Namespace
from policies.gpu.format import manifest_from
from policies.gpu.loading import policy_of
from policies.gpu.services import create_policy
from recycling.services import update_strategy
from tests.portal.routes import gpu_manifest
from tests.support.work import STRATEGY


@pytest.fixture
def strategy(work, pipeline, people, namespace):
    Namespace.objects.create(name=namespace, workspace=people.research)
    work.start()
    strategy = pipeline.strategy(max_snooze_hours=10)
    pipeline.run_pass()
    return strategy


@pytest.fixture
def snooze(strategy, pipeline, people, api_as):
    return lambda user=people.member, **body: api_as(user).post(
        f"/api/v1/actions/{pipeline.action().uuid}/snooze/", body
    )


def summary(reply):
    return [reply.json()[name] for name in ("snoozed_by", "snoozed_hours", "snooze_hours_left")]


def test_snoozes_add_up_to_the_limit_and_then_it_is_a_request(snooze, pipeline, people, client_as):
    assert summary(snooze(hours=4)) == ["member", 4, 6]
    assert summary(snooze(people.approver, hours=1)) == ["member", 4, 6]
    assert "at most 9.9" in snooze(hours=11).json()["hours"][0]

    Action.objects.update(snoozed_until=timezone.now())
    assert summary(snooze(people.approver)) == ["approver", 10, 0]
    refused = snooze(people.admin, hours=12)
    assert (refused.status_code, "ask for an exemption" in refused.json()["detail"]) == (409, True)

    action, pages = pipeline.action(), client_as(people.member)
    page = pages.get(reverse("actions-snooze", query={"selected": action.uuid}))
    [_, ask] = page.context["view"].buttons
    assert (ask.label, pages.get(ask.url).status_code) == ("Ask for an exemption", 200)
    assert "To keep it, ask for an exemption" in messages.notice(action).body
    assert "by approver" in pages.get(reverse("action-detail", args=[action.uuid])).text


@pytest.mark.parametrize(
    ("ended_hours_ago", "expected"), [(-1, (4, "member")), (0.5, (4, "")), (5, (0, ""))], ids=["on", "over", "before"]
)
def test_a_new_proposal_keeps_the_total_of_the_same_idle_period(snooze, strategy, pipeline, ended_hours_ago, expected):
    """The workload has been idle for three hours."""
    earlier = snooze(hours=4).json()["uuid"]
    Action.objects.update(snoozed_until=timezone.now() - timedelta(hours=ended_hours_ago))
    update_strategy(Actor.system(), strategy, compute_below=6)
    pipeline.run_pass()
    action = pipeline.action()
    assert str(action.uuid) != earlier
    assert (action.snoozed_for / timedelta(hours=1), action.snoozed_by) == expected


def test_both_kinds_of_policy_take_a_limit(people, api_as):
    reply = api_as(people.admin).post("/api/v1/recycle-strategies/", STRATEGY | {"max_snooze_hours": -1})
    assert list(reply.json()) == ["max_snooze_hours"]
    manifest = gpu_manifest("idle")
    manifest["spec"]["idle"]["maxSnooze"] = "48h"
    assert policy_of(create_policy(Actor.system(), manifest_from(manifest)).policy).max_snooze == timedelta(hours=48)
