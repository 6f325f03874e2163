"""Pages say what happened and where to go next, so that nobody needs the manual for a first day."""

from datetime import timedelta

import pytest
from django.utils import timezone
from django.utils.html import strip_tags

from actions.models import Action
from clusters.connections.models import Cluster, Connection
from core.accounts.actor import Actor
from core.options.models import Options
from core.ui.lists import ListPage
from policies.config.scopes import Slot
from policies.config.services import store
from tests.portal.routes import CONFIG, RECYCLE, all_routes, plant


@pytest.fixture
def own(people, tmp_path):
    return plant(
        "research", Cluster.objects.create(name="east", connection=Connection.FILE, kubeconfig_path=tmp_path / "absent")
    )


def words(response):
    return " ".join(strip_tags(response.text).split())


def change(action, **fields):
    Action.objects.filter(pk=action.pk).update(**fields)


def test_a_member_finds_the_notice_on_the_overview_and_is_offered_only_what_they_may_do(own, people, client_as):
    member, action = client_as(people.member), own["pending"]
    assert "About to be stopped" not in words(member.get("/admin/ai/schedule"))
    change(action, state="scheduled", notice_until=timezone.now() + timedelta(minutes=20, seconds=50))

    overview = words(member.get("/admin/ai/schedule"))
    assert "Stop research-pending Deployment in research · runs in 20 min 2 GPUs Snooze" in overview
    assert "It will be stopped in 20 min" in words(member.get(f"/admin/ai/approvals/{action.uuid}"))
    for user, offered in (
        (people.member, ["Snooze"]),
        (people.viewer, []),
        (people.workspace_admin, ["Approve", "Reject", "Snooze"]),
    ):
        assert [
            link.label for link in client_as(user).get("/admin/ai/approvals").context["view"].bulk_actions
        ] == offered


def test_an_actions_page_follows_it_only_while_it_is_under_way(own, people, client_as):
    admin, action = client_as(people.admin), own["pending"]
    for state, follows in (("pending", False), ("scheduled", True), ("running", True), ("failed", False)):
        change(action, state=state)
        assert ('hx-trigger="every' in admin.get(f"/admin/ai/approvals/{action.uuid}").text) == follows, state


def test_a_stopped_workload_and_its_job_say_who_stopped_them(own, people, client_as):
    member, stop, job = client_as(people.member), own["done"], own["job"]
    assert "stopped it" not in words(member.get(f"/admin/ai/jobs/{job.uuid}"))
    job.workload = own["stopped"]
    job.save()
    change(stop, finished_at=timezone.now() - timedelta(hours=3), approved_at=timezone.now(), decided_by="approver")

    for address in (f"/admin/ai/jobs/{job.uuid}", f"/admin/ai/workloads/{job.workload.uuid}"):
        assert f"The policy {stop.policy_name} stopped it 3 h ago, approved by approver." in words(member.get(address))


def test_a_waiting_workload_leads_to_why(own, people, client_as):
    member, waiting = client_as(people.member), Action.objects.get(state="rejected").workload
    job = own["job"]
    job.workload = waiting
    job.save()
    buttons = member.get(f"/admin/ai/workloads/{waiting.uuid}").context["view"].buttons
    [why] = [link for link in buttons if link.label == "Why it waits"]
    assert str(job.uuid) in member.get(why.url).text


def test_a_workspaces_policy_says_when_a_global_limit_would_beat_it(own, people, client_as):
    def is_told():
        return "even over a stricter one" in client_as(people.admin).get(f"/{CONFIG}?workspace=research").text

    assert not is_told()
    store(Actor.system(), Slot("experiments", None), "constraints: {resources: {max_slots: 16}}")
    assert is_told()
    Options.objects.update(workspaces_may_tighten_limits=True)
    assert not is_told()


def test_disabling_a_strategy_names_the_proposals_that_go_with_it(own, people, client_as):
    page = words(client_as(people.admin).get(f"/{RECYCLE}/{own['strategy'].uuid}/disable"))
    assert "research/research-pending” is withdrawn" in page
    assert "research-done" not in page


def test_filters_suggest_only_the_workspaces_that_one_may_see(people, client_as):
    for address in ("/admin/ai/workloads", "/admin/ai/reports"):
        assert '<option value="vision">' in client_as(people.admin).get(address).text
        page = client_as(people.member).get(address).text
        assert '<option value="research">' in page and 'vision"' not in page


def test_every_list_has_a_filter_bar():
    lists = [route.view for route in all_routes() if isinstance(route.view, type) and issubclass(route.view, ListPage)]
    assert lists and not [view for view in lists if not view.filterset_class]
