"""Workers die, messages repeat and clusters go away. No effect is lost, and none happens twice."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier
from types import SimpleNamespace

import pytest
from django.db import connection
from django.utils import timezone

from actions import notices, passes, services, tasks
from actions.models import Action
from actions.plugins import PLANNERS, PlannerPlugin
from actions.runner import executor
from actions.runner.effects import Effects
from clusters.adapters.steps.stops import StopStep
from clusters.connections.models import Cluster, Pass
from clusters.kube import resources
from clusters.kube.client import ApiError
from core.accounts.actor import Actor
from core.audit.models import Entry
from core.errors import Conflict
from portal.sandbox import manifests
from tests.support import wait_until
from tests.support.actions import set_progress

OPS = Actor.system("ops")


class Killed(BaseException):
    pass


def crash(pipeline, monkeypatch, method, *, after, owner=StopStep):
    """The worker dies just before or just after that call. Its lease then runs out."""
    real = getattr(owner, method)

    def dying(*arguments):
        if after:
            real(*arguments)
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(owner, method, dying)
        executor.execute(pipeline.action().pk)
    executor.execute(pipeline.action().pk)
    assert pipeline.action().state == "running", "Nobody may take over while the lease lasts."
    Action.objects.update(lease_until=timezone.now())


@pytest.fixture
def approved(work, pipeline):
    work.start(replicas=3)
    pipeline.strategy()
    pipeline.run_pass()
    pipeline.approve()


@pytest.mark.parametrize("after", [False, True])
def test_a_crash_around_the_write_never_overwrites_the_stored_count(work, pipeline, approved, monkeypatch, after):
    crash(pipeline, monkeypatch, "advance", after=after)
    pipeline.execute()
    executor.execute(pipeline.action().pk)
    assert (pipeline.action().state, work.replicas()) == ("done", 0)
    assert json.loads(work.get()["metadata"]["annotations"]["gpuportal/restore"])["spec"] == {"replicas": 3}
    assert Entry.objects.filter(event="action.done").count() == 1


def test_recovery_checks_again_when_nothing_had_been_written(work, pipeline, approved, monkeypatch):
    crash(pipeline, monkeypatch, "advance", after=False)
    work.get_busy()
    pipeline.execute()
    assert (pipeline.action().state, work.replicas()) == ("withdrawn", 3)


def test_recovery_does_not_stop_again_what_was_resumed_meanwhile(work, pipeline, approved, monkeypatch):
    crash(pipeline, monkeypatch, "advance", after=True)
    work.patch({"spec": {"replicas": 3}})
    pipeline.execute()
    assert (pipeline.action().state, work.replicas()) == ("reverted", 3)


@pytest.mark.parametrize(
    "edit",
    [
        {"spec": {"template": {"metadata": {"labels": {"release": "next"}}}}},
        {"metadata": {"labels": {"gpuportal/type": "custom_service"}}},
    ],
)
def test_a_change_between_the_check_and_the_write_calls_the_stop_off(work, pipeline, approved, monkeypatch, edit):
    real = StopStep.advance

    def edited_first(*arguments):
        work.patch(edit)
        real(*arguments)

    monkeypatch.setattr(StopStep, "advance", edited_first)
    pipeline.execute()
    assert (pipeline.action().state, work.replicas()) == ("withdrawn", 3)


@pytest.mark.parametrize("after", [False, True])
def test_a_crash_in_a_resume_spends_one_of_a_volcano_jobs_retries(work, pipeline, monkeypatch, after):
    work.start(build=manifests.volcano_job)
    pipeline.strategy(scope="training_job")
    services.revert(OPS, pipeline.stop())
    crash(pipeline, monkeypatch, "undo", after=after, owner=Effects)
    pipeline.execute()
    wait_until(work.running)
    assert pipeline.action().state == "reverted"
    assert work.get(resource=resources.VOLCANO_JOB)["status"]["retryCount"] == 1


def test_a_change_whose_effect_is_never_seen_is_taken_back(work, pipeline, approved, monkeypatch):
    monkeypatch.setattr(executor, "WATCH_SECONDS", 0)
    crash(pipeline, monkeypatch, "advance", after=True)
    # Stands for a pod that its controller fails to remove.
    survivor = work.start("survivor", manifests.pod)
    set_progress(pod_uids=[survivor["metadata"]["uid"]])
    executor.execute(pipeline.action().pk)
    assert (pipeline.action().state, work.replicas()) == ("running", 0)

    set_progress(step_began_at=timezone.now() - timedelta(minutes=11))
    pipeline.execute()
    assert (pipeline.action().state, work.replicas()) == ("failed", 3)
    assert "taken back" in Entry.objects.get(event="action.failed", outcome="failed").summary


def test_a_stop_interrupted_between_two_steps_is_taken_back(work, pipeline, monkeypatch):
    work.start(build=manifests.cron_job)
    pipeline.strategy(scope="training_job", mode="automatic")
    pipeline.run_pass()
    crash(pipeline, monkeypatch, "advance", after=True)
    pipeline.execute()
    assert (pipeline.action().state, work.get(resource=resources.CRON_JOB)["spec"].get("suspend") or False) == (
        "failed",
        False,
    )
    wait_until(work.running, what="the run to go on")


def test_a_write_that_keeps_failing_ends_as_a_failure(work, pipeline, approved, monkeypatch):
    def webhook_is_down(*_):
        raise ApiError(500, "failed calling webhook")

    monkeypatch.setattr(StopStep, "advance", webhook_is_down)
    executor.execute(pipeline.action().pk)
    assert pipeline.action().state == "running"
    set_progress(step_began_at=timezone.now() - timedelta(minutes=11), lease_until=timezone.now())
    pipeline.execute()
    assert (pipeline.action().state, work.replicas()) == ("failed", 3)
    assert "failed calling webhook" in pipeline.action().detail


def test_the_notice_runs_from_when_it_is_given_even_if_the_portal_was_down(work, pipeline, monkeypatch):
    work.start()
    pipeline.strategy(mode="automatic", notice_minutes=30)
    with monkeypatch.context() as patch:
        patch.setattr(notices, "deliver", lambda cluster: None)
        pipeline.run_pass()
    Action.objects.update(notice_until=timezone.now() - timedelta(hours=1))
    pipeline.execute()
    pipeline.run_pass()
    pipeline.execute()
    assert (work.replicas(), len(work.events())) == (1, 1)
    assert pipeline.action().runs_at > timezone.now() + timedelta(minutes=29)


def test_an_approved_stop_waits_out_an_unreachable_cluster(work, pipeline, approved):
    path = pipeline.cluster.kubeconfig_path
    Cluster.objects.update(kubeconfig_path=f"{path}.gone")
    pipeline.execute()
    assert (pipeline.action().state, pipeline.run_pass().state) == ("scheduled", "failed")

    Cluster.objects.update(kubeconfig_path=path)
    Action.objects.update(stop_from=timezone.now())
    pipeline.execute()
    assert work.replicas() == 0


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("other", [services.approve, services.reject])
def test_of_two_simultaneous_decisions_one_wins(work, pipeline, other):
    work.start()
    pipeline.strategy()
    pipeline.run_pass()
    together = Barrier(2)

    def decide(service):
        action = pipeline.action()
        together.wait()
        try:
            service(OPS, action)
        except Conflict:
            return "conflict"
        finally:
            connection.close()
        return "won"

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(decide, [services.approve, other])) == ["conflict", "won"]
    assert Entry.objects.filter(object_type="action").count() == 1


def test_passes_never_overlap_and_a_dead_one_is_swept_away(pipeline):
    dead = Pass.objects.create(cluster=pipeline.cluster, state="running", lease_until=timezone.now() + timedelta(1))
    waiting = pipeline.run_pass()
    assert waiting.state == "queued"
    assert passes.request_pass(OPS, pipeline.cluster) == waiting

    Pass.objects.filter(pk=dead.pk).update(lease_until=timezone.now())
    tasks.sweep()
    passes.run_pass(waiting.pk)
    assert list(Pass.objects.values_list("state", flat=True)) == ["done", "failed"]


def put_first(planners, load):
    others = list(planners.values())
    planners.clear()
    planners.add(PlannerPlugin("broken", load), *others)


def broken_planner(cluster):
    raise ZeroDivisionError


def planner_that_breaks_later(cluster):
    return SimpleNamespace(rules=[], plan=lambda snapshot, now: 1 / 0)


def test_a_failure_while_planning_is_logged_with_its_pass(work, pipeline, keep, json_log):
    put_first(keep(PLANNERS), planner_that_breaks_later)
    work.start()
    pipeline.strategy()
    done = pipeline.run_pass()
    assert (done.state, pipeline.action().state) == ("done", "pending")
    [crash] = [line for line in map(json.loads, json_log().splitlines()) if "exception" in line]
    assert (crash["cluster"], crash["pass_id"]) == (pipeline.cluster.name, str(done.uuid))


def test_one_planners_failure_does_not_stop_the_others(work, pipeline, keep):
    put_first(keep(PLANNERS), broken_planner)
    work.start()
    pipeline.strategy()
    done = pipeline.run_pass()
    assert (done.state, pipeline.action().state) == ("done", "pending")
    assert "ZeroDivisionError" in done.errors[0]

    working = PLANNERS.pop("recycling")
    work.get_busy()
    pipeline.run_pass()
    assert pipeline.action().state == "pending"
    PLANNERS.add(working)
    pipeline.run_pass()
    assert pipeline.action().state == "withdrawn"
