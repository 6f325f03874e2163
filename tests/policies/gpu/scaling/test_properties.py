"""Random clusters. The checks work everything out afresh, and share no code with the planner."""

from collections import Counter
from dataclasses import replace
from itertools import chain, combinations
from random import Random

import pytest

from actions.proposals.nodes import ChangeKind
from clusters.nodes.fleet import Debt, Provider
from policies.gpu.planners.scaling.policies import Autoscaling, Burst
from tests.policies.gpu.scaling import builders as make
from tests.policies.gpu.scaling.builders import NOW, ON_DEMAND, SPOT, Plan

SEEDS = range(600)
REMOVALS = (ChangeKind.REMOVE_NODE, ChangeKind.DRAIN)
POOLS, NAMESPACES, SITES = ("a", "b"), ("red", "blue"), ("aws/eu", "aws/us")


def random_case(seed):
    random = Random(seed)

    def maybe(chance, value, otherwise=None):
        return value if random.random() < chance else otherwise

    def needs():
        selector = maybe(0.15, {"node.kubernetes.io/pool": random.choice(POOLS)}, {})
        return {"cpu": random.choice([1, 4, 10]), "node_selector": selector, "namespace": random.choice(NAMESPACES)}

    def common():
        return {
            "scope": make.scope(maybe(0.4, [random.choice(POOLS)], ()), maybe(0.2, [random.choice(NAMESPACES)], ())),
            "limits": make.limits(
                maybe(0.3, random.randint(1, 4)),
                maybe(0.4, random.randint(4, 8)),
                maybe(0.4, random.randint(2, 12) * 10_000),
                maybe(0.2, random.choice([1, 2, 4])),
            ),
        }

    groups = [
        make.group(
            f"g{number}",
            maybe(0.95, random.choice([4, 12, 20])),
            gpus=random.choice([4, 8]),
            pool=random.choice(POOLS),
            burst_at=maybe(0.3, random.choice(SITES), ""),
            transfer=maybe(0.3, "0.4", 0),
            capacity_type=random.choice([SPOT, ON_DEMAND]),
            provider=maybe(0.7, Provider.CLUSTER_API, random.choice([Provider.KARPENTER, Provider.NONE])),
            coming=maybe(0.1, 1, 0),
            cannot_grow_because=maybe(0.1, "Late.", ""),
            unmanaged_because=maybe(0.05, "Not ours.", ""),
        )
        for number in range(random.randint(1, 4))
    ]
    orders = [(), (SPOT,), (ON_DEMAND,), (SPOT, ON_DEMAND)]
    policies = [
        make.autoscaling(f"scale{number}", order=random.choice(orders), packs=random.random() < 0.8, **common())
        for number in range(random.randint(1, 2))
    ]
    policies += maybe(0.7, [make.burst(*random.sample(SITES, random.randint(1, 2)), returns_home=True, **common())], [])
    policies += maybe(0.3, [make.remove_empty(**common())], [])
    hosts = []
    for number in range(random.randint(0, 8)):
        group, pods = random.choice(groups), []
        for _ in range(random.randint(0, 3)):
            tolerant = bool(group.taints) or random.random() < 0.3
            pod = make.pod(random.choice([0, 1, 1, 2, 4]), tolerant=tolerant, stuck=maybe(0.1, "Bare.", ""), **needs())
            if fits([*pods, pod], group.new_node):
                pods.append(pod)
        marks = maybe(0.1, {"created_at": NOW}, {}) | maybe(0.05, {"untouchable_because": "Marked."}, {})
        marks |= maybe(0.3, {"vacated_by": ((str(make.grant("idle").uuid), "stopped"),)}, {})
        hosts.append(make.host(f"n{number}", group, *pods, **marks))
    demands = [
        make.waiting(random.choice([1, 2, 4, 8]), maybe(0.3, 2, 1), tolerant=random.random() < 0.6, **needs())
        for _ in range(maybe(0.6, random.randint(1, 6), 0))
    ]
    owed = frozenset(demand.workload_uid for demand in demands[:1])
    debts = maybe(0.4, (Debt("removal", random.choice(groups).key, make.grant("gone"), owed),), ())
    return policies, make.fleet(groups, hosts, debts=debts), demands


def fits(pods, node):
    asked = sum((Counter(pod.ask.requests) for pod in pods), Counter())
    return all(amount <= node.allocatable[name] for name, amount in asked.items()) and all(
        pod.ask.node_selector.items() <= node.labels.items() and (pod.ask.tolerations or not node.taints)
        for pod in pods
    )


def reaches(policy, group):
    in_pool = not policy.scope.node_pools or group.pool in policy.scope.node_pools
    return in_pool and isinstance(policy, Burst) == bool(group.taints)


def difference(change, fleet):
    if change.kind == ChangeKind.ADD_NODES:
        return change.gpus // fleet.groups[change.group].gpus_per_node
    return -1 if change.kind in REMOVALS else 0


def carried_out(changes, fleet):
    """Someone switches off each node that was only drained."""
    hosts, groups, debts = {host.name: host for host in fleet.hosts}, dict(fleet.groups), fleet.debts
    for change in (change for change in changes if change.procedure.steps):
        group, count = groups[change.group], difference(change, fleet)
        ceiling = group.size + count if group.provider == Provider.KARPENTER else None
        groups[group.key] = replace(
            group, size=group.size + count, coming=group.coming + max(0, count), ceiling=ceiling
        )
        debts = tuple(debt for debt in debts if debt.action_uuid not in change.repays)
        if change.kind in REMOVALS:
            leaving = hosts.pop(change.target.name)
            for shown in (shown for shown in change.comparison.after if shown.name != leaving.name):
                now = hosts[shown.name]
                pods = (*now.residents, *(pod for pod in shown.residents if pod in leaving.residents))
                hosts[now.name] = replace(now, residents=pods, node=make.host(now.name, groups[now.group], *pods).node)
    return replace(fleet, hosts=tuple(hosts.values()), groups=groups, debts=debts)


