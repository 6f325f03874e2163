import pytest

from actions import gate
from actions.plugins import RECORDERS
from core.accounts.actor import Actor
from core.registry import import_path
from policies.gpu import services
from policies.gpu.sync import copies
from portal.admin.options.services import update_options
from tests.policies.gpu.samples import API, PAGES, edit, manifest, save


@pytest.fixture(autouse=True)
def without_sync(keep):
    del keep(RECORDERS)[import_path(copies.keep_in_step)]


def test_status_follows_an_action_and_hides_it_from_other_workspaces(people, api_as, client_as, work, pipeline):
    work.start()
    policy = save(mode="Approve", namespaces=[work.namespace, "research"])
    url = f"{API}{policy.uuid}/"
    pipeline.run_pass()
    status = api_as(people.viewer).get(url).json()["status"]
    assert (status["pendingApprovals"], status["blockedBy"]) == (1, None)
    assert status["lastAction"]["uuid"] == str(pipeline.action().uuid)
    assert f"{work.namespace}/app" in client_as(people.viewer).get(f"{PAGES}/{policy.uuid}").text
    assert "1 to approve" in client_as(people.viewer).get(PAGES).text

    update_options(Actor.system(), automation_paused=True)
    pipeline.approve()
    gate.release(pipeline.cluster.pk)
    status = api_as(people.viewer).get(url).json()["status"]
    assert (status["pendingApprovals"], status["blockedBy"]) == (0, "Automation is paused everywhere.")
    status = api_as(people.member).get(url).json()["status"]
    assert (status["lastAction"], status["blockedBy"]) == (None, None)
    assert work.namespace not in client_as(people.member).get(f"{PAGES}/{policy.uuid}").text


def test_editing_pausing_and_deleting_each_withdraw_what_is_open(work, pipeline):
    work.start()
    policy, system = save(namespaces=[work.namespace]), Actor.system()
    for change in (
        lambda: edit(policy, namespaces=[work.namespace], window="Sat 02:00-06:00 UTC"),
        lambda: services.set_paused(system, policy, True),
        lambda: services.delete_policy(system, policy),
    ):
        services.set_paused(system, policy, False)
        pipeline.run_pass()
        assert pipeline.action().state == "recommended"
        change()
        assert pipeline.action().state == "withdrawn"


def test_a_preview_says_what_would_stop_and_which_older_policy_decides(people, api_as, work, pipeline):
    work.start(), work.start("busy", use={"compute": 80})
    admin, body = api_as(people.admin), manifest("draft", namespaces=[work.namespace])

    def outcomes(reply):
        return {row["name"]: row["outcome"] for row in reply.json()["workloads"]}

    assert outcomes(admin.post(f"{API}preview/", body)) == {"app": "stop", "busy": "spared"}
    older = save("older", namespaces=[work.namespace])
    assert {row["reason"] for row in admin.post(f"{API}preview/", body).json()["workloads"]} == {
        "The GPU policy older decides."
    }
    assert outcomes(admin.post(f"{API}{older.uuid}/preview/")) == {"app": "stop", "busy": "spared"}
    assert not pipeline.cluster.actions.exists()
