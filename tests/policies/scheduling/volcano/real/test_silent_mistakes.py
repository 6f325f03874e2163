"""Each check that claims a silent mistake, tried on a real scheduler. These need Volcano's programs."""

import pytest

from clusters.kube.resources import NODE, POD
from policies.scheduling.volcano.checking import change_warnings
from portal.sandbox.manifests import GPU
from tests.policies.scheduling.volcano.real.support import (
    BASE,
    MIDDLE,
    NEW,
    OLD,
    PLAIN,
    PREEMPT,
    RECLAIM,
    config,
    off,
    plugin,
    said,
    survives,
)
from tests.support.volcano.scene import Scene, tiers_of


def one_job(scene):
    scene.node("n0").job("job", made=True)


def half_fits(scene):
    scene.node("n0").job("job", 2, made=True)


def no_requests(scene):
    scene.node("n0").job("job", gpus=0, cpu=0, memory_gib=0, made=True)


def tainted(scene):
    scene.node("n0", taints=[{"key": "team", "effect": "NoSchedule"}]).job("job", made=True)


def over_cap(scene):
    scene.node("n0").queue("small", capability={GPU: "4"}).job("job", queue="small", made=True)


def new_over_cap(scene):
    scene.node("n0").queue("small", capability={GPU: "4"}).job("job", queue="small")


def behind_a_promise(scene):
    """A job that never fits has been promised the whole node."""
    scene.node("n0").job("first", pod={"nodeSelector": {"no": "node"}}, made=True).job("job")


def just_over_the_cluster(scene):
    """With it, nine GPUs of eight are promised."""
    scene.node("n0").job("first", pod={"nodeSelector": {"no": "node"}}, made=True).job("job", 1, 1)


def victim(priority="low", **options):
    def build(scene):
        scene.node("n0").job("victim", on=["n0"], priority=priority, **options).job("job", made=True, priority="normal")

    return build


def large_victim(scene):
    scene.node("n0").job("victim", 4, 2, on=["n0"] * 4, priority="high").job("job", 1, 1, made=True, priority="low")


def other_queue(least=None, weight=1, **options):
    def build(scene):
        scene.node("n0").queue("other", weight=weight, deserved={GPU: "1"})
        scene.job("victim", 4, 2, on=["n0"] * 4, least=least, queue="other", **options).job("job", 1, 2, made=True)

    return build


def uneven_nodes(scene):
    """Packing leaves a node free for the second job, and spreading does not."""
    scene.node("n0").node("n1").job("held", 1, 2, on=["n0"])
    scene.job("first", 1, 2, made=True, cpu=24, memory_gib=192, priority="high").job("job", made=True)


def packing(**entry):
    return [
        [
            *BASE,
            "priority",
            {"name": "nodeorder", "arguments": {"leastrequested.weight": 3, "balancedresource.weight": 0}},
            {"name": "binpack", **entry},
        ]
    ]


def overcommit(factor):
    return [[*BASE[:2], {"name": "overcommit", "arguments": {"overcommit-factor": factor}}]]


def waiting_time(duration):
    return [[plugin("sla", {"sla-waiting-time": duration})], *overcommit(1.2)]


