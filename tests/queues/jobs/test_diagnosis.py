import cProfile
from dataclasses import replace

import pytest

from clusters.kube.resources import POD, POD_GROUP, QUEUE
from clusters.placement.fit import REQUIRED
from portal.sandbox import manifests
from portal.sandbox.manifests import GPU
from queues.jobs.diagnosis import diagnose, in_the_way
from queues.jobs.diagnosis.messages import OVERUSED, Events, messages_of, namespaces_by_name, without_others
from tests.queues.jobs.scenes import BASE, CAPACITY, SCHEDULER, STOCK, Scene, live

TAINT = {"key": "team", "value": "vision", "effect": "NoSchedule"}
CORDON = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}
REJECTED = replace(STOCK, actions=(), plugins=frozenset(), problem="Volcano would reject this configuration.")


def scheduler(**fields):
    return replace(STOCK, scheduler=replace(SCHEDULER, **fields))


def half_full():
    return Scene().running("a", "n0", "n1")


def capped(**cap):
    return Scene(12).queue("q", capability=cap or {GPU: "64"}).running("a", *(f"n{n}" for n in range(7)), queue="q")


def contended():
    """Of 32 GPUs, `q` holds 8, and `big` wants them all."""
    scene = Scene().queue("q").queue("big", weight=3).running("a", "n0", queue="q")
    return scene.job("b", 4, made=4, queue="big").job(queue="q")


def family():
    scene = Scene().queue("top", capability={GPU: "8"}).queue("q", parent="top").queue("sister", parent="top")
    return scene.running("a", "n0", queue="sister").job(queue="q")


def last_node():
    return Scene().running("a", "n0", "n1", "n2").job()


def with_launcher(scene, gpus):
    template = manifests.pod_template(gpus=gpus, cpu="2")
    job = scene.jobs["job"][0]["spec"]
    job["tasks"].append({"name": "launcher", "replicas": 1, "template": template})
    job["minAvailable"] += 1
    scene.jobs["job"][1]["spec"]["minMember"] += 1
    return scene


def full():
    return Scene(1).running("a", "n0")


def with_pod(scene, **spec):
    scene.add(POD, manifests.pod("research", "job", manifests.pod_template(gpus=8, **spec)))
    return scene


def grouped():
    """The node in group a is busy, and the one in group b has idle work."""
    scene = Scene(0).config(live(*BASE, "proportion", "nodegroup"))
    for group in "ab":
        scene.node(group, labels={"volcano.sh/nodegroup-name": group}).running(f"on-{group}", group)
    return scene.queue("only-a", affinity={"nodeGroupAffinity": {REQUIRED: ["a"]}})


def spark(least, driver=False):
    """Its minResources are for the driver and all executors, and its minimum is one pod."""
    scene = Scene().queue("etl", capability={GPU: "4"})
    spec = {"queue": "etl", "minMember": 1, "minResources": least}
    scene.add(POD_GROUP, {"metadata": {"namespace": "research", "name": "job"}, "spec": spec})
    if driver:
        template = manifests.pod_template(
            gpus=0, schedulerName="volcano", annotations={"scheduling.k8s.io/group-name": "job"}
        )
        scene.add(POD, manifests.pod("research", "driver", template))
    return scene


def excess(limit, used, asked, over):
    return {"limit": limit, "used": used, "asked": asked, "over": over}


