"""Sharing policies on the real API server, scheduler and Prometheus. Stand-ins play NVIDIA's programs."""

import time
from datetime import timedelta

import pytest
from django.utils import timezone

from actions import services
from actions.models import Action
from actions.planning.gpu_operator import read_gpu_operator
from actions.runner import executor
from actions.runner.nodes import NodeHandler
from actions.steps.gpu_requests import MARKS, MoveRequest, SeeRunning
from clusters.connections.models import Cluster
from clusters.kube.client import ApiError, KubeClient
from clusters.kube.resources import DEPLOYMENT, GPU_OPERATOR_POLICY, NODE, NOTEBOOK, STATEFUL_SET
from clusters.nodes.gpu_operator import MIG_CONFIG, MIG_STATE, PLUGIN_CONFIG
from core.errors import Conflict
from policies.gpu.services import update_policy
from policies.gpu.status import status_for
from portal.sandbox import manifests
from portal.sandbox.cluster import gpu_operator
from portal.sandbox.metrics.dcgm import device_series
from tests.policies.gpu.sharing.rig import GPU, H100, MEDIUM, MIG, OPS, SHARED, SMALL, T4, Rig
from tests.support import wait_until
from tests.support.actions import set_progress
from tests.support.proxy import prometheus_proxy

pytestmark = pytest.mark.real


class Killed(BaseException):
    pass


@pytest.fixture
def rig(work, pipeline):
    gpu_operator.install(work.kube)
    rig = Rig(work, pipeline)
    yield rig
    for name in rig.nodes:
        work.kube.delete(NODE, name)


@pytest.fixture
def pair(rig):
    """Two workloads that fit one card together, and a repartition of their node that waits for approval."""
    rig.add_node("a100", 2)
    rig.add("one", "a100", 3.5)
    rig.add("two", "a100", 3.5)
    rig.settle()
    rig.policy(mig=MIG)
    rig.pipeline.run_pass()
    return rig


def test_a_node_is_repartitioned_for_the_peaks_and_a_revert_undoes_it(rig, pipeline, gate):
    gate.turn("enforce")
    rig.add_node("a100", 3)
    rig.add_node("h100", 1, H100)
    rig.add_node("t4", 1, T4)
    rig.add("small", "a100", 3.5)
    rig.add("medium", "a100", 4.5, manifests.stateful_set, podManagementPolicy="OrderedReady")
    rig.add("large", "a100", 18)
    rig.settle()
    kinds = {"small": DEPLOYMENT, "medium": STATEFUL_SET, "large": DEPLOYMENT}

    def stored(name):
        return rig.kube.get(kinds[name], name, rig.namespace)

    specs = {name: stored(name)["spec"] for name in kinds}
    policy = rig.policy(mig=MIG)
    pipeline.run_pass()

    assert list(Action.objects.values_list("kind", "target_name", "state")) == [("repartition", "a100", "pending")]
    notes = {note["subject"]: note["text"] for note in status_for(OPS, policy)["notes"]}
    assert "none fits" in notes[f"Deployment {rig.namespace}/large"]
    assert "Skipped" in notes["Node h100"] and "Skipped" in notes["Node t4"]
    assert rig.offered("a100") == {GPU: 3}

    action = rig.carry_out("a100")
    assert (action.state, action.detail) == ("done", "")
    assert rig.offered("a100") == {GPU: 2, SMALL: 2, MEDIUM: 1} and not rig.is_cordoned("a100")
    wait_until(lambda: rig.held() == {"small": SMALL, "medium": MEDIUM, "large": GPU})
    assert GPU in stored("small")["metadata"]["annotations"]["gpuportal/request-before"]
    pipeline.run_pass()
    assert Action.objects.count() == 1

    old = rig.pod_uids()["small"]
    rig.kube.patch(DEPLOYMENT, "small", rig.namespace, {"spec": {"template": {"metadata": {"labels": {"v": "2"}}}}})
    wait_until(lambda: rig.pod_uids().get("small", old) != old, what="its rolling update")
    rig.kube.patch(DEPLOYMENT, "small", rig.namespace, {"spec": {"template": {"metadata": {"labels": {"v": None}}}}})

    assert rig.revert("a100").state == "reverted"
    assert rig.offered("a100") == {GPU: 3} and not rig.is_cordoned("a100")
    assert rig.held() == dict.fromkeys(kinds, GPU)
    assert {name: stored(name)["spec"] for name in kinds} == specs
    assert not any(stored(name)["metadata"].get("annotations", {}).keys() & MARKS for name in kinds)


