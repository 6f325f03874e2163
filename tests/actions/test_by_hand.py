"""A person stops, holds, releases and cancels work, through the same runner as a policy."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from actions import wakes
from actions.models import Action
from actions.runner import executor
from clusters.kube import resources
from core.accounts.models import Membership, Namespace
from core.audit.models import Entry
from core.errors import Unreachable
from portal.sandbox import manifests
from tests.actions.test_kinds import as_written
from tests.actions.test_losses import GOES, with_files
from tests.support import wait_until

BUSY = {"compute": 90}


@pytest.fixture
def ask(pipeline, people, api_as, namespace):
    Namespace.objects.create(name=namespace, workspace=people.research)

    def post(verb, user=people.workspace_admin, name="app", **body):
        return api_as(user).post(f"/api/v1/workloads/{pipeline.workload(name).uuid}/{verb}/", body)

    return post


def submit(work, pipeline, build=manifests.volcano_job):
    """A job that no node can take."""
    manifests.apply(work.kube, build(work.namespace, "app", manifests.pod_template(gpus=64)))
    pipeline.run_pass()


@pytest.mark.main_job
def test_busy_exempt_work_is_stopped_during_a_pause_and_resumes_to_what_it_was(work, pipeline, ask, people):
    work.start(replicas=2, use=BUSY, annotations={"gpuportal/exempt-until": "2999-01-01"})
    before = as_written(work.get())
    channel = people.research.channels.create(name="team", service="Webhook", encrypted_url="unreadable")
    pipeline.cluster.automation_paused = True
    pipeline.cluster.save()
    pipeline.run_pass()
    assert pipeline.workload().idle_state == "busy"

    reply = ask("stop", comment="Wrong data").json()
    assert (reply["state"], reply["by_hand"], reply["decided_by"]) == ("running", "stop", "workspace-admin")
    pipeline.run_pass()
    pipeline.execute()
    pipeline.run_pass()
    assert (pipeline.action().state, pipeline.workload().status, work.running()) == ("done", "stopped", [])
    done = Entry.objects.get(event="action.done")
    assert (done.actor, done.actor_kind, done.reversible) == ("workspace-admin", "user", True)
    assert "workspace-admin stopped Deployment" in channel.deliveries.get().body
    assert ask("stop").status_code == 409

    assert ask("resume").status_code == 200
    pipeline.execute()
    assert as_written(work.get()) == before


def test_only_its_owner_among_members_may_stop_it_or_undo_that(work, pipeline, ask, people, api_as):
    work.start()
    pipeline.run_pass()
    assert [ask(verb, people.member).status_code for verb in ("stop", "hold", "release", "cancel")] == [403] * 4

    rows = pipeline.cluster.workloads
    rows.update(owner_user=people.member)
    assert [ask(verb, people.member).status_code for verb in ("cancel", "stop")] == [403, 200]
    pipeline.execute()

    rows.update(owner_user=None)
    entry = f"/api/v1/audit/{Entry.objects.get(event='action.done').uuid}/"
    member = api_as(people.member)
    assert (ask("resume", people.member).status_code, member.get(entry).json()["can_revert"]) == (403, False)
    assert member.post(f"{entry}revert/").status_code == 403
    rows.update(owner_user=people.member)
    assert member.get(entry).json()["can_revert"]
    Membership.objects.filter(user=people.member).delete()
    assert ask("resume", people.member).status_code == 404


def test_it_replaces_a_policys_proposal_and_follows_a_change_of_size(work, pipeline, ask):
    work.start()
    pipeline.strategy()
    pipeline.run_pass()
    proposed = pipeline.action()
    ask("stop")
    assert ask("stop").status_code == 409
    work.patch({"spec": {"replicas": 2}})
    pipeline.execute()
    proposed.refresh_from_db()
    assert (proposed.state, pipeline.action().state, work.replicas()) == ("withdrawn", "done", 0)
    ask("resume")
    pipeline.execute()
    assert work.replicas() == 2


def test_the_wake_of_an_earlier_stop_does_not_undo_it(work, pipeline, ask):
    work.start()
    pipeline.strategy()
    earlier = pipeline.stop()
    Action.objects.update(wake_at=timezone.now())
    work.patch({"spec": {"replicas": 1}})
    ask("stop")
    pipeline.execute()
    wakes.wake(earlier.pk)
    pipeline.execute()
    earlier.refresh_from_db()
    assert (earlier.state, pipeline.action().state, work.replicas()) == ("reverted", "done", 0)
    assert not Action.objects.due_to_wake().exists()


def test_stopping_and_restarting_it_twice_does_not_spare_it_from_policies(work, pipeline, ask):
    work.start()
    for _ in range(2):
        pipeline.run_pass()
        ask("stop")
        pipeline.execute()
        work.patch({"spec": {"replicas": 1}})
        wait_until(work.running)
    pipeline.run_pass()
    assert list(Action.objects.values_list("state", "quiet_until")) == [("reverted", None)] * 2


def test_a_loss_must_be_accepted(work, pipeline, ask, people, client_as):
    work.start(build=with_files)
    pipeline.run_pass()
    refused = ask("stop")
    assert (refused.status_code, GOES in refused.json()["detail"]) == (409, True)

    # As if the page had been opened before the loss was known.
    pages, address = client_as(people.admin), reverse("workload-stop", args=[pipeline.workload().uuid])
    assert GOES in pages.get(address).text
    pipeline.cluster.workloads.update(losses=[])
    assert f'name="loss" value="{GOES}"' in pages.post(address).text
    assert not Action.objects.exists()

    assert pages.post(address, {"loss": GOES}).status_code == 302
    Action.objects.update(losses=[])
    pipeline.execute()
    assert (pipeline.action().state, work.replicas()) == ("withdrawn", 1)

    assert ask("stop", accept_losses=True).json()["losses"] == [GOES]
    pipeline.execute()
    assert work.replicas() == 0


@pytest.mark.parametrize(
    ("options", "verb", "why"),
    [
        ({"build": manifests.pod}, "stop", "It cannot be resumed"),
        ({"build": manifests.job, "labels": {"kueue.x-k8s.io/queue-name": "a"}}, "stop", "Kueue"),
        ({}, "hold", "It has started"),
        ({}, "cancel", "Only a job"),
        ({}, "release", "is not held"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_reason(work, pipeline, ask, options, verb, why):
    work.start(**options)
    pipeline.run_pass()
    reply = ask(verb)
    assert (reply.status_code, why in reply.json()["detail"], Action.objects.count()) == (409, True, 0)


def test_a_waiting_job_is_held_released_and_cancelled(work, pipeline, ask):
    def phase():
        return work.get(resource=resources.VOLCANO_JOB).get("status", {}).get("state", {}).get("phase")

    submit(work, pipeline)
    assert ask("hold").json()["title"].startswith("Hold Volcano Job")
    pipeline.execute()
    wait_until(lambda: phase() == "Aborted", what="the hold")
    pipeline.run_pass()
    assert pipeline.cluster.job_histories.get(name="app").entries.get(kind="stopped").cause == "by_hand"

    assert ask("release").status_code == 200
    pipeline.execute()
    wait_until(lambda: phase() == "Pending", what="the release")

    assert ask("cancel").json()["undoable"] is False
    pipeline.execute()
    assert (pipeline.action().state, work.get(resource=resources.VOLCANO_JOB)) == ("done", None)
    assert ask("resume").status_code == 409


def test_a_hold_is_called_off_if_the_work_has_started(work, pipeline, ask):
    submit(work, pipeline, manifests.deployment)
    ask("hold")
    work.patch({"spec": {"template": manifests.pod_template(gpus=1, labels={"work": "app"})}})
    wait_until(work.running, what="it to start")
    pipeline.execute()
    assert (pipeline.action().state, work.replicas()) == ("withdrawn", 1)


def test_a_cancelled_job_leaves_no_pods(work, pipeline, ask):
    work.start(build=manifests.job, use=BUSY)
    pipeline.run_pass()
    ask("cancel")
    pipeline.execute()
    assert (pipeline.action().state, work.get(resource=resources.JOB), work.running()) == ("done", None, [])


def test_it_outlasts_a_short_outage_but_not_a_long_one(work, pipeline, ask, monkeypatch):
    def silent(*_):
        raise Unreachable("No answer.")

    work.start()
    pipeline.run_pass()
    ask("stop")
    with monkeypatch.context() as patch:
        patch.setattr("actions.runner.by_hand.observe", silent)
        executor.execute(pipeline.action().pk)
    pipeline.run_pass()
    assert (pipeline.action().state, pipeline.action().detail) == ("running", "No answer.")

    Action.objects.update(created_at=timezone.now() - timedelta(minutes=16), lease_until=timezone.now())
    pipeline.execute()
    assert (pipeline.action().state, work.replicas()) == ("withdrawn", 1)
