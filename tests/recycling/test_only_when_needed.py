from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from actions import notices
from actions.models import Action
from clusters.adapters.base import Stop, WorkloadType
from clusters.kube import resources
from clusters.volcano.schedulers import read_scheduler
from clusters.workloads.snapshot import BoundClaim
from core.accounts.models import Namespace
from core.options.modes import Mode
from portal.sandbox import manifests
from recycling.planner import Reach, RecyclingPlanner
from tests.policies.scheduling.support import LiveMap
from tests.queues.jobs.scenes import BASE, Scene, live
from tests.support import wait_until
from tests.support.snapshots import NOW, policy, snapshot, workload
from tests.support.work import STRATEGY, busy_until

GPU = "nvidia.com/gpu"
PLANNER = RecyclingPlanner({Reach(WorkloadType.TRAINING_JOB): policy(only_when_needed=True, notice=30)})


def job(name="job", *, gpus=4, pods=1, queue="q", **pod):
    return {"name": name, "gpus": gpus, "pods": pods, "queue": queue, "pod": pod}


def plan(workloads, *jobs, quiet=None, planner=PLANNER, change=lambda scene: scene.queue("q")):
    """On two nodes of four GPUs."""
    scene = Scene(0).node("a", gpus=4).node("b", gpus=4)
    for item in workloads:
        scene.running(item.uid, item.pods[0].node, gpus=item.gpus.total, queue=item.queue or "default", namespace="ml")
        scene.objects[resources.POD][-1]["metadata"]["uid"] = item.uid
    for waiting in jobs:
        scene.job(**waiting)
    change(scene)
    seen = replace(scene.snapshot(), workloads=tuple(workloads), usage=snapshot(*workloads, quiet_minutes=quiet).usage)
    return {decision.workload.uid: decision for decision in planner.plan(seen, NOW) if decision.stop_from}


GATES = [{"name": "hold"}]
FULL = [workload("a1", gpus=2, node="a"), workload("a2", gpus=2, node="a"), workload("b1", gpus=4, node="b")]


@pytest.mark.parametrize(
    ("demands", "quiet", "stopped"),
    [
        ([], {}, []),
        ([job(gpus=2)], {"a1": 70, "a2": 200, "b1": 100}, ["a2"]),
        ([job()], {"a1": 70, "a2": 200, "b1": 100}, ["b1"]),
        ([job()], {"b1": 0}, ["a1", "a2"]),
        ([job()], {"a1": 0, "b1": 0}, []),
        ([job(pods=2)], {}, ["a1", "a2", "b1"]),
        ([job(pods=3)], {}, []),
        ([job("x", gpus=2), job("y", gpus=2)], {"a1": 70, "a2": 70}, ["b1"]),
        ([job(nodeSelector={"model": "h100"})], {}, []),
        ([job(schedulingGates=GATES)], {}, []),
        ([job("gated", schedulingGates=GATES), job()], {"a1": 70}, ["b1"]),
        ([job(queue="missing")], {}, []),
    ],
)
def test_only_what_lets_a_job_start_is_stopped(demands, quiet, stopped):
    assert sorted(plan(FULL, *demands, quiet=quiet)) == stopped


@pytest.mark.parametrize(
    "obstacle",
    [
        lambda scene: scene.queue("q", "Closed"),
        lambda scene: scene.queue("q", capability={GPU: 3}),
        lambda scene: scene.queue("q").quota(4, 1),
        lambda scene: scene.queue("q").config(live(*BASE, ready=False)),
        lambda scene: scene.queue("q").unread.update({resources.RESOURCE_QUOTA: "403"}),
    ],
)
def test_nothing_is_stopped_for_a_job_that_something_else_holds(obstacle):
    assert plan(FULL, job(), change=obstacle) == {}


def test_a_job_that_fits_already_needs_nothing():
    assert plan(FULL[:2], job()) == {}


def test_idle_work_that_fills_the_jobs_own_queue_is_in_its_way():
    inside = workload("inside", gpus=2, node="a", queue="q")
    others = [inside, workload("outside", gpus=2, node="a")]
    assert list(plan(others, job(), change=lambda scene: scene.queue("q", capability={GPU: 4}))) == ["inside"]