# The scene; every cause, in order; words and numbers of the main one.
CASES = {
    "queue missing": (Scene().job(queue="gone"), "queue_missing", "Its queue gone does not exist", {}),
    "queue closed": (Scene().queue("q", "Closed").job(queue="q"), "queue_closed", "q is closed", {}),
    "queue closing": (Scene().queue("q", "Closing").job(queue="q"), "queue_closed", "q is closing", {}),
    "queue with no state": (Scene().queue("q", "").job(queue="q"), "queue_not_ready", "not ready", {}),
    "closed queue before 1.12": (
        Scene().config(scheduler(version=(1, 11, 0))).queue("q", "Closing").job(queue="q"),
        *("unknown", "unknown", {}),
    ),
    "queue with no state before 1.12": (
        Scene().config(scheduler(version=(1, 7, 0))).queue("q", "").job(queue="q"),
        *("unknown", "unknown", {}),
    ),
    "cap": (capped().job(pods=3, queue="q"), "queue_cap", "16 GPUs over the cap of 64", excess(64, 56, 24, 16)),
    "exactly the cap": (capped().job(queue="q"), "unknown", "found no reason", {}),
    "cap with an admitted job": (
        capped().job("b", made=1, queue="q").job(gpus=1, queue="q"),
        *("queue_cap", "1 GPU over the cap of 64", excess(64, 64, 1, 1)),
    ),
    "cap on memory": (
        capped(memory="30Gi").job(queue="q"),
        *("queue_cap", "2 GiB of memory over the cap of 30 GiB", {"over": 2 * 2**30}),
    ),
    "cap of no CPU": (capped(cpu="0").job(queue="q"), "unknown", "unknown", {}),
    "cap that no plugin enforces": (
        capped().config(live(*BASE)).job(pods=3, queue="q"),
        *("unknown", "unknown", {}),
    ),
    "parent's cap": (family().config(CAPACITY), "queue_cap", "parent queue top 8 GPUs over", excess(8, 8, 8, 8)),
    "parent's cap under proportion": (family(), "unknown", "unknown", {}),
    "share by weight": (contended(), "queue_share", "8 GPUs over its share of 8", excess(8, 8, 8, 8)),
    "weights under capacity": (contended().config(CAPACITY), "unknown", "unknown", {}),
    "share that nobody else wants": (
        Scene().queue("big", weight=99).job(pods=4),
        *("unknown", "unknown", {}),
    ),
    "others' guarantees": (
        Scene().config(live(*BASE, "capacity")).queue("kept", guarantee={"resource": {GPU: "20"}}).job(pods=2),
        *("queue_share", "4 GPUs over its share of 12", excess(12, 0, 16, 4)),
    ),
    "borrowing beyond deserved": (
        Scene().config(CAPACITY).queue("q", deserved={GPU: "8"}).job(pods=3, queue="q"),
        *("unknown", "unknown", {}),
    ),
    "nothing to borrow beyond deserved": (
        half_full().config(CAPACITY).queue("q", deserved={GPU: "8"}).job(pods=3, queue="q"),
        *("gang_does_not_fit", "needs 3 nodes", {}),
    ),
    "gang": (
        half_full().job(pods=4),
        *("gang_does_not_fit", "needs 4 nodes with 8 free GPUs, there are 2", {"pods": 4, "per_pod": 8, "room_for": 2}),
    ),
    "gang with its pods made": (half_full().job(pods=4, made=4), "gang_does_not_fit", "there are 2", {"free": 16}),
    "small pods": (
        half_full().job(pods=9, gpus=2),
        *("gang_does_not_fit", "room for 9 pods with 2 free GPUs each, there is room for 8", {"room_for": 8}),
    ),
    "scattered GPUs": (
        Scene().running("a", "n0", "n1", "n2", "n3", gpus=1).job(),
        *("gang_does_not_fit", "28 free GPUs, but in pieces too small", {"room_for": 0, "free": 28}),
    ),
    "short of CPU": (
        Scene(1).running("a", "n0", gpus=0, pod={"cpu": "90"}).job(pod={"cpu": "8"}),
        *("gang_does_not_fit", "1 node with 8 free CPU cores, there are none", {"free": 6}),
    ),
    "unlike pods": (
        with_launcher(half_full().job(pods=2), gpus=1),
        *("gang_does_not_fit", "17 GPUs together", {"pods": 3, "asked": 17, "free": 16}),
    ),
    "cordoned room": (
        Scene(1).node("off", unschedulable=True, taints=[CORDON]).job(pods=2),
        *("gang_does_not_fit", "there is 1", {"room_for": 1}),
    ),
    "too many pods": (half_full().job(pods=5), "never_fits", "5 nodes with 8 GPUs, there are 4", {"room_for": 4}),
    "too large a pod": (Scene().job(gpus=16), "never_fits", "could never fit", {"per_pod": 16, "largest": 8}),
    "resource that no node has": (
        Scene().job(gpus=1, pod={"resource": "amd.com/gpu"}),
        *("never_fits", "1 amd.com/gpu", {"largest": 0}),
    ),
    "selector": (
        Scene().job(pod={"nodeSelector": {"model": "H200"}}),
        *("no_matching_node", "4 nodes by its node selector (model=H200)", {"nodes": 4, "selector": 4}),
    ),
    "taints": (
        Scene(taints=[TAINT]).node("cpu", gpus=0).job(),
        *("no_matching_node", "4 nodes by a taint that it does not tolerate (team)", {"taint": 4, "selector": 0}),
    ),
    "cordons": (Scene(unschedulable=True).job(), "no_matching_node", "cordoned", {"unavailable": 4}),
    "quota": (Scene().quota(12, 8).job(), "namespace_quota", "4 GPUs over the quota of 12", excess(12, 8, 8, 4)),
    "quota that let half of it in": (
        Scene().quota(16, 16).job(pods=4, made=2),
        *("namespace_quota", "16 GPUs over the quota of 16", excess(16, 0, 32, 16)),
    ),
    "quota that its pods have passed": (Scene().quota(8, 8).job(made=1), "unknown", "unknown", {}),
    "priority": (
        last_node().job("b", priorityClassName="urgent"),
        *("higher_priority", "behind 1 waiting job", {"jobs_ahead": 1, "gpus_ahead": 8}),
    ),
    "queue's priority": (
        last_node().config(CAPACITY).queue("q", priority=5).job("b", queue="q"),
        "higher_priority",
        "8 GPUs",
        {},
    ),
    "queue's priority that no plugin reads": (
        last_node().config(live(*BASE)).queue("q", priority=5).job("b", queue="q"),
        *("unknown", "unknown", {}),
    ),
    "higher priority that cannot start": (last_node().job("b", 2, priorityClassName="urgent"), "unknown", "", {}),
    "room for both priorities": (Scene().job().job("b", priorityClassName="urgent"), "unknown", "", {}),
    "no room, and not first in line": (
        half_full().job(pods=3).job("b", 3, priorityClassName="urgent"),
        *("gang_does_not_fit higher_priority", "", {}),
    ),
    "no scheduler": (Scene().config().job(), "scheduler_missing", "No Volcano scheduler was found", {}),
    "scheduler's name": (Scene().job(schedulerName="vulcano"), "scheduler_missing", "scheduler vulcano", {}),
    "scheduler down": (Scene().config(scheduler(ready=False)).job(), "scheduler_down", "no ready pod", {}),
    "no allocate": (Scene().config(replace(STOCK, actions=("enqueue",))).job(), "no_allocate", "no allocate", {}),
    "rejected configuration": (Scene().config(REJECTED).job(), "config_rejected", "rejects", {}),
    "unreadable configuration": (Scene().config(replace(REJECTED, text=None)).job(), "unknown", "unknown", {}),
    "several at once": (
        half_full().config(REJECTED).queue("q", "Closed", capability={GPU: "8"}).quota(8, 0).job(pods=3, queue="q"),
        *("queue_closed queue_cap namespace_quota gang_does_not_fit config_rejected", "closed", {}),
    ),
    "mistyped class": (Scene().job(priorityClassName="urgnet"), "priority_class_missing", "urgnet does not exist", {}),
    "node groups that are busy": (grouped().job(queue="only-a"), "gang_does_not_fit", "there are none", {"free": 0}),
    "no node group": (grouped().job(gpus=0), "no_matching_node", "none of the node groups", {}),
    "minResources beyond its pods": (spark({GPU: 6}, driver=True), "queue_cap", "2 GPUs over", excess(4, 0, 6, 2)),
    "minResources beyond one node": (spark({"cpu": 150}), "too_few_pods", "has 0 pods, and needs 1", {}),
    "job in a parent queue": (
        family().config(CAPACITY).job("misplaced", queue="top"),
        *("queue_tree_invalid", "hierarchy of queues is invalid", {}),
    ),
    "pod on Kubernetes' scheduler": (with_pod(full()), "gang_does_not_fit", "1 node with 8 free GPUs", {}),
    "pod without its PodGroup": (with_pod(Scene(), schedulerName="volcano"), "no_pod_group", "no PodGroup", {}),
    "pod on another scheduler": (with_pod(Scene(), schedulerName="kai"), "unknown", "check the scheduler kai", {}),
    "preempting": (
        Scene(1)
        .config(live("priority", {"name": "gang", "enablePreemptable": False}, actions="enqueue, allocate, preempt"))
        .running("a", "n0")
        .job(priorityClassName="urgent", made=1),
        *("starting", "evicts other pods", {}),
    ),
    "placed": (Scene().running("job", "n0"), "starting", "starting", {}),
    "rule that is not checked": (
        Scene().job(pod={"schedulingGates": [{"name": "hold"}]}),
        *("unknown", "does not check a scheduling gate", {}),
    ),
}