def test_when_the_manager_fails_the_node_is_restored_and_no_other_is_touched(rig, pipeline):
    for node in ("first", "second"):
        rig.add_node(node, 2)
        rig.behave(node, "fail")
        rig.add(f"{node}-a", node, 3.5)
        rig.add(f"{node}-b", node, 3.5)
    rig.settle()
    rig.policy(mig=MIG)
    pipeline.run_pass()
    before = rig.pod_uids()

    pipeline.approve("first")
    pipeline.approve("second")
    pipeline.execute()

    failed, other = Action.objects.get(state="failed"), Action.objects.get(state="withdrawn").target_name
    assert "MIG manager failed" in failed.detail and "It was rolled back" in failed.detail
    labels = rig.node(failed.target_name)["metadata"]["labels"]
    assert (labels[MIG_CONFIG], labels[MIG_STATE]) == ("all-disabled", "success")
    assert rig.offered(failed.target_name) == {GPU: 2} and not rig.is_cordoned(failed.target_name)
    wait_until(lambda: rig.held() == dict.fromkeys(before, GPU))
    assert MIG_CONFIG not in rig.node(other)["metadata"]["labels"]
    assert {name for name, uid in rig.pod_uids().items() if uid == before[name]} == {f"{other}-a", f"{other}-b"}


def test_a_manager_that_is_too_slow_is_given_up_on_despite_an_old_success(pair, pipeline, monkeypatch):
    pair.kube.patch(NODE, "a100", "", {"metadata": {"labels": {MIG_STATE: "success"}}})
    pair.behave("a100", "3600")
    monkeypatch.setattr(executor, "WATCH_SECONDS", 0)
    pipeline.approve("a100")

    def waits_for_the_manager():
        executor.execute(pipeline.action("a100").pk)
        return "reports pending" in pipeline.action("a100").detail

    wait_until(waits_for_the_manager)
    assert pair.is_cordoned("a100")
    set_progress(step_began_at=timezone.now() - timedelta(minutes=16))
    pipeline.execute()

    action = pipeline.action("a100")
    assert action.state == "failed" and "gave up after 15 minutes" in action.detail and "rolled back" in action.detail
    wait_until(lambda: pair.held() == {"one": GPU, "two": GPU})


def test_a_crash_after_each_write_repeats_none_and_later_changes_stop_a_revert(pair, pipeline, monkeypatch):
    writes, real = [], KubeClient.patch

    def dying(kube, resource, name, namespace, patch, **options):
        written = real(kube, resource, name, namespace, patch, **options)
        # The stand-ins use the fixture's client.
        if kube is pair.kube or options.get("dry_run"):
            return written
        writes.append(name)
        raise Killed

    def is_over():
        try:
            pipeline.execute()
        except Killed:
            Action.objects.update(lease_until=timezone.now())
        return pipeline.action("a100").state != "running"

    pipeline.approve("a100")
    with monkeypatch.context() as patch:
        patch.setattr(KubeClient, "patch", dying)
        wait_until(is_over)

    assert pipeline.action("a100").state == "done"
    # An earlier test may have added the same layout to the ConfigMap.
    assert writes[-5:] == ["a100", "a100", "one", "two", "a100"] and writes[:-5] in ([], [gpu_operator.MIG_CONFIGS])
    assert pair.held() == {"one": SMALL, "two": SMALL}

    pair.kube.delete(DEPLOYMENT, "two", pair.namespace, propagationPolicy="Background")
    template = pair.template("newcomer", "a100", resource=SMALL)
    manifests.apply(pair.kube, manifests.deployment(pair.namespace, "newcomer", template))
    wait_until(lambda: "newcomer" in pair.running())
    with pytest.raises(Conflict, match=f"newcomer now uses {SMALL}"):
        pair.revert("a100")
    assert pair.held() == {"one": SMALL, "newcomer": SMALL} and not pair.is_cordoned("a100")


