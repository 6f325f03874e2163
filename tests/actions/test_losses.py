"""A stop that loses something waits for a person, and says what goes."""

import pytest
from django.urls import reverse

from actions import services
from actions.notifications import messages
from clusters.kube import resources
from core.accounts.actor import Actor
from portal.sandbox import manifests
from tests.support import wait_until
from tests.support.work import STRATEGY

GOES = "The files in the volume work are deleted."
SCRATCH = "gpuportal/scratch"


def with_files(namespace, name, template, **options):
    template["spec"]["volumes"] = [{"name": volume, "emptyDir": {}} for volume in ("work", "istio-data")]
    template["metadata"]["annotations"] |= {"sidecar.istio.io/status": "{}"}
    return manifests.deployment(namespace, name, template, **options)


def without_volumes(namespace, name, template, **options):
    template["spec"]["volumes"] = []
    return manifests.notebook(namespace, name, template, **options)


def mark(work, value):
    work.patch({"metadata": {"annotations": {SCRATCH: value}}})


@pytest.mark.parametrize(
    ("build", "scope", "lost"),
    [(with_files, "inference_service", GOES), (without_volumes, "container_instance", "no persistent volume")],
)
def test_it_waits_for_approval_says_what_goes_and_can_be_resumed(
    work, pipeline, people, client_as, api_as, build, scope, lost
):
    work.start(build=build)
    pipeline.strategy(scope=scope, mode="automatic")
    pipeline.run_pass()
    pipeline.execute()
    action = pipeline.action()
    assert (action.state, action.undoable, len(work.running())) == ("pending", True, 1)

    for address in (
        f"{reverse('actions-approve')}?selected={action.uuid}",
        reverse("action-detail", args=[action.uuid]),
        reverse("workload-detail", args=[action.workload.uuid]),
    ):
        assert lost in client_as(people.admin).get(address).text
    for path in (f"actions/{action.uuid}", f"workloads/{action.workload.uuid}"):
        [loss] = api_as(people.admin).get(f"/api/v1/{path}/").json()["losses"]
        assert lost in loss

    pipeline.approve()
    pipeline.execute()
    assert (pipeline.action().state, work.running()) == ("done", [])
    services.revert(Actor.system("ops"), action)
    pipeline.execute()
    wait_until(work.running, what="its pod to come back")


def test_a_policy_that_calls_local_data_scratch_stops_it_unasked(work, pipeline):
    work.start(build=with_files)
    pipeline.strategy(mode="automatic", local_data_is_scratch=True)
    pipeline.run_pass()
    pipeline.execute()
    assert (pipeline.action().state, pipeline.action().losses) == ("done", [GOES])


def test_the_preview_and_the_notice_say_what_goes(work, pipeline, people, api_as):
    work.start(build=with_files)
    preview = api_as(people.admin).post("/api/v1/recycle-strategies/preview/", STRATEGY, format="json").json()
    [row] = [row for row in preview["workloads"] if row["namespace"] == work.namespace]
    assert (row["losses"], row["needs_approval"], row["undoable"]) == ([GOES], True, True)

    pipeline.strategy(mode="automatic", notice_minutes=30, local_data_is_scratch=True)
    pipeline.run_pass()
    [event] = work.events()
    assert GOES in event["message"] and GOES in messages.notice(pipeline.action()).paragraphs


def test_an_approval_does_not_cover_a_loss_that_its_approver_was_not_shown(work, pipeline):
    work.start(build=with_files, annotations={SCRATCH: "work"})
    pipeline.strategy()
    pipeline.run_pass()
    pipeline.approve()
    mark(work, None)
    pipeline.execute()
    assert (pipeline.action().state, len(work.running())) == ("withdrawn", 1)

    pipeline.run_pass()
    assert (pipeline.action().state, pipeline.action().losses) == ("pending", [GOES])


def test_a_stop_that_was_scheduled_before_losses_were_stored_is_checked_anew(work, pipeline):
    work.start(build=with_files)
    pipeline.strategy(mode="automatic")
    pipeline.run_pass()
    pipeline.cluster.actions.update(state="scheduled", detail="", losses=[])
    pipeline.execute()
    assert (pipeline.action().state, work.get(resource=resources.DEPLOYMENT)["spec"]["replicas"]) == ("withdrawn", 1)


def test_a_waiting_stop_becomes_automatic_once_its_owner_calls_the_files_scratch(work, pipeline):
    work.start(build=with_files)
    pipeline.strategy(mode="automatic")
    pipeline.run_pass()
    mark(work, "true")
    pipeline.run_pass()
    pipeline.execute()
    assert (pipeline.action().state, pipeline.action().losses) == ("done", [])
