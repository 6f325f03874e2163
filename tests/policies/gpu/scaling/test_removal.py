from dataclasses import replace

import msgspec
import pytest

from actions.proposals.nodes import ChangeKind
from clusters.nodes.fleet import Provider
from clusters.nodes.hosts import IN_GANG
from policies.gpu.planners.scaling.scale_down import MOST_REMOVALS
from portal.sandbox import manifests
from tests.policies.gpu.scaling.builders import (
    NOW,
    Plan,
    autoscaling,
    burst,
    fleet,
    group,
    host,
    limits,
    pod,
    remove_empty,
    scope,
    waiting,
)

MAIN, EU = group(), group("eu", 32, burst_at="aws/eu")
PACK = autoscaling(packs=True)
BUSY = host("busy", MAIN, pod(4, stuck=IN_GANG))


def removed(plan):
    return [item.target.name for item in plan.changes if item.kind in (ChangeKind.REMOVE_NODE, ChangeKind.DRAIN)]


def step_names(change):
    return [type(step).__name__ for step in change.procedure.steps]


def test_a_removal_says_which_files_and_local_volumes_go():
    tenant = msgspec.structs.replace(pod(2), losses=("Its files are deleted.",))
    [change] = Plan([PACK], fleet([MAIN], [BUSY, host("a", MAIN, tenant, local_claims=("team/home",))])).changes
    assert "Persistent volumes" in change.needs_approval_because
    assert change.losses == (
        "The files of the volume claim team/home are deleted with the node.",
        f"{tenant.owner}: Its files are deleted.",
    )


def test_packing_drains_then_removes_and_shows_where_pods_go():
    policy = replace(PACK, window="Daily 00:00-06:00 UTC", packing_window="Sat 02:00-06:00 UTC")
    [change] = Plan([policy], fleet([MAIN], [BUSY, host("a", MAIN, pod(2))])).changes
    assert step_names(change) == ["Cordon", "Drain", "Resettle", "RemoveMachine"]
    assert change.windows == (policy.window, policy.packing_window)
    assert change.procedure.irreversible_because and not change.procedure.undo
    shown = change.comparison
    assert [item.name for item in shown.before] == ["a", "busy"]
    assert [(item.name, len(item.residents)) for item in shown.after] == [("busy", 2)]
    assert (shown.nodes, shown.monthly_dollars) == ((2, 1), (17_520, 8_760))


@pytest.mark.parametrize(
    ("policy", "node", "demands", "said"),
    [
        (autoscaling(), host("a", MAIN), [], ""),
        (PACK, host("a", MAIN, pod(5)), [], ""),
        (PACK, host("a", MAIN, pod(1, cpu=32)), [], ""),
        (PACK, host("a", MAIN, pod(1, stuck="It is bare.")), [], "It is bare."),
        (PACK, host("a", MAIN, untouchable_because="It is marked."), [], "It is marked."),
        (PACK, host("a", MAIN, created_at=NOW), [], "under 10 minutes old"),
        (PACK, host("a", MAIN, machine=None), [], "cannot remove"),
        (PACK, host("a", MAIN), [waiting()], "A waiting workload needs it"),
        (PACK, host("a", MAIN, pod(2)), [waiting(4)], ""),
        (replace(PACK, limits=limits(max_nodes=2)), host("a", MAIN, pod(2)), [waiting()], "waits for more"),
        (replace(PACK, limits=limits(min_nodes=2)), host("a", MAIN), [], "minNodes is 2"),
        (replace(PACK, scope=scope(namespaces=["other"])), host("a", MAIN, pod(1)), [], "outside"),
        (replace(PACK, scope=scope(pools=["other"])), host("a", MAIN), [], "No node group is in"),
    ],
)
def test_what_packing_leaves_alone(policy, node, demands, said):
    plan = Plan([policy], fleet([MAIN], [BUSY, node]), demands)
    assert plan.changes == []
    assert said in plan.said


def test_a_gang_that_the_limits_could_never_hold_keeps_no_node():
    policy = replace(PACK, limits=limits(max_nodes=2))
    assert removed(Plan([policy], fleet([MAIN], [BUSY, host("a", MAIN)]), [waiting(8, 9)])) == ["a"]


def test_a_limit_never_evicts():
    cluster = fleet([MAIN], [host(name, MAIN, pod(8)) for name in "abc"])
    assert Plan([replace(PACK, limits=limits(max_nodes=1, cost=1))], cluster).changes == []


def test_packing_counts_on_no_burst_node_nor_one_that_is_coming_or_leaving():
    other = group("other", coming=1)
    hosts = [host("a", MAIN, pod(2, tolerant=True)), host("b", EU), host("c", MAIN, leaving=True)]
    assert Plan([PACK], fleet([MAIN, EU, other], hosts)).changes == []


def test_the_search_finds_a_fit_that_taking_the_largest_first_misses():
    hosts = [
        host("a", MAIN, pod(3), pod(2), pod(2)),
        host("b", MAIN, pod(4, stuck=IN_GANG, cpu=1)),
        host("c", MAIN, pod(3, stuck=IN_GANG), pod(0, cpu=30, stuck=IN_GANG)),
    ]
    assert removed(Plan([PACK], fleet([MAIN], hosts))) == ["a"]


def test_a_pass_proposes_a_few_removals_and_keeps_to_them():
    hosts = [host(f"n{number:02}", MAIN, pod(1)) for number in range(40)]
    first = removed(Plan([PACK], fleet([MAIN], hosts)))
    assert len(first) == MOST_REMOVALS
    hosts[-1] = host("n39", MAIN, pod(1), pod(2))
    assert removed(Plan([PACK], fleet([MAIN], hosts[::-1]))) == first