UNCHECKED = off("predicates", "Predicate")
IGNORE_TAINTS = plugin("predicates", {"predicate.TaintTolerationEnable": False})
GANG, SAFE = off("gang", "Preemptable"), ["priority", "conformance"]
ONLY_SHARES = [off("gang", "Reclaimable"), "predicates", "proportion"]
WEIGHT = {"binpack.weight": 10}
BY_GPUS = WEIGHT | {"binpack.cpu": 0, "binpack.memory": 0, f"binpack.resources.{GPU}": 5}
CRITICAL = {"pod": {"priorityClassName": "system-cluster-critical"}}
STARTS, EVICTS, ADMITTED, BINDS = "starts", "evicts", "is admitted", "binds a pod"
# The portal's words; the release and the scene; what happens to the job with the mistake, and does not without it or
# the other way round; and the actions and tiers with the mistake, and without.
MISTAKES = [
    ("Without allocate", NEW, one_job, STARTS, False, ("enqueue, backfill", [BASE]), (PLAIN, [BASE])),
    ("Without backfill", NEW, no_requests, STARTS, False, ("enqueue, allocate", [BASE]), (PLAIN, [BASE])),
    ("Without enqueue", NEW, behind_a_promise, STARTS, True, ("allocate", overcommit(1.2)), (PLAIN, overcommit(1.2))),
    ("Without predicates", NEW, tainted, STARTS, True, (PLAIN, [["gang"]]), (PLAIN, [BASE])),
    ("Without gang", NEW, half_fits, BINDS, True, (PLAIN, [BASE[1:]]), (PLAIN, [BASE])),
    ("has no plugin gnag", NEW, half_fits, BINDS, True, (PLAIN, [["gnag", *BASE[1:]]]), (PLAIN, [BASE])),
    ("Without proportion or capacity", NEW, over_cap, STARTS, True, (PLAIN, [BASE[:2]]), (PLAIN, [BASE])),
    ("capacity came with 1.9", OLD, over_cap, STARTS, True, (PLAIN, [[*BASE[:2], "capacity"]]), (PLAIN, [BASE])),
    (
        "proportion is not asked", NEW, new_over_cap, ADMITTED, True,
        (PLAIN, [["overcommit"], BASE]), (PLAIN, [["overcommit", *BASE]]),
    ),
    (
        "Volcano ignores this value", NEW, behind_a_promise, STARTS, False,
        (PLAIN, overcommit("three")), (PLAIN, overcommit(3)),
    ),
    ("is below 1", NEW, just_over_the_cluster, STARTS, True, (PLAIN, overcommit(0.5)), (PLAIN, overcommit(1))),
    ("a duration", NEW, behind_a_promise, STARTS, False, (PLAIN, waiting_time("1")), (PLAIN, waiting_time("1ms"))),
    (
        "has no effect on priority", NEW, half_fits, BINDS, False,
        (PLAIN, [[*BASE, off("priority", "JobReady")]]), (PLAIN, [[off("gang", "JobReady"), *BASE[1:]]]),
    ),
    ("taints, node selectors", OLD, tainted, STARTS, True, (PLAIN, [[UNCHECKED]]), (PLAIN, [BASE])),
    ("places no pod", MIDDLE, one_job, STARTS, False, (PLAIN, [[UNCHECKED]]), (PLAIN, [BASE])),
    ("places no pod", NEW, one_job, STARTS, False, (PLAIN, [[UNCHECKED]]), (PLAIN, [BASE])),
    (
        "has no value", NEW, victim(), EVICTS, False,
        (PREEMPT, [[*SAFE, {"name": "gang", "enablePreemptable": None}]]), (PREEMPT, [[*SAFE, GANG]]),
    ),
    (
        "belongs to another version", OLD, tainted, STARTS, False,
        (PLAIN, [[IGNORE_TAINTS]]), (PLAIN, [[UNCHECKED]]),
    ),
    ("in quotes", NEW, behind_a_promise, STARTS, False, (PLAIN, overcommit("3")), (PLAIN, overcommit(3))),
    (
        "Indent it under arguments", NEW, uneven_nodes, STARTS, False,
        (PLAIN, packing(**WEIGHT)), (PLAIN, packing(arguments=WEIGHT)),
    ),
    (
        "as a decimal", NEW, uneven_nodes, STARTS, False,
        (PLAIN, packing(arguments={"binpack.weight": 10.0})), (PLAIN, packing(arguments=WEIGHT)),
    ),
    (
        "has no argument", NEW, uneven_nodes, STARTS, False,
        (PLAIN, packing(arguments={"binpack.wieght": 10})), (PLAIN, packing(arguments=WEIGHT)),
    ),
    (
        "is ignored until", NEW, uneven_nodes, STARTS, False,
        (PLAIN, packing(arguments=BY_GPUS)), (PLAIN, packing(arguments=BY_GPUS | {"binpack.resources": GPU})),
    ),
    (
        "enablepreemptable", NEW, victim(), EVICTS, False,
        (PREEMPT, [[*SAFE, {"name": "gang", "enablepreemptable": False}]]), (PREEMPT, [[*SAFE, GANG]]),
    ),
    (
        "is ignored under arguments", NEW, victim(), EVICTS, False,
        (PREEMPT, [[*SAFE, {"name": "gang", "arguments": {"enablePreemptable": False}}]]), (PREEMPT, [[*SAFE, GANG]]),
    ),
    (
        "belongs to another version", OLD, over_cap, STARTS, False,
        (PLAIN, [[{"name": "proportion", "enabledAllocatable": False, "enabledOverused": False}]]), (PLAIN, [["gang"]]),
    ),
    ("gang helps to choose", NEW, victim(), EVICTS, False, (PREEMPT, [[*SAFE, "gang"]]), (PREEMPT, [[*SAFE, GANG]])),
    ("no plugin is enabled to choose victims", NEW, victim(), EVICTS, False, (PREEMPT, [[GANG]]), (PREEMPT, [SAFE])),
    ("it needs priority or gang", NEW, victim(), EVICTS, False, (PREEMPT, [["conformance"]]), (PREEMPT, [SAFE])),
    ("drf chooses victims", NEW, large_victim, EVICTS, True, (PREEMPT, [SAFE, ["drf"]]), (PREEMPT, [SAFE])),
    ("conformance alone", NEW, victim("high"), EVICTS, True, (PREEMPT, [[GANG, "conformance"]]), (PREEMPT, [SAFE])),
    ("can evict system pods", NEW, victim(**CRITICAL), EVICTS, True, (PREEMPT, [["priority"]]), (PREEMPT, [SAFE])),
    (
        "no plugin is enabled to choose its victims", NEW, other_queue(), EVICTS, False,
        (RECLAIM, [[ONLY_SHARES[0], off("proportion", "Reclaimable")]]), (RECLAIM, [ONLY_SHARES]),
    ),
    (
        "it needs priority or gang", MIDDLE, other_queue(), EVICTS, False,
        (RECLAIM, [BASE[1:]]), (RECLAIM, [ONLY_SHARES]),
    ),
    (
        "with no regard to queues' shares", NEW, other_queue(1, weight=100), EVICTS, True,
        (RECLAIM, [["gang", "conformance"]]), (RECLAIM, [ONLY_SHARES]),
    ),
    ("gang shares a tier", NEW, other_queue(), EVICTS, False, (RECLAIM, [BASE]), (RECLAIM, [ONLY_SHARES])),
    ("it may break a gang", NEW, other_queue(), EVICTS, True, (RECLAIM, [["gang"], BASE[1:]]), (RECLAIM, [BASE])),
    (
        "both sets of limits", NEW, other_queue(weight=100), EVICTS, False,
        (RECLAIM, [[*ONLY_SHARES, "capacity"]]), (RECLAIM, [[*ONLY_SHARES[:2], off("capacity", "Preemptive")]]),
    ),
]  # fmt: skip