@pytest.mark.parametrize(("scene", "codes", "words", "numbers"), CASES.values(), ids=CASES)
def test_each_cause_is_found_with_its_numbers(scene, codes, words, numbers):
    causes = scene.diagnose().causes

    assert [cause.cause for cause in causes] == codes.split()
    assert words in causes[0].summary
    assert numbers.items() <= causes[0].numbers.items()
    assert all(cause.remedy for cause in causes)


@pytest.mark.parametrize("kind", [QUEUE, POD_GROUP])
def test_what_could_not_be_listed_is_not_called_missing(kind):
    scene = Scene().job()
    scene.unread[kind] = "Forbidden."
    assert [cause.cause for cause in scene.diagnose().causes] == ["unknown"]


def test_volcanos_word_that_the_cluster_is_overused_names_the_admitted_jobs_that_wait():
    scene = half_full().job("gang", 3, made=3).queue("q", capability={GPU: "1"}).job("capped", queue="q").job(gpus=1)
    diagnoser = diagnose.Diagnoser(scene.snapshot(), (), scene.configs)
    found, capped = (diagnoser.diagnose(name, [OVERUSED]) for name in ("job", "capped"))

    assert (found.causes[0].cause, found.ahead) == ("overcommitted", ["gang"])
    assert "1 admitted job that has not started reserves 24 GPUs" in found.causes[0].summary
    assert capped.causes[0].cause == "queue_cap"
    assert diagnoser.diagnose("job").causes[0].cause == "overcommitted"
    assert (
        diagnose.Diagnoser(Scene().job().snapshot(), (), None).diagnose("job", [OVERUSED]).causes[0].cause
        == "overcommitted"
    )