def test_a_group_waits_for_its_last_member_and_for_a_person_if_any_member_does():
    early = plan(FULL, job(), quiet={"a2": 40, "b1": 0})
    assert [(decision.is_due, decision.stop_from > NOW) for decision in early.values()] == [(False, True)] * 2

    bare = [FULL[0], replace(FULL[1], stop=Stop((), "No way back.")), FULL[2]]
    assert list(plan(bare, job())) == ["b1"]
    assert plan(bare, job(), quiet={"b1": 0})["a1"].policy.mode == Mode.APPROVE


@pytest.mark.parametrize(("left", "held_for"), [(None, 30), (10, 10), (-1, 0)])
def test_a_group_waits_until_its_last_notice_has_passed(left, held_for):
    ends = left and NOW + timedelta(minutes=left)
    pair = [replace(FULL[0], notice_ends_at=NOW), replace(FULL[1], notice_ends_at=ends), FULL[2]]
    first = plan(pair, job(), quiet={"b1": 0})["a1"]
    assert (first.stop_from, first.is_due) == (NOW + timedelta(minutes=held_for), not held_for)


def test_snoozed_work_is_passed_over():
    assert list(plan([replace(FULL[0], snoozed=True), *FULL[1:]], job(), quiet={"b1": 70})) == ["b1"]


def test_what_another_strategy_stops_anyway_is_counted_first():
    planner = RecyclingPlanner(PLANNER.strategies | {Reach(WorkloadType.TRAINING_JOB, "lab"): policy()})
    mixed = [*FULL[:2], replace(FULL[2], workspace="lab")]
    assert list(plan(mixed, job(), quiet={"b1": 70}, planner=planner)) == ["b1"]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    sizes=st.lists(st.tuples(st.integers(1, 2), st.sampled_from([0, 70, 200])), min_size=4, max_size=4),
    gpus=st.integers(1, 4),
    pods=st.integers(1, 3),
)
def test_every_stop_is_needed_and_together_they_are_enough(sizes, gpus, pods):
    running = [workload(f"w{n}", gpus=size, node="ab"[n % 2]) for n, (size, _) in enumerate(sizes)]
    quiet, waiting = {f"w{n}": minutes for n, (_, minutes) in enumerate(sizes)}, job(gpus=gpus, pods=pods)
    stopped = [decision.workload for decision in plan(running, waiting, quiet=quiet).values()]

    def starts_without(gone):
        free = [4 - sum(one.gpus.total for one in running[n::2] if one.uid not in uids(gone)) for n in (0, 1)]
        return sum(on_node // gpus for on_node in free) >= pods

    def uids(workloads):
        return {item.uid for item in workloads}

    assert starts_without(stopped) == starts_without([item for item in running if quiet[item.uid]])
    assert all(quiet[item.uid] and not starts_without([x for x in stopped if x is not item]) for item in stopped)


def stopped_in(scene, *idle, **claims):
    """Which of the idle workloads are stopped, and the reasons given."""
    seen = replace(scene.snapshot(), bound_claims={("research", name): one for name, one in claims.items()})
    pods = {item.uid: [workload(pod.uid) for pod in item.pods] for item in seen.workloads if item.uid in idle}
    quiet = tuple(replace(workload(uid), pods=tuple(one.pods[0] for one in own)) for uid, own in pods.items())
    usage = snapshot(*(one for own in pods.values() for one in own)).usage
    decisions = PLANNER.plan(replace(seen, workloads=quiet, usage=usage, scheduler_configs=tuple(scene.configs)), NOW)
    return [one.workload.uid for one in decisions if one.stop_from], " ".join(one.reason for one in decisions)


def one_node(**job):
    return Scene(1).running("idle", "n0").job(**job)


def configured(*plugins, actions="enqueue, allocate", **fields):
    return one_node().config(replace(live(*BASE, "proportion", *plugins, actions=actions), **fields))


def started_with(flag):
    template = {"spec": {"containers": [{"name": "scheduler", "args": [flag]}]}}
    deployment = {"metadata": {"namespace": "volcano-system", "name": "scheduler"}, "spec": {"template": template}}
    return read_scheduler(deployment | {"status": {"readyReplicas": 1}})


def with_quota(spec):
    scene = one_node()
    scene.add(resources.RESOURCE_QUOTA, {"metadata": {"namespace": "research", "name": "q"}, "spec": spec})
    return scene


def with_group(**spec):
    scene = one_node().queue("default", capability={GPU: 8})
    scene.jobs["job"][1]["spec"] |= spec
    return scene


def over_its_share():
    """Two equal queues both want all 32 GPUs, so each gets 16."""
    scene = Scene().queue("other").running("idle", "n0", "n1", "n2", "n3", queue="other")
    return scene.job(pods=4, made=4).job("rival", pods=5, made=5, queue="other")


def behind_a_promise():
    scene = one_node().job("stuck", pods=2, made=2, queue="other").queue("other")
    for name, gpus in (("stuck", 16), ("job", 8)):
        scene.jobs[name][1]["spec"]["minResources"] = {GPU: gpus}
    return scene.config(live("gang", "overcommit"))


def outlived_by_its_group():
    """The PodGroup of a suspended RayCluster stays, and reserves the queue's whole cap."""
    scene = with_group(minResources={GPU: 8})
    job, group = scene.jobs["idle"]
    scene.objects[resources.VOLCANO_JOB].remove(job)
    scene.objects[resources.POD][0]["metadata"] |= {"uid": "idle", "ownerReferences": []}
    group["spec"]["minResources"] = {GPU: 8}
    group["metadata"]["ownerReferences"] = [
        {"apiVersion": "ray.io/v1", "kind": "RayCluster", "uid": "ray", "controller": True}
    ]
    return scene


CLAIM = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}