@pytest.mark.parametrize(
    ("words", "version", "build", "event", "happens", "wrong", "right"),
    [pytest.param(*case, id=case[0]) for case in sorted(MISTAKES, key=lambda case: case[1])],
)
def test_a_silent_mistake_does_what_the_check_says(player_for, words, version, build, event, happens, wrong, right):
    assert words in said(version, config(wrong[0], *wrong[1]))
    assert words not in said(version, config(right[0], *right[1]))
    for (actions, tiers), is_wrong in ((wrong, True), (right, False)):
        scene = Scene(version=version, actions=actions, tiers=tiers_of(*tiers)).queue("default")
        build(scene)
        player = player_for(version, scene)
        started, evicted = player.settle()
        pods = [pod for pod in player.kube.list(POD) if pod["metadata"]["name"].startswith("job-")]
        seen = {
            STARTS: "job" in started,
            EVICTS: evicted,
            ADMITTED: pods,
            BINDS: any("nodeName" in p["spec"] for p in pods),
        }
        assert bool(seen[event]) == (happens == is_wrong), "with the mistake" if is_wrong else "without the mistake"


def cards_given(player_for, version, plugins, offered, asked, annotation, *, is_reloaded=False):
    """For each of two pods that ask for part of a card on a node with two cards, the card that it is given."""
    containers = [{"name": "main", "image": "app", "resources": {"requests": {"cpu": "1"}, "limits": asked}}]
    scene = Scene(1).queue("default").job("job", 2, 0, made=True, pod={"containers": containers})
    scene.objects[NODE][0]["status"]["capacity"] |= offered
    cards = "".join(f"GPU-{number},10,16000,NVIDIA-T4,true,hami-core:" for number in range(2))
    player = player_for(version, anew=True)
    # The nodes' cards are read only if sharing is on by then, as it is after a restart.
    assert is_reloaded or survives(player, config("shuffle", plugins))
    player.load(scene)
    [node] = player.kube.list(NODE)
    marks = {"metadata": {"annotations": {"volcano.sh/node-vgpu-register": cards}}}
    player.kube.patch(NODE, node["metadata"]["name"], "", marks)
    assert survives(player, config(PLAIN, plugins))
    pods = player.kube.list(POD)
    assert all("nodeName" in pod["spec"] for pod in pods)
    return {pod["metadata"]["annotations"].get(annotation) for pod in pods}


