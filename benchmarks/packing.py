"""Compares packing with an exhaustive search, and times the planner on large clusters.

python -m benchmarks.packing
"""

import sys
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from random import Random
from time import process_time

from clusters.nodes.fleet import Fleet, Host, Resident
from tests.policies.gpu.scaling import builders as make
from tests.policies.gpu.scaling.builders import GPU, Plan

CASES = 200


def small_case(random: Random) -> Fleet:
    groups = [make.group("large", gpus=8, cpu=32), make.group("small", gpus=4, cpu=24)]
    hosts = []
    for number in range(random.randint(4, 8)):
        group, pods = random.choice(groups), list[Resident]()
        for _ in range(random.randint(1, 3)):
            pod = make.pod(
                random.choice([0, 1, 1, 2, 2, 3, 4]),
                cpu=random.choice([1, 2, 4, 8, 12]),
                node_selector={"group": group.name} if random.random() < 0.15 else {},
                stuck="It has no controller." if random.random() < 0.05 else "",
            )
            if min(make.host("", group, *pods, pod).node.free.values()) >= 0:
                pods.append(pod)
        hosts.append(make.host(f"node-{number}", group, *pods))
    return make.fleet(groups, hosts)


def most_removable(hosts: Sequence[Host]) -> int:
    """Tries every set of nodes, and for each every way to place its pods. It shares no code with the planner."""
    movable = [host for host in hosts if not any(pod.immovable_because for pod in host.residents)]
    for size in range(len(movable), 0, -1):
        for going in combinations(movable, size):
            staying = [(host.node.labels, dict(host.node.free)) for host in hosts if host not in going]
            pods = [pod for host in going for pod in host.residents]
            if can_place(sorted(pods, key=lambda pod: -pod.ask.gpus), staying):
                return size
    return 0


def can_place(pods: list[Resident], nodes: list) -> bool:
    if not pods:
        return True
    ask = pods[0].ask
    for index, (labels, free) in enumerate(nodes):
        left = {name: amount - ask.requests.get(name, 0) for name, amount in free.items()}
        fits = min(left.values()) >= 0 and ask.node_selector.items() <= labels.items()
        if fits and can_place(pods[1:], [*nodes[:index], (labels, left), *nodes[index + 1 :]]):
            return True
    return False


def compare() -> bool:
    gaps, removable = Counter[int](), 0
    for seed in range(CASES):
        fleet = small_case(Random(seed))
        best = most_removable(fleet.hosts)
        gaps[best - len(Plan([make.autoscaling(packs=True)], fleet).changes)] += 1
        removable += best
    print(
        f"The optimum in {gaps[0]} of {CASES} cases, and at most {max(gaps)} nodes worse. {removable} could go in all."
    )
    return gaps[0] >= 0.95 * CASES and set(gaps) <= {0, 1}


def time_large(gpus_in_use: int, waiting: int) -> None:
    random = Random(0)
    groups = [make.group(f"group-{number}", pool=f"pool-{number}", cpu=96) for number in range(200)]
    hosts = []
    for number in range(1000):
        used = random.randint(gpus_in_use // 2, gpus_in_use) if gpus_in_use < 8 else 8
        pods = [make.pod(int(position < used), cpu=random.randint(1, 32) / 4) for position in range(10)]
        hosts.append(make.host(f"node-{number}", groups[number % 200], *pods))
    policies = [
        make.autoscaling(group.name, scope=make.scope([group.pool]), limits=make.limits(1, 6, 10**5), packs=True)
        for group in groups
    ]
    demands = [make.waiting(random.choice([1, 2, 4, 8]), cpu=random.randint(1, 8)) for _ in range(waiting)]
    fleet, started = make.fleet(groups, hosts), process_time()
    plan = Plan(policies, fleet, demands)
    seconds, used = process_time() - started, sum(8 - host.node.free[GPU] for host in hosts)
    print(f"{used / 8000:.0%} of GPUs in use, {waiting} jobs waiting: {len(plan.changes)} changes in {seconds:.2f} s")


if __name__ == "__main__":
    holds = compare()
    print("1,000 nodes, 10,000 pods and 200 policies:")
    for gpus_in_use, waiting in ((4, 0), (7, 0), (8, 0), (8, 500)):
        time_large(gpus_in_use, waiting)
    sys.exit(0 if holds else 1)