def test_a_rollback_evicts_nothing_outside_the_policys_namespaces_and_a_revert_needs_room(
    rig, pipeline, make_namespace, monkeypatch
):
    rig.add_node("a100", 2)
    rig.add("one", "a100", 3.5)
    rig.add("two", "a100", 3.5)
    rig.settle()
    rig.policy(mig=MIG, namespaces=[rig.namespace])
    pipeline.run_pass()
    outside = make_namespace()

    def fail_once_the_freed_gpu_is_taken(step, run):
        rig.add("outsider", "a100", 3.5, namespace=outside)
        wait_until(lambda: rig.held() == {"one": SMALL, "two": SMALL, "outsider": GPU})
        raise Conflict("They did not start.")

    monkeypatch.setattr(SeeRunning, "advance", fail_once_the_freed_gpu_is_taken)
    failed = rig.carry_out("a100")

    assert failed.state == "failed" and "outside the policy's reach" in failed.detail
    assert rig.held() == {"one": SMALL, "two": SMALL, "outsider": GPU} and not rig.is_cordoned("a100")
    before = rig.pod_uids()
    with pytest.raises(Conflict, match=r"no room for all of .*outsider"):
        rig.revert("a100")
    assert rig.pod_uids() == before

    rig.kube.patch(DEPLOYMENT, "two", rig.namespace, {"spec": {"replicas": 0}})
    wait_until(lambda: "two" not in rig.running())
    assert rig.revert("a100").state == "reverted" and rig.offered("a100") == {GPU: 2}
    assert rig.held() == {"one": GPU, "outsider": GPU}


def test_a_revert_checks_for_room_again_and_is_not_done_until_the_work_runs(pair, pipeline, monkeypatch):
    pair.carry_out("a100")
    services.revert(OPS, pipeline.action("a100"))
    pair.add("thief", "a100", 1)
    wait_until(lambda: "thief" in pair.running())
    before = pair.pod_uids()
    pipeline.execute()
    assert "no room" in pipeline.action("a100").detail and pair.pod_uids() == before

    monkeypatch.setattr(NodeHandler, "check_capacity_for_revert", lambda _: None)
    monkeypatch.setattr(executor, "WATCH_SECONDS", 0.3)
    services.revert(OPS, pipeline.action("a100"))

    def waits_for_a_pod():
        executor.execute(pipeline.action("a100").pk)
        return len(pair.running()) == 2 and set(pair.held().values()) == {GPU} and not pair.is_cordoned("a100")

    wait_until(waits_for_a_pod)
    executor.execute(pipeline.action("a100").pk)
    set_progress(step_began_at=timezone.now() - timedelta(minutes=16))
    pipeline.execute()
    action = pipeline.action("a100")
    assert action.state == "done" and "The revert failed. It gave up after 15 minutes" in action.detail

    monkeypatch.undo()
    pair.kube.patch(DEPLOYMENT, "thief", pair.namespace, {"spec": {"replicas": 0}})
    wait_until(lambda: pair.held() == {"one": GPU, "two": GPU})
    assert pair.revert("a100").state == "reverted"


def test_with_reboot_pods_without_gpus_are_evicted_first_also_by_a_revert(pair, pipeline):
    def set_env(*env):
        pair.kube.patch(GPU_OPERATOR_POLICY, gpu_operator.POLICY, "", {"spec": {"migManager": {"env": env}}})

    def survives(step):
        before = wait_until(lambda: pair.pod_uids().get("db"))
        step()
        return wait_until(lambda: pair.pod_uids().get("db")) == before

    manifests.apply(pair.kube, manifests.deployment(pair.namespace, "db", pair.template("db", "a100", gpus=0)))
    try:
        assert survives(lambda: pair.carry_out("a100"))
        set_env({"name": "WITH_REBOOT", "value": "true"})
        assert not survives(lambda: pair.revert("a100"))
        assert pipeline.action("a100").state == "reverted"
        assert read_gpu_operator(pair.kube).mig_may_reboot
    finally:
        set_env()


