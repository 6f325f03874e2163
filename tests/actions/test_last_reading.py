"""A stop rests on readings of the last seconds, however slow Prometheus is and whatever the portal's clock says."""

import time
from datetime import timedelta

import pytest
from django.utils import timezone

from actions import gate
from actions.models import Action
from actions.runner import executor
from clusters.adapters.steps.base import Ref
from clusters.connections.models import Cluster
from clusters.connections.prometheus import RepeatingPrometheus
from clusters.kube.resources import POD
from clusters.workloads.services import observe, usage_from
from portal.sandbox.metrics.dcgm import device_series
from tests.support import wait_until
from tests.support.proxy import prometheus_proxy

MINUTE = timedelta(minutes=1)


@pytest.fixture
def attempt(work, pipeline):
    """An approved stop. Each call is a worker's turn at it, with `on_query` called for each query to Prometheus."""
    work.start()
    pipeline.strategy()
    pipeline.run_pass()
    pipeline.approve()

    def run(on_query=lambda form: None):
        with prometheus_proxy(work.metrics.url, on_query) as url:
            Cluster.objects.update(prometheus_url=url)
            Action.objects.update(lease_until=timezone.now(), stop_from=timezone.now())
            gate.release(pipeline.cluster.pk)
            executor.execute(pipeline.action().pk)
        return pipeline.action()

    return run


def once(function):
    """Calls it on the first query for readings."""
    waiting = [function]
    return lambda form: "DCGM" in form["query"] and waiting and waiting.pop()()


def write_ahead(work, compute):
    """The next 20 minutes. A query sees only those before its own time."""
    [pod], now = work.running(), time.time()
    where = {"node": pod["spec"]["nodeName"], "start": now + 10, "end": now + 1200}
    work.metrics.write(device_series(work.namespace, pod["metadata"]["name"], compute=compute, **where))


def test_work_that_starts_during_the_check_is_not_stopped(work, attempt):
    action = attempt(once(work.get_busy))
    assert (action.state, work.replicas()) == ("withdrawn", 1)
    assert "got back to work just before its stop" in action.detail


@pytest.mark.usefixtures("one_clock")
@pytest.mark.parametrize(("compute", "replicas"), [(95, 1), (0, 0)])
def test_a_check_of_ten_minutes_also_sees_those_minutes(work, attempt, time_machine, compute, replicas):
    burst_ends = time.time() + 120
    write_ahead(work, lambda at: compute if at < burst_ends else 0)
    time_machine.move_to(time.time())
    attempt(once(lambda: time_machine.shift(10 * MINUTE)))
    assert work.replicas() == replicas


@pytest.mark.usefixtures("one_clock")
def test_readings_that_come_too_late_stop_nothing_and_cost_no_approval(work, attempt, time_machine):
    write_ahead(work, 0)
    time_machine.move_to(time.time())
    action = attempt(lambda form: "FB_FREE" in form["query"] and time_machine.shift(31))
    assert (action.state, action.steps_begun, work.replicas()) == ("scheduled", 0, 1)
    assert "more than 30 seconds old" in action.detail

    attempt()
    assert work.replicas() == 0


@pytest.mark.usefixtures("one_clock")
def test_a_stop_waits_until_every_device_has_a_recent_sample(work, attempt, time_machine):
    time_machine.move_to(time.time() + 180)
    action = attempt()
    assert (action.state, action.steps_begun, work.replicas()) == ("scheduled", 0, 1)
    assert "no sample of the last 2 minutes" in action.detail

    work.report(work.running()[0], start=time.time() - 1)
    attempt()
    assert work.replicas() == 0


@pytest.mark.usefixtures("one_clock")
def test_readings_that_grow_old_while_the_api_server_is_slow_stop_nothing(work, attempt, time_machine, monkeypatch):
    time_machine.move_to(time.time())

    def slowly(ref, kube, read=Ref.read):
        time_machine.shift(31)
        return read(ref, kube)

    monkeypatch.setattr(Ref, "read", slowly)
    action = attempt()
    assert (action.steps_sent, work.replicas(), work.get()["metadata"]["generation"]) == (0, 1, 1)
    assert "more than 30 seconds old" in action.detail


@pytest.mark.usefixtures("one_clock")
def test_a_pod_that_is_replaced_during_a_slow_check_is_not_stopped_unseen(work, attempt, time_machine):
    [old] = work.running()
    time_machine.move_to(time.time())

    def replace_pod():
        work.kube.delete(POD, old["metadata"]["name"], work.namespace, gracePeriodSeconds=0)
        wait_until(work.running, what="a new pod")
        time_machine.shift(10)

    action = attempt(once(replace_pod))
    assert (action.state, work.replicas()) == ("scheduled", 1)
    assert "Its pods changed" in action.detail


def test_after_its_queries_are_repeated_at_once_a_reading_waits_for_no_other(work, cluster):
    work.start()
    write_ahead(work, 95)
    [workload], now, asked = observe(cluster, work.namespace).workloads, timezone.now().replace(microsecond=0), []

    def newest(at):
        usage = usage_from(prometheus, workload.pods, at, lookback=60 * MINUTE, only_these_pods=True)
        return usage.of(workload.pods[0])[0].compute[0]

    with prometheus_proxy(work.metrics.url, asked.append) as url:
        prometheus = RepeatingPrometheus(url)
        assert newest(now - MINUTE) == 0
        prometheus.repeat(seconds_later=180)
        asked.clear()
        assert (newest(now + 2 * MINUTE), asked) == (95, [])


@pytest.mark.real
@pytest.mark.parametrize("minutes", [-10, 10], ids=["behind", "ahead"])
def test_idleness_goes_by_the_clock_of_prometheus(work, pipeline, time_machine, minutes):
    began = time.time() - 313
    work.start("idle")
    work.start("back-at-work", use={"compute": lambda at: 95 if at > began else 0})
    pipeline.strategy(mode="automatic")
    time_machine.move_to(timezone.now() + minutes * MINUTE)

    pipeline.run_pass()
    pipeline.execute()
    assert [pipeline.workload(name).idle_state for name in ("idle", "back-at-work")] == ["idle", "busy"]
    assert (work.replicas("idle"), work.replicas("back-at-work")) == (0, 1)


@pytest.mark.real
@pytest.mark.parametrize(("minutes", "hours", "state"), [(-10, 2.9, "idle"), (10, 3.1, "unknown")])
def test_the_age_of_a_pod_goes_by_it_too(work, pipeline, time_machine, minutes, hours, state):
    work.start()
    pipeline.strategy(duration_hours=hours)
    time_machine.move_to(timezone.now() + minutes * MINUTE)
    pipeline.run_pass()
    assert pipeline.workload().idle_state == state
