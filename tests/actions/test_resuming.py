"""Reverts, and resumes that the portal did not make."""

from datetime import timedelta

import pytest
from django.utils import timezone

from actions import services
from actions.models import Action
from clusters.kube import resources
from core.accounts.actor import Actor
from core.audit.models import Entry
from core.errors import Conflict
from core.options.models import Options
from portal.sandbox import manifests
from tests.support import wait_until

OPS = Actor.system("ops")


@pytest.fixture
def stopped(work, pipeline):
    work.start(replicas=3)
    pipeline.strategy()
    return pipeline.stop()


def test_revert_is_refused_when_the_field_has_changed(work, stopped):
    work.patch({"spec": {"replicas": 1}})
    with pytest.raises(Conflict, match="has been changed"):
        services.revert(OPS, stopped)
    assert work.replicas() == 1


def test_revert_is_refused_when_another_object_has_the_name(work, pipeline, stopped):
    work.kube.delete(resources.DEPLOYMENT, "app", work.namespace)
    manifests.apply(work.kube, manifests.deployment(work.namespace, "app", manifests.pod_template(), replicas=0))
    with pytest.raises(Conflict, match="deleted or replaced"):
        services.revert(OPS, stopped)
    pipeline.run_pass()
    assert (pipeline.action().is_revertible, work.replicas()) == (False, 0)


def test_revert_keeps_other_edits_runs_while_paused_and_happens_once(work, pipeline, stopped):
    work.patch({"metadata": {"labels": {"team": "ml"}}})
    Options.objects.update(automation_paused=True)
    services.revert(OPS, stopped)
    with pytest.raises(Conflict, match="nothing to revert"):
        services.revert(OPS, stopped)
    pipeline.execute()
    assert (work.replicas(), work.get()["metadata"]["labels"]["team"]) == (3, "ml")
    assert Entry.objects.get(event="action.reverted").actor == "ops"


def test_a_size_chosen_after_the_revert_was_asked_for_is_kept(work, pipeline, stopped):
    services.revert(OPS, stopped)
    work.patch({"spec": {"replicas": 1}})
    pipeline.execute()
    assert work.replicas() == 1


def test_a_resume_by_hand_keeps_its_size_clears_the_stored_value_and_restarts_the_clock(work, pipeline, stopped):
    work.patch({"spec": {"replicas": 1}})
    wait_until(work.running)
    pipeline.run_pass()
    assert (pipeline.action().state, work.replicas()) == ("reverted", 1)
    assert not [key for key in work.get()["metadata"].get("annotations", {}) if key.startswith("gpuportal/")]
    assert pipeline.workload().idle_state == "unknown"
    assert pipeline.action().quiet_until is None


def put_back_and_let_idle(work, pipeline):
    """What Argo CD's self-heal does, and then an hour or more of nothing."""
    work.patch({"spec": {"replicas": 1}}, resource=resources.STATEFUL_SET)
    wait_until(work.running)
    pipeline.run_pass()
    long_ago = timezone.now() - timedelta(hours=2)
    for stop in Action.objects.exclude(ended_at=None):
        stop.finished_at, stop.ended_at = long_ago - (stop.ended_at - stop.finished_at), long_ago
        stop.save()
    started = manifests.timestamp(long_ago)
    [status] = work.running()[0]["status"]["containerStatuses"]
    backdated = {"startTime": started, "containerStatuses": [status | {"state": {"running": {"startedAt": started}}}]}
    work.kube.patch(resources.POD, "app-0", work.namespace, {"status": backdated}, subresource="status")
    pipeline.run_pass()
    pipeline.execute()


@pytest.mark.parametrize("minutes_between", [0, 11])
def test_what_is_put_back_quickly_twice_is_left_alone_for_a_day(work, pipeline, minutes_between):
    work.start(build=manifests.stateful_set)
    pipeline.strategy(scope="container_instance", mode="automatic")
    pipeline.run_pass()
    pipeline.execute()
    Action.objects.update(finished_at=timezone.now() - timedelta(minutes=minutes_between))
    put_back_and_let_idle(work, pipeline)
    assert list(Action.objects.values_list("state", flat=True)) == ["done", "reverted"]

    put_back_and_let_idle(work, pipeline)
    if minutes_between:
        assert (Action.objects.count(), work.running()) == (3, [])
    else:
        assert (Action.objects.count(), len(work.running())) == (2, 1)
        assert "RespectIgnoreDifferences" in pipeline.workload().spared_because
        assert "IdleStopUndone" in [event["reason"] for event in work.events()]
