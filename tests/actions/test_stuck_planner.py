"""The planner of stuck work, on clusters that are written out as objects."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from actions.proposals.stuck import StuckPlanner
from clusters.kube.manifests import timestamp
from clusters.kube.resources import POD, POD_GROUP, VOLCANO_JOB
from clusters.metrics.history import Device, Usage
from clusters.placement.capacity import read_capacity
from clusters.workloads.assemble import assemble
from clusters.workloads.snapshot import Snapshot
from portal.sandbox.controllers.kubelet import running_status
from queues.jobs.diagnosis.diagnose import Diagnoser
from tests.support.volcano.scene import Scene

# A scene's objects are created in the first minutes of 2030.
NOW = datetime(2030, 1, 2, 6, tzinfo=UTC)
MINUTE = timedelta(minutes=1)


def ago(minutes):
    return timestamp(NOW - minutes * MINUTE)


def snapshot_of(scene, compute=0, cores=0.0):
    """With a `compute` of None there are no metrics."""
    for pod in scene.objects[POD]:
        if pod.get("status") == {"phase": "Running"}:
            pod["status"] = running_status(pod, ago(1800))
    objects = scene.listed()
    workloads = assemble(objects, NOW, system_namespaces=(), trust_users=True)
    of_pod = {pod.uid: one.uid for one in workloads for pod in one.pods}
    gpu, cpu = Device(compute=[compute] * 13), Device(compute=[0] * 13, cores=[cores] * 13)
    devices = {pod.uid: (gpu,) * pod.gpus.total or (cpu,) for one in workloads for pod in one.pods if pod.node}
    usage = Usage.failed(NOW, "Prometheus is down.") if compute is None else Usage(NOW, devices, 60 * MINUTE)
    live = (scene.live_config(),)
    return Snapshot("east", NOW, workloads, usage, objects, read_capacity(objects, of_pod), scheduler_configs=live)


def decided(scene, seen=None, **use):
    return {one.workload.uid: one for one in StuckPlanner(seen or {}).plan(snapshot_of(scene, **use), NOW)}


def stuck_in(scene, seen=None, **use):
    """Each stuck workload's cause, and whether a stop is proposed."""
    found = decided(scene, seen, **use).items()
    return {uid: (one.stuck.cause, bool(one.stop_from)) for uid, one in found if one.stuck.reason}


def seven_of_eight(nodes=7, **options):
    return Scene(nodes).queue("default").job("gang", pods=8, on=[f"n{number}" for number in range(7)], **options)


def failing(state, minutes=1800, *, scene=None, **more):
    scene = scene or Scene(1).queue("default").job("job", on=["n0"])
    container = {"name": "main", "state": state, **more}
    scene.objects[POD][-1]["status"] = {"phase": "Pending", "startTime": ago(minutes), "containerStatuses": [container]}
    return scene


def waiting(reason):
    return {"waiting": {"reason": reason}}


def ran(minutes, until=1, code=1):
    return {"terminated": {"exitCode": code, "startedAt": ago(until + minutes), "finishedAt": ago(until)}}


def test_a_gang_that_lost_a_pod_is_proposed_for_approval_and_never_stopped_automatically():
    [decision] = decided(seven_of_eight()).values()
    assert decision.reason == "Stuck. Its gang has 7 of the 8 pods that it needs. The rest cannot be placed."
    assert (decision.workload.gpus.total, decision.policy.mode, decision.is_due) == (56, "approve", True)
    assert round((NOW - decision.stuck.since) / timedelta(hours=1)) == 30


@pytest.mark.parametrize(
    ("scene", "use", "expected"),
    [
        (seven_of_eight(), {"compute": 80}, {}),
        (seven_of_eight(), {"compute": None}, {"gang": ("below_minimum", False)}),
        (seven_of_eight(nodes=8), {}, {}),
        (seven_of_eight(least=7), {}, {}),
        (
            seven_of_eight(annotations={"gpuportal/exempt-until": "2031-01-01"}),
            {},
            {"gang": ("below_minimum", False)},
        ),
    ],
    ids=["computes", "no metrics", "its pod is about to be placed", "elastic", "exempt"],
)
def test_doubt_about_a_gang_means_no_stop(scene, use, expected):
    assert stuck_in(scene, **use) == expected


@pytest.mark.parametrize(("minutes", "is_stuck"), [(29, False), (30, True)])
def test_a_pod_that_was_lost_just_now_does_not_inherit_an_earlier_time(minutes, is_stuck):
    scene = seven_of_eight()
    scene.objects[POD][-1]["metadata"]["creationTimestamp"] = ago(minutes)
    assert bool(stuck_in(scene, {"gang": ("below_minimum", NOW - 600 * MINUTE)})) == is_stuck