SHARING = plugin("deviceshare", {"deviceshare.GPUSharingEnable": True})
CARDS = {"volcano.sh/gpu-memory": "32000", "volcano.sh/gpu-number": "2"}
BY_MEMORY = CARDS, {"volcano.sh/gpu-memory": "1000"}, "volcano.sh/gpu-index"


@pytest.mark.parametrize(
    ("words", "version", "wrong", "right"),
    [
        ("deviceshare needs predicates", NEW, [SHARING], ["predicates", SHARING]),
        ("came with 1.9", OLD, ["predicates", SHARING], [plugin("predicates", {"predicate.GPUSharingEnable": True})]),
    ],
)
def test_pods_that_share_a_card_are_placed_and_given_none(player_for, words, version, wrong, right):
    for plugins in (wrong, right):
        cards = cards_given(player_for, version, plugins, *BY_MEMORY)
        assert (words in said(version, config(PLAIN, plugins))) == (cards == {None}) == (plugins is wrong)


def test_sharing_that_is_turned_on_without_a_restart_gives_no_card(player_for):
    plugins = ["predicates", SHARING]
    [warning] = change_warnings(config(PLAIN, plugins[:1]), config(PLAIN, plugins), "1.15")
    assert "Restart the scheduler" in warning.message
    assert cards_given(player_for, NEW, plugins, *BY_MEMORY, is_reloaded=True) == {None}


@pytest.mark.parametrize(("policy", "count"), [("spread", 2), ("Spread", 1)])
def test_a_policy_for_vgpus_in_the_wrong_case_has_no_effect(player_for, policy, count):
    arguments = {"deviceshare.VGPUEnable": True, "deviceshare.SchedulePolicy": policy}
    plugins = ["predicates", plugin("deviceshare", arguments)]
    offered = {"volcano.sh/vgpu-number": "20", "volcano.sh/vgpu-memory": "32000", "volcano.sh/vgpu-cores": "200"}
    asked = {"volcano.sh/vgpu-number": "1", "volcano.sh/vgpu-memory": "1000"}
    cards = cards_given(player_for, NEW, plugins, offered, asked, "volcano.sh/vgpu-ids-new")
    assert None not in cards and len(cards) == count
    assert ("has no effect unless" in said(NEW, config(PLAIN, plugins))) == (count == 1)
