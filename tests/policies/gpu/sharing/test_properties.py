"""Random clusters. The checks read the plans' steps and the inputs, and use none of the planner's own reasoning."""

import json
import random
from collections import Counter
from dataclasses import replace

import pytest

from actions.proposals.nodes import ChangeKind
from actions.steps.gpu_configs import AddMigConfig
from clusters.pods.mig import model_of
from policies.gpu.planners.scope import Scope
from tests.support.mig_search import is_valid_card
from tests.support.sharing import (
    A30,
    A100,
    CARD_MIB,
    GPU,
    SHARED,
    T4,
    App,
    Machine,
    carried_out,
    plan,
    resized,
    sharing,
    taken,
)

SEEDS = range(250)
PROFILES = ["1g.5gb", "1g.10gb", "2g.10gb", "3g.20gb", "4g.20gb", "7g.40gb", "1g.6gb", "2g.12gb"]
SLICE = "nvidia.com/mig-2g.10gb"


def random_cluster(seed):
    rng = random.Random(seed)
    products = rng.choice([[A100], [T4], [A100, A100, A30, T4]])
    machines, apps = [], []
    for index in range(rng.randint(1, 6)):
        node = Machine(f"n{index}", rng.choice([1, 2, 4]), rng.choice(products), rng.choice(["gpu"] * 4 + ["other"]))
        node.cpus, node.spec = node.cards * rng.choice([2, 16]), {"unschedulable": rng.random() < 0.05}
        if node.product == A100 and rng.random() < 0.2:
            node.offers = {SLICE: 2, GPU: node.cards - 1}
            apps.append(App(f"sliced{index}", [node.name], resource=SLICE))
        machines.append(node)
    cards = [node.name for node in machines for _ in range(node.gpus[GPU]) if rng.random() < 0.8]
    rng.shuffle(cards)
    while cards:
        pods = rng.choice([1, 1, 1, 2, 3])
        app = App(f"w{len(apps)}", cards[:pods], rng.choice([1, 1, 2, 3.5, 4.5, 12, 18, None]), rng.choice([5, 5, 25]))
        app.namespace, app.cpus = rng.choice(["ml"] * 5 + ["bank"]), rng.randint(1, 2)
        app.attached, app.is_job = rng.choice([""] * 8 + ["real-time", "p1"]), rng.random() < 0.05
        app.spared = rng.choice([""] * 20 + ["It is exempt."])
        app.selector = {"name": app.nodes[0]} if pods == 1 and rng.random() < 0.1 else {}
        apps.append(app)
        cards = cards[pods:]
    scopes = [Scope(node_pools=frozenset(["gpu"])), Scope(frozenset(["ml"])), Scope(frozenset(["ml", "bank"]))]
    policies = [
        sharing(
            f"p{index}",
            profiles=rng.sample(PROFILES, rng.choice([0, 3, 6])),
            sliced=rng.choice([[], ["ml"], ["ml"]]),
            scope=rng.choice(scopes),
            max_replicas=rng.randint(2, 4),
            dormant=rng.random() < 0.1,
        )
        for index in range(rng.randint(1, 2))
    ]
    return machines, apps, policies


@pytest.fixture(scope="module")
def cases():
    clusters = [random_cluster(seed) for seed in SEEDS]
    return [(machines, apps, policies, plan(machines, apps, *policies)[0]) for machines, apps, policies in clusters]


def each_change(cases):
    for machines, apps, policies, changes in cases:
        nodes, by_name = {node.name: node for node in machines}, {app.name: app for app in apps}
        for change in changes:
            policy = next(policy for policy in policies if policy.grant == change.grant)
            moved = [(by_name[name], resource) for name, resource in resized(change).items()]
            yield change, policy, nodes[change.target.name], moved, nodes, apps


def test_the_clusters_call_for_both_kinds_of_change(cases):
    kinds = Counter(change.kind for change, *_ in each_change(cases))
    assert min(kinds[ChangeKind.REPARTITION], kinds[ChangeKind.TIME_SLICE]) >= 20


def test_no_change_leaves_its_scope_or_touches_what_is_spared(cases):
    for _, policy, node, moved, nodes, apps in each_change(cases):
        touched = [app for app in apps if node.name in app.nodes] + [app for app, _ in moved]
        pools = {node.pool} | {nodes[name].pool for app, _ in moved for name in app.nodes}
        assert not policy.dormant
        assert pools <= (policy.scope.node_pools or pools)
        assert all(app.namespace in (policy.scope.namespaces or [app.namespace]) for app in touched)
        assert not any(app.spared for app in touched)
        assert not any(app.is_job or app.gib is None for app, _ in moved)


