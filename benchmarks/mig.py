"""Compares the Sharing planner's MIG plans with an exhaustive search, and times it on a large cluster.

Run it with `python -m benchmarks.mig`. It fails below 95% optimal, or if a plan is more than one GPU worse.
"""

import argparse
import random
import sys
import time
from collections import Counter

from actions.proposals.nodes import Change
from clusters.pods.mig import model_of
from policies.gpu.planners.scope import Scope
from tests.support.mig_search import fewest_by_search
from tests.support.sharing import A30, A100, GPU, H100, NOW, App, Machine, carried_out, plan, planner, read, sharing


def small_case(rng):
    product = rng.choice([A100, A100, H100, A30])
    model = model_of(product)
    plain = [profile for profile in model.profiles.values() if not profile.has_media_engines]
    allowed = rng.sample(plain, rng.randint(2, len(plain)))
    machines = [Machine(f"n{index}", rng.choice([1, 2, 4, 4, 8]), product) for index in range(rng.randint(1, 4))]
    cards = [machine.name for machine in machines for _ in range(machine.cards)]
    cards = rng.sample(cards, min(len(cards), rng.randint(4, 12)))
    apps = []
    while cards:
        pods = rng.choice([1, 1, 1, 2, 3])
        gib = plain[-1].memory_mib / 1024 * rng.uniform(0.1, 0.7) ** 2
        apps.append(App(f"w{len(apps)}", cards[:pods], gib, rng.choice([5, 5, 10, 20, 40])))
        cards = cards[pods:]
    return machines, apps, allowed


def profile_for(app, model, allowed):
    fitting = [
        profile
        for profile in allowed
        if profile.memory_mib >= app.gib * 1024 * 1.2
        and profile.compute_slices / model.compute_slices >= app.compute / 100
    ]
    return min(fitting, key=lambda item: (item.compute_slices, item.memory_slices)).name if fitting else None


def optimum(machines, apps, allowed):
    """The fewest GPUs in use over every way to leave each workload alone or slice it on any one node."""
    model = model_of(machines[0].product)
    # For each node, its whole cards in use and its slices.
    states = {((0, ()),) * len(machines)}
    for app in apps:
        profile, following = profile_for(app, model, allowed), set()
        for state in states:
            pairs = zip(state, machines, strict=True)
            following.add(tuple((whole + app.nodes.count(node.name), names) for (whole, names), node in pairs))
            for index, (whole, names) in enumerate(state if profile else ()):
                more = tuple(sorted((*names, *[profile] * len(app.nodes))))
                following.add((*state[:index], (whole, more), *state[index + 1 :]))
        states = {
            state
            for state in following
            if all(used <= node.cards for used, node in zip(in_use(model, state), machines, strict=True))
        }
    return min(sum(in_use(model, state)) for state in states)


def in_use(model, state):
    return [whole + fewest_by_search(model, names) for whole, names in state]


def planned(machines, apps, allowed):
    changes, _ = plan(machines, apps, sharing(profiles=[profile.name for profile in allowed]))
    machines, apps = carried_out(machines, apps, changes)
    sliced_cards = sum(machine.cards - machine.gpus.get(GPU, 0) for machine in machines)
    return sliced_cards + sum(len(app.nodes) for app in apps if app.resource == GPU)


def compare(seeds):
    gaps, could_free = Counter(), 0
    for seed in seeds:
        machines, apps, allowed = small_case(random.Random(seed))
        best = optimum(machines, apps, allowed)
        gaps[planned(machines, apps, allowed) - best] += 1
        could_free += best < sum(len(app.nodes) for app in apps)
    print(f"{len(seeds)} cases, of which {could_free} can free a GPU.")
    for gap, count in sorted(gaps.items()):
        print(f"  {gap} GPUs more than the optimum: {count}")
    return gaps[0] >= 0.95 * len(seeds) and gaps.keys() <= {0, 1}


def time_large_cluster():
    rng = random.Random(0)
    machines = [Machine(f"n{index}", 8, pool=f"pool-{index % 200}") for index in range(1000)]
    apps = [
        App(f"w{index}", [f"n{index % 1000}"], rng.choice([1, 3, 7, 15, 30]), namespace=f"team-{index % 200}")
        for index in range(7500)
    ]
    apps += [App(f"c{index}", [f"n{index % 1000}"], resource="example.com/none", count=0) for index in range(2500)]
    snapshot, fleet = read(machines, apps)
    teams = [f"team-{index}" for index in range(200)]
    cases = {
        "1 policy": [sharing(scope=Scope(node_selector={"nvidia.com/mig.capable": "true"}), sliced=teams)],
        "200 by pool": [sharing(f"p{i}", scope=Scope(node_pools=frozenset([f"pool-{i}"]))) for i in range(200)],
        "200 by namespace": [sharing(team, scope=Scope(frozenset([team])), sliced=[team]) for team in teams],
        "1 that only time-slices": [
            sharing(scope=Scope(frozenset(teams)), profiles=(), sliced=teams, max_replicas=4),
        ],
    }
    print("1,000 nodes and 10,000 pods:")
    for name, policies in cases.items():
        ready = planner(apps, policies)
        started = time.process_time()
        changes = sum(isinstance(item, Change) for item in ready.plan(snapshot, fleet, NOW))
        print(f"  {name}: {changes} changes in {time.process_time() - started:.1f} s of CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=0)
    first = parser.parse_args().first_seed
    passed = compare(range(first, first + 200))
    time_large_cluster()
    sys.exit(not passed)