def test_time_slicing_takes_only_listed_work_up_to_the_cap_and_others_are_refused(rig, pipeline, gate, make_namespace):
    outside = make_namespace()
    rig.add_node("shared", 1, T4)
    rig.add("a", "", 1, manifests.notebook)
    rig.settle()
    rig.add_node("kept", 4, T4)
    rig.add("b", "", 1)
    rig.add("c", "", 1)
    rig.add("outsider", "", 1, namespace=outside)
    rig.add("real-time", "", 1, annotations={"gpuportal/policy": "real-time"})
    rig.settle()
    before = rig.pod_uids()
    policy = rig.policy(timeSlicing={"namespaces": [rig.namespace], "maxReplicas": 8})
    pipeline.run_pass()
    assert list(Action.objects.values_list("kind", "target_name", "state")) == [("time-slice", "shared", "blocked")]
    moves = [step.resize for step in pipeline.action("shared").planned_steps if isinstance(step, MoveRequest)]
    assert sorted(move.workload.name for move in moves) == ["a", "b", "c"]

    update_policy(OPS, policy, rig.manifest(timeSlicing={"namespaces": [rig.namespace], "maxReplicas": 3}))
    gate.turn("enforce")
    pipeline.run_pass()
    action = rig.carry_out("shared")

    assert (action.state, action.detail) == ("done", "")
    assert rig.offered("shared") == {SHARED: 3} and rig.offered("kept") == {GPU: 4}
    assert {name for name, resource in rig.held().items() if resource == SHARED} in ({"a", "b"}, {"a", "c"})
    assert all(rig.pod_uids()[name] == before[name] for name in ("outsider", "real-time"))
    template = rig.template("outsider", "shared", resource=SHARED)
    with pytest.raises(ApiError, match=f"namespace {outside} is not among them"):
        manifests.apply(rig.kube, manifests.pod(outside, "intruder", template))
    with pytest.raises(ApiError, match=f"namespace {outside} is not among them"):
        rig.kube.patch(DEPLOYMENT, "outsider", outside, {"spec": {"template": template}})

    rig.add("thief", "kept", 1)
    wait_until(lambda: "thief" in rig.running())
    with pytest.raises(Conflict, match=f"no room for all of .*Notebook {rig.namespace}/a"):
        rig.revert("shared")
    assert rig.held()["a"] == SHARED
    rig.kube.patch(DEPLOYMENT, "thief", rig.namespace, {"spec": {"replicas": 0}})
    wait_until(lambda: "thief" not in rig.running())

    assert rig.revert("shared").state == "reverted"
    assert rig.offered("shared") == {GPU: 1} and PLUGIN_CONFIG not in rig.node("shared")["metadata"]["labels"]
    assert rig.held() == dict.fromkeys(before, GPU)
    assert SHARED not in str(rig.kube.get(NOTEBOOK, "a", rig.namespace)["spec"])


def grow_to_30_gib(rig):
    pod, now = rig.running()["one"]["metadata"]["name"], time.time()
    use = {"node": "a100", "compute": 8, "memory": 75, "memory_total_mib": 40 * 1024}
    rig.metrics.write(device_series(rig.namespace, pod, start=now, end=now, **use))


def test_the_last_check_sees_the_newest_peak_when_the_portals_clock_is_behind(pair, time_machine):
    grow_to_30_gib(pair)
    time_machine.move_to(timezone.now() - timedelta(minutes=10))
    Action.objects.update(stop_from=timezone.now())
    action = pair.carry_out("a100")
    assert (action.state, action.steps_begun) == ("withdrawn", 0), action.detail


@pytest.mark.usefixtures("one_clock")
def test_memory_that_grows_during_the_last_check_leaves_the_node_alone(pair, pipeline):
    waiting = [pair]

    def grow(form):
        if "FB_USED" in form["query"] and waiting:
            grow_to_30_gib(waiting.pop())

    pipeline.approve("a100")
    Action.objects.update(state="running", lease_until=timezone.now())
    with prometheus_proxy(pair.metrics.url, grow) as url:
        Cluster.objects.update(prometheus_url=url)
        executor.execute(pipeline.action("a100").pk)
    action = pipeline.action("a100")
    assert (action.state, action.steps_begun, pair.is_cordoned("a100")) == ("scheduled", 0, False)
    assert "more GPU memory than was planned" in action.detail