def test_every_layout_is_valid_and_every_slice_allowed_and_large_enough(cases):
    for change, policy, node, moved, *_ in each_change(cases):
        if change.kind == ChangeKind.REPARTITION:
            model = model_of(node.product)
            entry = json.loads(next(step.entry for step in change.procedure.steps if isinstance(step, AddMigConfig)))
            assert sorted(index for part in entry for index in part["devices"]) == list(range(node.cards))
            assert all(is_valid_card(model, tuple(Counter(part.get("mig-devices")).elements())) for part in entry)
            for app, resource in moved:
                profile = model.profiles[resource.removeprefix("nvidia.com/mig-")]
                assert profile.name in policy.profiles
                assert profile.memory_mib >= app.gib * 1024 * 1.2
                assert profile.compute_slices / model.compute_slices >= app.compute / 100


def test_time_slicing_keeps_its_limits_whoever_shares_a_card(cases):
    for change, policy, node, moved, nodes, apps in each_change(cases):
        if change.kind == ChangeKind.TIME_SLICE:
            after = next(item for item in carried_out(nodes.values(), apps, [change])[0] if item.name == node.name)
            replicas = after.gpus[SHARED] // node.cards
            largest = sorted(app.gib * 1024 for app, _ in moved for _ in app.nodes)[-replicas:]
            assert 2 <= replicas <= policy.max_replicas
            assert sum(largest) <= CARD_MIB[node.product]
            assert all(app.namespace in policy.time_sliced_namespaces for app, _ in moved)
            assert all(app.attached != "real-time" for app, _ in moved)


def test_every_pod_fits_after_each_change_alone_and_after_all(cases):
    for machines, apps, _, changes in cases:
        names = [name for change in changes for name in resized(change)]
        assert len(names) == len(set(names))
        assert len(changes) == len({change.target for change in changes})
        for some in [changes, *([change] for change in changes)]:
            nodes, work = carried_out(machines, apps, some)
            for node in nodes:
                assert taken(node, work) <= Counter(node.gpus | {"cpu": node.cpus})
            assert all(app.nodes == [app.selector["name"]] for app in work if app.selector)
            assert free_cards(nodes, work) - free_cards(machines, apps) == sum(change.gpus for change in some)
        assert all(change.gpus > 0 for change in changes)


def free_cards(machines, apps):
    return sum(node.gpus.get(GPU, 0) - taken(node, apps)[GPU] for node in machines)


def test_planning_again_on_the_result_proposes_nothing_that_could_have_been_proposed_at_first(cases):
    for machines, apps, policies, changes in (case for case in cases if case[3]):
        nodes, work = carried_out(machines, apps, changes)
        for later in plan(nodes, work, *policies)[0]:
            assert later.gpus > 0
            assert all(app.resource == GPU for app in work if app.name in resized(later))
            assert had_to_wait(later, changes, machines, apps, nodes, work)


def had_to_wait(later, changes, machines, apps, nodes, work):
    """An action is one policy's and must hold alone, so it cannot share a node or count on what another frees."""
    if any(change.target == later.target and change.grant != later.grant for change in changes):
        return True
    moved = [(old, new) for old, new in zip(apps, work, strict=True) if old.nodes != new.nodes]
    if any(later.target.name in added(old, new) for old, new in moved if new.resource == GPU):
        return True
    gone = [replace(old, nodes=added(new, old)) for old, new in moved]
    changed, placed = carried_out(nodes, work, [later])
    receivers = {name for old, new in zip(work, placed, strict=True) if new.resource == GPU for name in added(old, new)}
    pairs = ((old, new) for old, new in zip(machines, nodes, strict=True) if new.name in receivers)
    if any(free_cards([new], work) > free_cards([old], apps) for old, new in pairs):
        return True
    whole = (node for node in changed if SHARED not in node.gpus)
    short_of_cards = any(taken(node, placed + gone)[GPU] > node.gpus.get(GPU, 0) for node in whole)
    return short_of_cards or any(taken(node, placed + gone)["cpu"] > node.cpus for node in changed)


def added(old, new):
    return list((Counter(new.nodes) - Counter(old.nodes)).elements())


def test_planning_again_proposes_nothing_for_one_mig_policy_on_nodes_with_cpu_to_spare():
    planned = 0
    for seed in SEEDS[:150]:
        machines, apps, _ = random_cluster(seed)
        machines, policy = [replace(node, cpus=64) for node in machines], sharing(profiles=PROFILES)
        if changes := plan(machines, apps, policy)[0]:
            planned += 1
            assert plan(*carried_out(machines, apps, changes), policy)[0] == [], seed
    assert planned >= 30


def test_the_order_in_which_things_are_listed_changes_no_step(cases):
    for machines, apps, policies, changes in cases[:50]:
        again, _ = plan(machines[::-1], apps[::-1], *policies)
        assert [change.procedure for change in again] == [change.procedure for change in changes]
