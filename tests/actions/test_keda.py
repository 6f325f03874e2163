"""A stop under KEDA. Each test plays KEDA's part itself, at the moment that matters."""

import pytest

from actions import services
from clusters.adapters.steps.keda import PauseScaler
from clusters.adapters.steps.stops import StopStep
from clusters.kube.resources import DEPLOYMENT, SCALED_OBJECT, STATEFUL_SET
from core.accounts.actor import Actor
from portal.sandbox import manifests
from tests.actions.test_kinds import as_written
from tests.support.operator_kinds import installed, scaled_object

pytestmark = pytest.mark.real

PAUSED = "autoscaling.keda.sh/paused-replicas"
TARGETS = {
    "Deployment": (manifests.deployment, DEPLOYMENT, "inference_service"),
    "StatefulSet": (manifests.stateful_set, STATEFUL_SET, "container_instance"),
}


@pytest.fixture(scope="module", autouse=True)
def keda(sandbox_cluster):
    with installed(sandbox_cluster.kube, SCALED_OBJECT):
        yield


def start(work, pipeline, kind="Deployment", annotations=None, **options):
    build, resource, scope = TARGETS[kind]
    work.start(build=build, replicas=3, **options)
    manifests.apply(work.kube, scaled_object(work.namespace, "app", kind=kind, annotations=annotations))
    pipeline.strategy(scope=scope)
    return resource


def scale(work, count, resource=DEPLOYMENT):
    work.kube.patch(resource, "app", work.namespace, {"spec": {"replicas": count}}, subresource="scale")


def pause(work):
    return work.get(resource=SCALED_OBJECT)["metadata"].get("annotations", {}).get(PAUSED)


def written(work, resource=DEPLOYMENT):
    return as_written(work.get(resource=resource)), as_written(work.get(resource=SCALED_OBJECT))


def once_paused(monkeypatch, react):
    def advance_and_react(step, run):
        StopStep.advance(step, run)
        react()
        return ""

    monkeypatch.setattr(PauseScaler, "advance", advance_and_react)


@pytest.mark.parametrize(("earlier", "keda_is_first"), [(None, True), ({PAUSED: "3"}, False)])
def test_both_come_back_as_they_were_whoever_scales_it_down(work, pipeline, monkeypatch, earlier, keda_is_first):
    start(work, pipeline, annotations=earlier)
    before = written(work)
    if keda_is_first:
        once_paused(monkeypatch, lambda: scale(work, 0))
    action = pipeline.stop()
    assert (action.state, pause(work), work.replicas(), work.running()) == ("done", "0", 0, [])
    pipeline.run_pass()
    assert (pipeline.workload().status, pipeline.action().state) == ("stopped", "done")

    services.revert(Actor.system("ops"), action)
    pipeline.execute()
    assert (pipeline.action().state, written(work)) == ("reverted", before)


def test_a_stop_that_fails_after_keda_has_scaled_it_down_gives_the_count_back(work, pipeline, monkeypatch):
    def scale_down_and_fail():
        scale(work, 0)
        raise RuntimeError

    start(work, pipeline)
    before = written(work)
    once_paused(monkeypatch, scale_down_and_fail)
    assert (pipeline.stop().state, written(work)) == ("failed", before)


def test_lifting_the_pause_by_hand_restores_the_count(work, pipeline):
    start(work, pipeline)
    before = written(work)
    pipeline.stop()
    work.patch({"metadata": {"annotations": {PAUSED: None}}}, resource=SCALED_OBJECT)
    pipeline.run_pass()
    assert (pipeline.action().state, written(work)) == ("reverted", before)


@pytest.mark.parametrize(
    ("kind", "options"),
    [("Deployment", {}), ("StatefulSet", {"persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"}})],
)
def test_scaling_up_by_hand_lifts_the_pause_even_if_the_stop_cannot_be_undone(work, pipeline, kind, options):
    resource = start(work, pipeline, kind, **options)
    assert (pipeline.stop().state, pause(work)) == ("done", "0")
    scale(work, 1, resource)
    pipeline.run_pass()
    target = work.get(resource=resource)
    assert (pipeline.action().state, pause(work), target["spec"]["replicas"]) == ("reverted", None, 1)
    assert pipeline.action().detail == "It was resumed outside the portal."
    assert not [key for key in target["metadata"].get("annotations", {}) if key.startswith("gpuportal/")]


@pytest.mark.parametrize("kind", TARGETS)
def test_a_scale_up_that_keda_took_back_still_resumes_it(work, pipeline, monkeypatch, kind):
    resource = start(work, pipeline, kind)
    before = written(work, resource)
    once_paused(monkeypatch, lambda: scale(work, 0, resource))
    pipeline.stop()
    scale(work, 1, resource)
    scale(work, 0, resource)
    pipeline.run_pass()
    assert (pipeline.action().state, written(work, resource)) == ("reverted", before)
    assert "its size before the stop, 3" in pipeline.action().detail


def test_one_edit_of_a_stopped_workload_does_not_resume_it(work, pipeline):
    start(work, pipeline)
    pipeline.stop()
    work.patch({"spec": {"minReadySeconds": 5}})
    pipeline.run_pass()
    assert (pipeline.action().state, pipeline.workload().status, pause(work)) == ("done", "stopped", "0")


def test_deleting_a_stopped_workload_lifts_the_pause(work, pipeline):
    start(work, pipeline)
    pipeline.stop()
    work.kube.delete(DEPLOYMENT, "app", work.namespace)
    pipeline.run_pass()
    assert (pipeline.action().in_effect, pause(work)) == (False, None)