@pytest.fixture(scope="module")
def cases():
    made = [(seed, *random_case(seed)) for seed in SEEDS]
    return [(seed, policies, fleet, demands, Plan(policies, fleet, demands)) for seed, policies, fleet, demands in made]


def test_the_cases_call_for_every_kind_of_change(cases):
    seen = Counter((change.kind, change.grant.name[:4]) for *_, plan in cases for change in plan.changes)
    for kind, names in {
        ChangeKind.ADD_NODES: ("scal", "burs", "gone"),
        ChangeKind.REMOVE_NODE: ("scal", "burs", "idle"),
        ChangeKind.LIMIT_NODES: ("scal", "burs"),
        ChangeKind.DRAIN: ("scal",),
    }.items():
        assert all(seen[kind, name] >= 3 for name in names), seen


def test_no_subset_of_a_plan_breaks_a_limit(cases):
    for seed, policies, fleet, _, plan in cases:
        for policy in policies:
            groups, limits = [group for group in fleet.groups.values() if reaches(policy, group)], policy.limits
            keys = {group.key for group in groups}
            changes = [change for change in plan.changes if change.group in keys]
            for subset in chain.from_iterable(combinations(changes, size + 1) for size in range(len(changes))):
                sizes = Counter({group.key: group.size for group in groups})
                for change in subset:
                    sizes[change.group] += difference(change, fleet)
                grown = [fleet.groups[change.group] for change in subset if change.kind == ChangeKind.ADD_NODES]
                if grown and limits.max_nodes is not None:
                    assert sizes.total() <= limits.max_nodes, seed
                if grown and limits.max_monthly_cost is not None:
                    cost = sum(group.dollars_per_node_hour * 730 * sizes[group.key] for group in groups)
                    gpu_hours = {group.key: group.gpus_per_node * 730 * sizes[group.key] for group in groups}
                    cost += sum(group.transfer_dollars_per_gpu_hour * gpu_hours[group.key] for group in groups)
                    assert cost <= limits.max_monthly_cost, seed
                for group in grown:
                    price = group.dollars_per_node_hour / group.gpus_per_node + group.transfer_dollars_per_gpu_hour
                    assert limits.max_gpu_hour is None or price <= limits.max_gpu_hour, seed
                if removed := sum(change.kind in REMOVALS for change in subset):
                    assert sum(host.group in keys for host in fleet.hosts) - removed >= (limits.min_nodes or 0), seed


def test_no_change_leaves_its_scope(cases):
    for seed, policies, fleet, demands, plan in cases:
        assert len({change.target for change in plan.changes}) == len(plan.changes), seed
        for change in plan.changes:
            group, is_growth = fleet.groups[change.group], change.kind == ChangeKind.ADD_NODES
            assert not group.unmanaged_because and not (is_growth and group.cannot_grow_because), seed
            if change.repays:
                assert group.key == fleet.debts[0].group, seed
                continue
            [policy] = [policy for policy in policies if policy.grant == change.grant]
            namespaces = policy.scope.namespaces or NAMESPACES
            assert reaches(policy, group), seed
            if isinstance(policy, Burst):
                assert group.location in policy.locations, seed
                assert not is_growth or any(d.asks[0].tolerations and d.namespace in namespaces for d in demands), seed
            if isinstance(policy, Autoscaling) and is_growth:
                assert not policy.order or group.capacity_type in policy.order, seed
                assert policy.limits.min_nodes or any(demand.namespace in namespaces for demand in demands), seed
            if change.kind in REMOVALS:
                host = fleet.host(change.target.name)
                assert not host.untouchable_because, seed
                assert all(pod.ref.namespace in namespaces and not pod.immovable_because for pod in host.residents), (
                    seed
                )


def test_every_moved_pod_fits_on_a_node_at_home_that_stays(cases):
    for seed, _, fleet, _, plan in cases:
        after = carried_out(plan.changes, fleet)
        going = {change.target.name for change in plan.changes if change.kind in REMOVALS}
        was_on = {pod.ref: host.name for host in fleet.hosts for pod in host.residents}
        assert Counter(pod.ref for host in after.hosts for pod in host.residents) == Counter(was_on.keys()), seed
        for host in after.hosts:
            assert fits(host.residents, host.node), seed
            if any(was_on[pod.ref] != host.name for pod in host.residents):
                assert host.name not in going and not host.node.taints, seed


def test_planning_again_on_the_result_proposes_nothing(cases):
    for seed, policies, fleet, demands, plan in cases:
        again = Plan(policies, carried_out(plan.changes, fleet), demands)
        shrunk = {change.group for change in plan.changes if change.kind in REMOVALS}
        for change in (change for change in again.changes if change.procedure.steps):
            # Only what a pass puts off on purpose: spending what a removal saved, a second policy's turn at a
            # group, and packing around work that is about to be scheduled.
            if change.kind == ChangeKind.ADD_NODES:
                assert change.group not in shrunk, seed
                assert (shrunk and plan.limits) or "It waits for the nodes" in plan.said, seed
            else:
                assert change.kind in REMOVALS and "A waiting workload needs it" in plan.said, seed


def test_the_order_of_the_hosts_plays_no_part(cases):
    for seed, policies, fleet, demands, plan in cases[:100]:
        assert Plan(policies, replace(fleet, hosts=fleet.hosts[::-1]), demands).changes == plan.changes, seed