def test_without_a_provider_one_drain_is_not_followed_by_its_opposite():
    manual = group(provider=Provider.NONE)
    [change] = Plan([PACK], fleet([manual], [host("a", manual, pod(1)), host("b", manual, pod(2))])).changes
    assert (change.kind, step_names(change)[-1]) == (ChangeKind.DRAIN, "Uncordon")
    after = Plan([PACK], fleet([manual], [host("a", manual), host("b", manual, pod(1), pod(2))]))
    assert after.changes == []
    assert "can be switched off" in after.said


@pytest.mark.parametrize(
    ("policy", "gpus", "names"),
    [
        (burst("aws/eu", returns_home=True), 4, ["away", "empty"]),
        (burst("aws/eu", returns_home=True), 5, ["empty"]),
        (burst("aws/eu"), 4, ["empty"]),
        (burst("aws/us", returns_home=True), 4, []),
        (PACK, 4, []),
    ],
)
def test_burst_nodes_are_released(policy, gpus, names):
    hosts = [BUSY, host("away", EU, pod(gpus, tolerant=True)), host("empty", EU)]
    assert sorted(removed(Plan([policy], fleet([MAIN, EU], hosts)))) == names


def test_returning_home_goes_before_packing():
    hosts = [host("home", MAIN), host("away", EU, pod(8, tolerant=True))]
    assert removed(Plan([PACK, burst("aws/eu", returns_home=True)], fleet([MAIN, EU], hosts))) == ["away"]


def test_pods_are_not_chased_between_burst_nodes_that_cannot_be_removed():
    manual = group("eu", burst_at="aws/eu", provider=Provider.NONE)
    hosts = [BUSY, *(host(name, manual, pod(1, tolerant=True)) for name in "ab")]
    assert Plan([burst("aws/eu", returns_home=True)], fleet([MAIN, manual], hosts)).changes == []


def test_only_nodes_that_the_policys_stops_left_empty_are_removed_and_owed_back():
    policy = remove_empty(window="Daily 20:00-23:00 UTC")
    ours, theirs = ((str(policy.grant.uuid), "app"),), (("another", "app"),)
    hosts = [
        host("a", MAIN, vacated_by=ours),
        host("b", MAIN, pod(1), vacated_by=ours),
        host("c", MAIN, vacated_by=theirs),
        host("d", MAIN),
    ]
    [change] = Plan([policy], fleet([MAIN], hosts)).changes
    assert (change.target.name, change.is_owed_back, change.workload_uids) == ("a", True, ("app",))
    assert change.windows == (policy.window,)
    assert Plan([policy, autoscaling(limits=limits(min_nodes=4))], fleet([MAIN], hosts)).changes == []
    assert Plan([policy], fleet([group(price=None)], hosts)).changes == []


@pytest.mark.parametrize("policy", [remove_empty(), autoscaling(packs=True)])
@pytest.mark.parametrize("resource", ["nvidia.com/mig-1g.5gb", "nvidia.com/gpu.shared"])
def test_a_node_stays_while_stopped_work_may_need_slices_that_a_new_one_would_lack(policy, resource):
    whole = host("a", MAIN, vacated_by=((str(remove_empty().grant.uuid), "app"),))
    offered = whole.node.allocatable | {resource: 7}
    sliced = replace(whole, node=replace(whole.node, allocatable=offered, free=offered))
    assert Plan([policy], fleet([MAIN], [whole])).changes
    plan = Plan([policy], fleet([MAIN], [sliced]))
    assert plan.changes == [] and resource in plan.said


@pytest.mark.parametrize(
    ("wants", "stays"),
    [
        ({"resource": "nvidia.com/mig-1g.5gb"}, True),
        ({"resource": "nvidia.com/mig-1g.5gb", "nodeSelector": {"group": "other"}}, False),
        ({"resource": "nvidia.com/mig-2g.10gb"}, False),
        ({}, False),
    ],
)
def test_a_sliced_node_stays_for_work_that_its_owner_scaled_to_zero(wants, stays):
    app = manifests.deployment("team", "app", manifests.pod_template(**wants), replicas=0)
    app["metadata"]["uid"] = "app"
    whole = host("a", MAIN)
    offered = whole.node.allocatable | {"nvidia.com/mig-1g.5gb": 7}
    sliced = replace(whole, node=replace(whole.node, allocatable=offered, free=offered))
    plan = Plan([PACK], fleet([MAIN], [sliced]), resting=[app])
    assert (not plan.changes, "Deployment team/app may need" in plan.said) == (stays, stays)


def test_packing_moves_no_pod_onto_another_nodes_spare_slice():
    def sliced(name, **options):
        tenant = pod(0, **options)
        tenant.ask.requests["nvidia.com/mig-1g.5gb"] = 1
        whole = host(name, MAIN, tenant)
        allocatable, free = whole.node.allocatable | {"nvidia.com/mig-1g.5gb": 2}, {"nvidia.com/mig-1g.5gb": 1}
        return replace(whole, node=replace(whole.node, allocatable=allocatable, free=whole.node.free | free))

    plan = Plan([PACK], fleet([MAIN], [sliced("a"), sliced("b", stuck=IN_GANG)]))
    assert plan.changes == [] and "uses its nvidia.com/mig-1g.5gb" in plan.said