def test_a_pod_that_is_not_replaced_counts_from_when_it_was_first_missed_unless_it_succeeded():
    scene, seen = seven_of_eight(nodes=8), {"gang": ("below_minimum", NOW - 30 * MINUTE)}
    scene.objects[POD].pop()
    assert (stuck_in(scene), decided(scene)["gang"].stuck.since) == ({}, NOW)
    assert stuck_in(scene, seen) == {"gang": ("below_minimum", True)}
    scene.objects[POD_GROUP][0]["status"]["succeeded"] = 1
    assert decided(scene, seen) == {}


@pytest.mark.parametrize(
    ("scene", "is_stuck"),
    [
        (failing(waiting("ImagePullBackOff")), True),
        (failing(waiting("ErrImagePull")), True),
        (failing(waiting("CreateContainerConfigError")), True),
        (failing(waiting("ImagePullBackOff"), minutes=29), False),
        (failing(waiting("ContainerCreating")), False),
        (failing(waiting("PodInitializing")), False),
        (failing(waiting("ErrImagePull"), lastState=ran(1000), restartCount=1), False),
    ],
)
def test_only_a_lasting_failure_to_start_counts_and_it_needs_no_metrics(scene, is_stuck):
    assert stuck_in(scene, compute=None) == ({"job": ("cannot_start", True)} if is_stuck else {})


@pytest.mark.parametrize(("reason", "code"), [("ImagePullBackOff", "cannot_start"), ("ContainerCreating", "starting")])
def test_a_job_whose_image_cannot_be_pulled_is_not_said_to_be_starting(reason, code):
    snapshot = snapshot_of(failing(waiting(reason)))
    assert Diagnoser(snapshot, (), snapshot.scheduler_configs).diagnose("job").causes[0].cause == code


def test_time_in_an_init_container_is_not_time_stuck():
    scene = failing(waiting("ErrImagePull"))
    scene.objects[POD][0]["status"]["initContainerStatuses"] = [{"state": ran(1700, until=5, code=0)}]
    assert (stuck_in(scene), decided(scene)["job"].stuck.since) == ({}, NOW - 5 * MINUTE)


@pytest.mark.parametrize(
    ("state", "last", "restarts", "compute", "expected"),
    [
        (waiting("CrashLoopBackOff"), ran(1), 9, 0, "due"),
        (ran(1), ran(1, until=7), 9, 0, "due"),
        ({"running": {"startedAt": ago(1)}}, ran(1), 9, 0, "waits for the attempt"),
        ({"running": {"startedAt": ago(4)}}, ran(1, until=9), 9, 0, None),
        (waiting("CrashLoopBackOff"), ran(1), 1, 0, None),
        (waiting("CrashLoopBackOff"), ran(60), 9, 0, None),
        (waiting("CrashLoopBackOff"), ran(5), 9, 80, None),
    ],
)
def test_a_crash_loop(state, last, restarts, compute, expected):
    scene = failing(state, lastState=last, restartCount=restarts)
    assert stuck_in(scene, compute=compute) == {}
    decision = decided(scene, {"job": ("cannot_start", NOW - 40 * MINUTE)}, compute=compute).get("job")
    proposed = decision and decision.stop_from and ("due" if decision.is_due else "waits for the attempt")
    assert proposed == expected


@pytest.mark.parametrize(("cores", "is_proposed"), [(0.01, True), (1.5, False)])
def test_a_launcher_that_works_keeps_its_job(cores, is_proposed):
    scene = failing(waiting("ImagePullBackOff"), scene=Scene(1).queue("default").job("job", leader=True, on=["n0"] * 2))
    assert stuck_in(scene, cores=cores) == {"job": ("cannot_start", is_proposed)}


def test_a_service_is_not_stopped_for_one_replica():
    scene = Scene(2).queue("default").job("job", pods=2, least=1, on=["n0", "n1"])
    assert stuck_in(failing(waiting("ImagePullBackOff"), scene=scene)) == {"job": ("cannot_start", True)}
    scene.objects[VOLCANO_JOB][0]["metadata"]["labels"] = {"gpuportal/type": "inference_service"}
    assert stuck_in(scene) == {"job": ("cannot_start", False)}


def two_queues(pods):
    scene = Scene(12).node("n12", gpus=4).queue("a").queue("b")
    return scene.job("first", pods, queue="a", made=True).job("second", pods, queue="b", made=True, namespace="vision")


def test_two_gangs_of_56_block_each_other_on_100_gpus_and_neither_hears_the_others_name():
    assert stuck_in(two_queues(7)) == {"first": ("blocked", True), "second": ("blocked", True)}
    assert "second" not in decided(two_queues(7))["first"].reason
    assert decided(two_queues(6)) == {}


def test_no_gang_is_called_blocked_under_a_configuration_that_is_not_known():
    assert StuckPlanner().plan(replace(snapshot_of(two_queues(7)), scheduler_configs=None), NOW) == []