@pytest.mark.parametrize("scene", [one_node(), one_node(made=1), configured("binpack", "overcommit"), with_group()])
def test_the_model_agrees_to_a_stop_that_lets_the_job_start(scene):
    assert stopped_in(scene, "idle")[0] == ["idle"]


@pytest.mark.parametrize(
    ("scene", "why"),
    [
        (over_its_share(), "might still not start"),
        (behind_a_promise(), "might still not start"),
        (outlived_by_its_group(), "might still not start"),
        (with_group(minResources={GPU: 9}), "might still not start"),
        (configured(actions="enqueue"), "might still not start"),
        (configured("nodegroup"), "No waiting job needs"),
        (configured("sla"), "plugin sla"),
        (
            one_node().config(live({"name": "predicates", "arguments": {"predicate.ProportionalEnable": True}})),
            "predicate.ProportionalEnable",
        ),
        (configured(problem="It may not be read."), "cannot read"),
        (one_node().config(), "cannot read"),
        (configured(scheduler=started_with("--node-selector=pool:a")), "some of the nodes"),
        (one_node(pod=CLAIM), "volume"),
        (one_node(pod=CLAIM, made=1), "volume"),
        (one_node(pod={"runtimeClassName": "kata"}), "overhead"),
        (one_node(priorityClassName="mistyped"), "might still not start"),
        (with_group(networkTopology={"mode": "hard"}), "network topology"),
        (with_quota({"hard": {"limits.cpu": "1"}}), "quota"),
        (with_quota({"hard": {"pods": "0"}, "scopes": ["NotTerminating"]}), "quota"),
    ],
)
def test_nothing_is_stopped_for_a_job_that_fits_but_might_not_start(scene, why):
    stopped, reasons = stopped_in(scene, "idle")
    assert stopped == []
    assert why in reasons


def test_stops_go_on_until_the_queue_has_room_in_its_share():
    """Of 32 GPUs each queue's share is 16. The stop of `theirs` frees a node, and no share."""
    scene = Scene().queue("other").running("theirs", "n0", queue="other").running("busy", "n1", queue="other")
    scene.running("own", "n2").running("used", "n3").job(made=1).job("rival", pods=5, made=5, queue="other")
    assert stopped_in(scene, "theirs", "own")[0] == ["own"]


def test_room_is_made_only_in_the_queues_node_groups():
    scene = (
        Scene(0).config(live(*BASE, "nodegroup")).node("n0").node("n1", labels={"volcano.sh/nodegroup-name": "ours"})
    )
    scene.queue("q", affinity={"nodeGroupAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": ["ours"]}})
    assert stopped_in(scene.running("a", "n0").running("b", "n1").job(queue="q"), "a", "b")[0] == ["b"]