def crowded():
    scene = Scene().node("other", model="NVIDIA-L4").running("elsewhere", "other")
    return scene.running("a", "n0").running("b", "n1", gpus=4).running("c", "n2", gpus=1).running("busy", "n2", gpus=1)


A100 = {"nodeSelector": {"nvidia.com/gpu.product": manifests.DEFAULT_MODEL}}


@pytest.mark.parametrize(
    ("scene", "named", "is_enough"),
    [
        (crowded().job(pods=2, pod=A100), ["a"], True),
        (crowded().job(pods=3, pod=A100), ["a", "b"], True),
        (crowded().job(pods=4, pod=A100), ["a", "b", "c"], False),
        (crowded().job(pods=2, pod=A100, queue="gone"), [], False),
        (grouped().job(queue="only-a"), [], False),
        (capped().running("b", "n9").job(pods=2, queue="q"), ["a"], True),
        (Scene().quota(8, 8).running("a", "n0", namespace="vision").running("b", "n1").job(), ["b"], True),
    ],
)
def test_only_idle_work_that_holds_what_the_job_needs_is_in_its_way(scene, named, is_enough):
    found = scene.diagnose(idle={"a", "b", "c", "elsewhere", "on-b"})
    assert (found.idle, found.idle_is_enough) == (named, is_enough)


def test_once_the_search_budget_is_spent_idle_work_is_named_without_a_promise(monkeypatch):
    # Enough for 23 predictions of this scene, which is one search.
    monkeypatch.setattr(in_the_way, "SEARCH_WORK", 1540)
    scene = crowded().job("first", pod=A100, priorityClassName="urgent", pods=2).job("next", pod=A100)
    diagnoser = diagnose.Diagnoser(scene.snapshot(), {"a", "b", "c"}, scene.configs)

    first, second = (diagnoser.diagnose(name) for name in ("first", "next"))
    assert (first.idle, first.idle_is_enough) == (["a"], True)
    assert second.idle_is_enough is False


