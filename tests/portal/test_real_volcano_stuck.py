"""Stuck work and evictions under Volcano's own programs, on one node of 8 GPUs."""

from datetime import timedelta

import pytest

from clusters.kube.resources import CONFIG_MAP, NAMESPACE, NODE, POD, PRIORITY_CLASS, QUEUE, VOLCANO_JOB
from portal.sandbox import manifests
from portal.sandbox.cluster import volcano
from queues.jobs.history.models import JobHistory
from tests.support import wait_until
from tests.support.volcano.scene import Scene, tiers_of
from tests.support.work import Pipeline, Work


@pytest.fixture(scope="module")
def kube(real_volcano):
    manifests.add_node(real_volcano.kube, manifests.gpu_node("gpu-0"))
    real_volcano.kube.create(NAMESPACE, {"metadata": {"name": "research"}})
    return real_volcano.kube


@pytest.fixture
def work(kube, sandbox_metrics, monkeypatch):
    """A pod's creation cannot be backdated, so here work is stuck at once."""
    for module in ("clusters.workloads.symptoms", "actions.proposals.stuck"):
        monkeypatch.setattr(f"{module}.STUCK_AFTER", timedelta(0))
    yield Work(kube, sandbox_metrics, "research")
    for job in kube.list(VOLCANO_JOB, "research"):
        kube.delete(VOLCANO_JOB, job["metadata"]["name"], "research")
    wait_until(lambda: not kube.list(POD, "research"))


@pytest.fixture
def pipeline(real_volcano_cluster):
    return Pipeline(real_volcano_cluster)


def submit(kube, name, replicas, queue="default", **spec):
    template = manifests.pod_template(gpus=1, cpu="100m", labels={"work": name})
    job = manifests.volcano_job("research", name, template, replicas=replicas, queue=queue)
    kube.create(VOLCANO_JOB, job | {"spec": job["spec"] | spec})


def cordon(kube, is_cordoned):
    kube.patch(NODE, "gpu-0", "", {"spec": {"unschedulable": is_cordoned}})


def test_a_gang_that_loses_a_pod_is_stopped_with_approval(kube, work, pipeline, real_volcano):
    work.start(build=manifests.volcano_job, replicas=4)
    pipeline.run_pass()
    cordon(kube, True)
    real_volcano.run_cycles()
    kube.delete(POD, work.running()[0]["metadata"]["name"], "research")
    wait_until(lambda: kube.list(POD, "research", fieldSelector="spec.nodeName="))
    action = pipeline.stop()
    cordon(kube, False)
    assert (action.stuck_cause, action.gpus, action.state, work.running()) == ("below_minimum", 3, "done", [])
    assert [one.kind for one in JobHistory.objects.get().latest_entries] == ["submitted", "started", "interrupted"]


def test_of_two_gangs_that_block_each_other_only_one_is_stopped(kube, work, pipeline, real_volcano):
    for name in ("a", "b"):
        kube.create(QUEUE, manifests.queue(name))
        wait_until(lambda name=name: kube.get(QUEUE, name).get("status", {}).get("state") == "Open")
    # Both are admitted as gangs of 4, and grow to 5 before either can be placed.
    kube.patch(NODE, "gpu-0", "", {"spec": {"taints": [{"key": "held", "effect": "NoSchedule"}]}})
    real_volcano.run_cycles()
    submit(kube, "first", 5, "a", minAvailable=4)
    submit(kube, "second", 5, "b", minAvailable=4)
    wait_until(lambda: len(kube.list(POD, "research")) == 10)
    for name in ("first", "second"):
        kube.patch(VOLCANO_JOB, name, "research", {"spec": {"minAvailable": 5}})
    real_volcano.run_cycles(3)
    kube.patch(NODE, "gpu-0", "", {"spec": {"taints": None}})
    real_volcano.run_cycles(3)

    pipeline.run_pass()
    for name in ("first", "second"):
        assert (pipeline.workload(name).stuck_cause, work.running(name)) == ("blocked", [])
        pipeline.approve(name)
    for _ in range(2):
        pipeline.execute()
    assert sorted(pipeline.cluster.actions.values_list("state", "gpus")) == [("done", 0), ("withdrawn", 0)]
    wait_until(lambda: len(work.running("first") + work.running("second")) == 5)


def test_a_preemption_is_in_the_history(kube, work, pipeline):
    tiers = tiers_of(["priority", {"name": "gang", "enablePreemptable": False}, "predicates"])
    text = Scene(actions="enqueue, allocate, preempt", tiers=tiers).config_text()
    kube.patch(CONFIG_MAP, volcano.CONFIG_MAP, volcano.NAMESPACE, {"data": {volcano.CONFIG_KEY: text}})
    kube.create(PRIORITY_CLASS, {"metadata": {"name": "urgent"}, "value": 1000})
    submit(kube, "victim", 8)
    wait_until(lambda: len(work.running("victim")) == 8)
    pipeline.run_pass()
    submit(kube, "urgent", 2, priorityClassName="urgent")
    wait_until(lambda: len(work.running("urgent")) == 2)
    assert pipeline.run_pass().errors == []
    [eviction] = JobHistory.objects.get(name="victim").entries.filter(kind="evicted")
    assert (eviction.cause, eviction.pods) == ("preempt", 8 - len(work.running("victim")))