def test_a_stop_frees_only_its_own_pods_of_a_pod_group_that_workloads_share():
    scene = Scene(1).running("pair", "n0", "n0", gpus=4).job()
    for pod in scene.objects[resources.POD]:
        pod["metadata"]["ownerReferences"] = []
    assert stopped_in(scene, "pair-0")[0] == []
    assert stopped_in(scene, "pair-0", "pair-1")[0] == ["pair-0", "pair-1"]


def on(node):
    return BoundClaim(({"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]},))


def two_idle(**job):
    return Scene(2).running("a", "n0").running("b", "n1").job(**job)


@pytest.mark.parametrize(
    ("scene", "claim", "stopped"),
    [
        (two_idle(pod=CLAIM), BoundClaim(), ["a"]),
        (two_idle(pod=CLAIM), on("n1"), ["b"]),
        (two_idle(pod=CLAIM, made=1), on("n1"), ["b"]),
        (two_idle(volumes=[{"mountPath": "/data", "volumeClaimName": "data"}]), on("n1"), ["b"]),
        (two_idle(pod=CLAIM), on("gone"), []),
        (two_idle(pod=CLAIM, pods=2), BoundClaim(is_shared=True), ["a", "b"]),
        (two_idle(pod=CLAIM, pods=2), BoundClaim(), []),
        (two_idle(pod=CLAIM, pods=2, made=2), BoundClaim(), []),
        (two_idle(pod=CLAIM).running("holder", "n1", gpus=0, pod=CLAIM), BoundClaim(), []),
        (two_idle(pod={"volumes": [*CLAIM["volumes"], {"name": "new", "ephemeral": {}}]}), BoundClaim(), []),
    ],
)
def test_a_job_with_a_bound_claim_gets_room_where_its_volume_can_be_attached(scene, claim, stopped):
    assert stopped_in(scene, "a", "b", data=claim)[0] == stopped


def test_the_diagnosis_does_not_call_idle_work_enough_under_a_plugin_that_it_does_not_know():
    assert one_node().diagnose(idle={"idle"}).idle_is_enough
    assert not configured("sla").diagnose(idle={"idle"}).idle_is_enough


@pytest.fixture
def crowded(work, make_namespace):
    """An idle Deployment fills the only node that a Volcano Job, submitted on calling this, may use."""
    one_node = {"kubernetes.io/hostname": "gpu-0"}

    def pinned(build):
        def with_selector(namespace, name, template, **options):
            template["spec"]["nodeSelector"] = one_node
            return build(namespace, name, template, **options)

        return with_selector

    work.start("hog", pinned(manifests.deployment), gpus=12)
    work.start("elsewhere", manifests.deployment, gpus=5)
    theirs = make_namespace()

    def submit(**pod):
        template = manifests.pod_template(gpus=8, **pod)
        manifests.apply(work.kube, pinned(manifests.volcano_job)(theirs, "urgent", template))
        wait_until(lambda: work.kube.list(resources.POD_GROUP, theirs))
        return theirs

    return submit


@pytest.mark.main_job
def test_idle_work_is_stopped_for_a_waiting_job_which_then_starts(people, api_as, work, pipeline, crowded):
    Namespace.objects.create(name=work.namespace, workspace=people.research)
    pipeline.strategy(only_when_needed=True)
    pipeline.run_pass()
    assert not Action.objects.exists()
    assert "No waiting job needs" in pipeline.workload("hog").policies[0]["outcome"]

    theirs = crowded()
    pipeline.run_pass()
    [action] = api_as(people.admin).get("/api/v1/actions/").json()["results"]
    assert (action["target"]["name"], action["waiting_job"]) == ("hog", f"{theirs}/urgent")
    assert f"The waiting job {theirs}/urgent would start" in action["reason"]
    preview = api_as(people.admin).post("/api/v1/recycle-strategies/preview/", STRATEGY | {"only_when_needed": True})
    assert preview.json()["workloads"][0]["reason"] == action["reason"]

    pipeline.approve("hog")
    pipeline.execute()
    wait_until(lambda: [pod for pod in work.kube.list(resources.POD, theirs) if pod["status"]["phase"] == "Running"])
    assert (work.replicas("hog"), work.replicas("elsewhere")) == (0, 1)
    for route in ("actions", "audit", "workloads"):
        assert "urgent" not in api_as(people.member).get(f"/api/v1/{route}/").text


def test_a_stop_is_proposed_once_the_jobs_claim_is_bound(work, pipeline, crowded):
    pipeline.strategy(only_when_needed=True)
    theirs, size = crowded(**CLAIM), {"storage": "1Gi"}
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": size}, "volumeName": theirs}
    work.kube.create(resources.VOLUME_CLAIM, {"metadata": {"namespace": theirs, "name": "data"}, "spec": spec})
    pipeline.run_pass()
    assert "volume" in pipeline.workload("hog").policies[0]["outcome"]

    spec = {"accessModes": ["ReadWriteOnce"], "capacity": size, "hostPath": {"path": "/data"}}
    work.kube.create(resources.VOLUME, {"metadata": {"name": theirs}, "spec": spec})
    work.kube.patch(resources.VOLUME_CLAIM, "data", theirs, {"status": {"phase": "Bound"}}, subresource="status")
    pipeline.run_pass()
    work.kube.delete(resources.VOLUME, theirs)
    assert pipeline.action("hog").state == "pending"


def test_the_stop_is_called_off_when_the_job_has_gone(work, pipeline, crowded):
    pipeline.strategy(only_when_needed=True)
    theirs = crowded()
    pipeline.run_pass()
    pipeline.approve("hog")
    work.kube.delete(resources.VOLCANO_JOB, "urgent", theirs, propagationPolicy="Background")
    wait_until(lambda: not any(work.kube.list(kind, theirs) for kind in (resources.POD, resources.POD_GROUP)))
    pipeline.execute()
    assert (pipeline.action("hog").state, work.replicas("hog")) == ("withdrawn", 1)


def test_a_plugin_that_is_added_to_the_scheduler_calls_the_stop_off(work, pipeline, crowded):
    pipeline.strategy(only_when_needed=True)
    crowded()
    pipeline.run_pass()
    pipeline.approve("hog")
    live = LiveMap(work.kube)
    usual = live.text
    try:
        live.edit("actions: enqueue, allocate\ntiers: [{plugins: [{name: predicates}, {name: sla}]}]")
        pipeline.execute()
        pipeline.run_pass()
    finally:
        live.edit(usual)
    assert (pipeline.action("hog").state, work.replicas("hog")) == ("withdrawn", 1)
    assert "plugin sla" in pipeline.workload("hog").policies[0]["outcome"]


@pytest.mark.parametrize("spare", [False, True])
def test_nothing_is_stopped_along_with_work_whose_notice_failed(work, pipeline, make_namespace, monkeypatch, spare):
    def on_one_node(build):
        def pinned(namespace, name, template, **options):
            template["spec"]["nodeSelector"] = {"kubernetes.io/hostname": "gpu-0"}
            return build(namespace, name, template, **options)

        return pinned

    def states():
        return dict(Action.objects.exclude(state="withdrawn").values_list("target_name", "state"))

    for name in "abc":
        use = {"compute": 90 if name == "c" and not spare else busy_until(0.75) if name == "c" else 0}
        work.start(name, on_one_node(manifests.deployment), gpus=4, use=use)
    theirs = make_namespace()
    manifests.apply(work.kube, on_one_node(manifests.volcano_job)(theirs, "urgent", manifests.pod_template(gpus=12)))
    wait_until(lambda: work.kube.list(resources.POD_GROUP, theirs))
    monkeypatch.setattr(notices, "post_event", lambda action, *_, **__: "Refused." * (action.target_name == "b"))
    pipeline.strategy(mode="automatic", only_when_needed=True, notice_minutes=30)
    pipeline.run_pass()
    assert states() == {"a": "scheduled", "b": "pending"}

    Action.objects.filter(target_name="a").update(notice_until=timezone.now(), stop_from=timezone.now())
    pipeline.execute()
    assert work.replicas("a") == 1
    for _ in range(2):
        pipeline.run_pass()
        assert states() == ({"a": "scheduled", "c": "scheduled"} if spare else {"a": "pending", "b": "pending"})