def test_gangs_that_block_each_other_are_not_told_to_wait():
    scene = Scene(0).queue("other")
    for number in range(25):
        scene.node(f"n{number}", gpus=4)
    found = scene.job(pods=14, gpus=4, made=14).job("rival", 14, 4, made=14, queue="other").diagnose()

    [cause] = found.causes
    assert (cause.cause, cause.numbers, found.ahead) == ("queue_share", excess(50, 0, 56, 6), ["rival"])
    assert cause.remedy.startswith("Waiting will not help. Abort one")
    assert "rival" not in cause.summary + cause.remedy
    # The remedy works.
    scene.objects[QUEUE][0]["spec"]["weight"] = 2
    assert "found no reason" in scene.diagnose().causes[0].summary


def test_a_claim_is_missing_only_if_its_namespaces_claims_were_read():
    scene = Scene().job(pod={"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "dtaa"}}]})

    def main_cause(**claim_names):
        snapshot = replace(scene.snapshot(), claim_names=claim_names)
        return diagnose.Diagnoser(snapshot, (), scene.configs).diagnose("job").causes[0]

    assert "dtaa does not exist" in main_cause(research=frozenset({"data"})).summary
    assert "does not check where a volume" in main_cause(research=frozenset({"dtaa"})).summary
    assert "does not check where a volume" in main_cause().summary


def test_the_work_for_waiting_gangs_grows_in_step_with_their_number():
    def calls(gangs):
        scene = Scene().running("a", "n0", "n1", "n2", "n3").config(live(*BASE, "proportion", "overcommit"))
        for number in range(1, 4):
            scene.queue(f"q{number}", priority=number)
        for number in range(gangs):
            options = {"priorityClassName": "urgent"} if number % 5 == 0 else {}
            scene.job(
                f"j{number}", 1 + number % 2, queue=f"q{1 + number % 3}", pod={"memory": f"{number + 1}Mi"}, **options
            )
        snapshot = scene.snapshot()
        with cProfile.Profile() as profile:
            diagnoser = diagnose.Diagnoser(snapshot, {"a"}, scene.configs)
            assert all(diagnoser.diagnose(f"j{number}").place for number in range(gangs))
        return sum(entry.callcount for entry in profile.getstats())

    assert calls(200) < 12 * calls(20)


def test_only_a_jobs_own_events_are_shown_and_the_newest_of_each_kind():
    def event(uid, reason, message, at="1", kind="Pod", namespace="research"):
        about = {"kind": kind, "name": uid, "uid": uid}
        return {"metadata": {"namespace": namespace}, "involvedObject": about, "reason": reason} | {
            "message": message,
            "lastTimestamp": at,
        }

    scene = Scene().job(pods=2, made=2)
    events = Events(
        [
            event("job-0", "FailedScheduling", "old"),
            event("job-1", "FailedScheduling", "new", at="3"),
            event("job", "FailedCreate", "refused", at="2", kind="Job"),
            event("job", "PodGroupPending", "a copy", kind="Job"),
            event("job", "Forged", "from elsewhere", namespace="vision"),
            event("other", "FailedScheduling", "another pod's", at="4"),
        ]
    )
    found = events.warnings(scene.jobs["job"][0], scene.objects[POD], "job")
    assert [one["message"] for one in found] == ["new", "refused"]


def test_volcanos_old_complaints_are_not_repeated():
    def group(phase, *conditions):
        listed = [{"type": kind, "message": kind, "lastTransitionTime": str(n)} for n, kind in enumerate(conditions)]
        return {"status": {"phase": phase, "conditions": listed}}

    events = [{"type": "Normal", "message": word, "lastTimestamp": at} for word, at in (("new", "2"), ("old", "1"))]
    assert messages_of(group("Pending", "Unschedulable"), events) == ["new", "Unschedulable"]
    assert messages_of(group("Inqueue", "Scheduled", "Unschedulable"), events) == ["Unschedulable"]
    assert messages_of(group("Running", "Unschedulable", "Scheduled"), events) == []


def test_other_namespaces_names_are_taken_out_of_volcanos_message():
    known_in = namespaces_by_name(Scene().job(made=1).running("secret", "n0", namespace="vision").snapshot())
    message = "research/job-0 on n0: Insufficient nvidia.com/gpu, held by vision/gone, {team: vision} and secret-0."

    assert without_others(message, "research", known_in) == (
        "research/job-0 on n0: Insufficient nvidia.com/gpu, held by [hidden], {team: [hidden]} and [hidden]."
    )
