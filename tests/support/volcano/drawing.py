"""Draws a scene from a seed: a configuration, a few nodes and queues, running jobs, and waiting ones."""

from random import Random

from portal.sandbox.manifests import GPU
from tests.support.volcano import sizes
from tests.support.volcano.scene import CLASSES, GROUP_LABEL, STOCK_TIERS, Scene, tiers_of

PLAIN, PREEMPT = "enqueue, allocate, backfill", "enqueue, allocate, preempt, backfill"
RECLAIM, BOTH = "enqueue, allocate, reclaim, backfill", "enqueue, allocate, preempt, reclaim, backfill"
GANG, DRF = ({"name": name, "enablePreemptable": False} for name in ("gang", "drf"))
FIRST = ["priority", GANG, "conformance"]
PACK_GPUS = {"name": "binpack", "arguments": {"binpack.weight": 10, "binpack.resources": GPU}}
TREE = {"name": "capacity", "enableHierarchy": True}
SHARES_DECIDE = ["priority", GANG | {"enableReclaimable": False}, {"name": "conformance", "enableReclaimable": False}]
# Actions, tiers, the first minor version that has them, and how often they are drawn.
CONFIGURATIONS = {
    "stock": (PLAIN, STOCK_TIERS, 7, 6),
    "preempt": (PREEMPT, STOCK_TIERS, 7, 5),
    "reclaim": (RECLAIM, STOCK_TIERS, 7, 4),
    "preempt and reclaim": (BOTH, STOCK_TIERS, 7, 2),
    "gangs stay whole": (PREEMPT, tiers_of(["priority", "gang"], [DRF, "predicates", "proportion", PACK_GPUS]), 7, 2),
    "no enqueue": ("allocate, backfill", tiers_of(["priority", "gang"], ["drf", "predicates", "proportion"]), 7, 2),
    "no shares": (PLAIN, tiers_of(FIRST, ["overcommit", DRF, "predicates", "nodeorder", PACK_GPUS]), 7, 2),
    "capacity": (RECLAIM, tiers_of(SHARES_DECIDE, [DRF, "predicates", "capacity", "nodeorder", "binpack"]), 9, 4),
    "capacity tree": (RECLAIM, tiers_of(SHARES_DECIDE, [DRF, "predicates", TREE, "nodeorder", PACK_GPUS]), 11, 4),
    "node groups": (PLAIN, tiers_of(FIRST, [DRF, "predicates", "proportion", "nodegroup", "nodeorder"]), 9, 3),
    # The model declines this one.
    "sla": (PLAIN, [*STOCK_TIERS, *tiers_of(["sla"])], 7, 1),
}
TAINT = {"key": "reserved", "effect": "NoSchedule"}
APART = {"labelSelector": {"matchLabels": {"app": "none"}}, "topologyKey": "kubernetes.io/hostname"}
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def draw_scene(seed, version, earlier=None):
    """The scene has the name of its configuration as `configuration`.

    With `earlier`, a prediction for the same seed, the jobs are already admitted and placed as it says.
    """
    random, minor = Random(seed), int(version.split(".")[1])
    name = sizes.draw(random, {name: row[3] for name, row in CONFIGURATIONS.items() if row[2] <= minor})
    scene = Scene(version=version, actions=CONFIGURATIONS[name][0], tiers=CONFIGURATIONS[name][1])
    scene.configuration = name
    free = _draw_nodes(random, scene)
    total = sum(room[0] for room in free.values())
    queues = _draw_queues(random, scene, total, minor)
    jobs, target = [], total * random.choice((0.3, 0.6, 0.8, 1, 1, 1))
    # One queue usually holds more than its share.
    weights = [random.choice((1, 1, 6)) for _ in queues]
    for _ in range(40):
        job = _draw_job(random, random.choices(queues, weights)[0])
        if total - sum(room[0] for room in free.values()) < target and len(jobs) < 14 and _place(random, job, free):
            jobs.append(job)
    for _ in range(random.randint(3, 8)):
        jobs.append(_with_rules(random, _draw_job(random, random.choice(queues))) | {"made": random.random() < 0.5})
    random.shuffle(jobs)
    # Volcano orders PodGroups of the same second by namespace and name, so both follow their age.
    in_first = random.randint(0, len(jobs))
    for number, job in enumerate(jobs):
        name = f"j{number:02}"
        if earlier:
            placed = sorted(earlier.placements.get(name, ()), key=lambda pair: pair[0].role)
            job |= {
                "on": [*job.get("on", ()), *(node for _, node in placed)],
                "made": earlier.phases[name] != "Pending",
            }
        scene.job(name, namespace="one" if number < in_first else "two", **job)
    return scene


def _draw_nodes(random, scene):
    """Returns what each has free."""
    kinds, free = [(8, 96, 384), sizes.draw(random, sizes.NODES)], {}
    for number in range(random.randint(2, 6)):
        kind = number and random.randrange(2)
        labels = {"kind": f"kind-{kind}", GROUP_LABEL: f"group-{number % 2}"}
        rare = random.random() if number else 1
        spec = {"taints": [TAINT]} if rare < 0.06 else {"unschedulable": True} if rare < 0.1 else {}
        scene.node(f"n{number}", *kinds[kind], labels=labels, **spec)
        free[f"n{number}"] = list(kinds[kind])
    return free


def _draw_queues(random, scene, gpus, minor):
    """Returns those that take jobs."""
    for name in ("root", "default") if minor >= 11 else ("default",):
        scene.queue(name)
    names = [f"q{number}" for number in range(random.choice((1, 2, 2, 3, 3)))]
    cuts = [0, *sorted(random.randint(0, gpus) for _ in names[1:]), gpus]
    specs = {}
    for name, low, high in zip(names, cuts, cuts[1:], strict=False):
        spec = specs[name] = {"weight": random.choice((1, 1, 2, 3)), "reclaimable": random.random() < 0.9}
        part = max(high - low, 1) if scene.configuration == "capacity" else high - low
        if scene.configuration.startswith("capacity"):
            spec["deserved"] = _amounts(part, random.random() < 0.7)
        if random.random() < 0.25:
            spec["capability"] = {GPU: str(random.randint(max(part, 1), gpus))}
        if random.random() < 0.12 and part > 1:
            spec["guarantee"] = {"resource": {GPU: str(part // 2)}}
        if random.random() < 0.15 and minor >= 10:
            spec["priority"] = random.randint(1, 3)
        if scene.configuration == "node groups" and (groups := random.choice(([0], [1], [0, 1], [0, 1], []))):
            spec["affinity"] = {"nodeGroupAffinity": {REQUIRED: [f"group-{number}" for number in groups]}}
    if scene.configuration == "capacity tree":
        children = [specs[name] for name in names[:2]]
        part = sum(int(spec["deserved"][GPU]) for spec in children)
        cap = max(random.randint(part, gpus), *(int(spec.get("capability", {}).get(GPU, 1)) for spec in children))
        kept = sum(int(spec.get("guarantee", {"resource": {GPU: 0}})["resource"][GPU]) for spec in children)
        guarantee = {"guarantee": {"resource": {GPU: str(kept)}}} if kept else {}
        scene.queue("parent", deserved=_amounts(part, True), capability={GPU: str(cap)}, **guarantee)
        for spec in children:
            spec["parent"] = "parent"
    for name, spec in specs.items():
        scene.queue(name, state="Closing" if random.random() < 0.04 else "Open", **spec)
    return names


def _amounts(gpus, with_cpu_and_memory):
    return {GPU: str(gpus)} | ({"cpu": str(8 * gpus), "memory": f"{32 * gpus}Gi"} if with_cpu_and_memory else {})


def _draw_job(random, queue):
    gpus, (cpu, memory_gib) = sizes.draw(random, sizes.JOB_GPUS), sizes.draw(random, sizes.PER_GPU)
    # The trace gives a job's GPUs, and not its pods.
    each = max(min(gpus, random.choice((8, 8, 4, 2))), gpus // 8)
    job = {"pods": gpus // each, "gpus": each, "cpu": min(cpu * each, 88), "memory_gib": min(memory_gib * each, 376)}
    job |= {"queue": queue, "priority": random.choice([None, *CLASSES])}
    if job["pods"] > 1:
        job["least"] = random.randint(1, job["pods"]) if random.random() < 0.3 else None
        job["leader"] = random.random() < 0.15
    if random.random() < 0.05:
        job["annotations"] = {"volcano.sh/preemptable": "false"}
    return job


def _with_rules(random, job):
    rare = random.random()
    if rare < 0.1:
        return job | {"pod": {"nodeSelector": {"kind": f"kind-{random.randrange(2)}"}}}
    if rare < 0.2:
        return job | {"pod": {"tolerations": [{"key": TAINT["key"], "operator": "Exists"}]}}
    if rare < 0.23:
        return job | {"pods": 1, "least": None, "gpus": 0, "cpu": 0, "memory_gib": 0, "leader": False}
    if rare < 0.235:
        # The model declines this gang.
        return job | {"pod": {"affinity": {"podAntiAffinity": {REQUIRED: [APART]}}}}
    return job


def _place(random, job, free):
    """Puts its pods on nodes that have room, if there are enough."""
    left, nodes = {name: list(room) for name, room in free.items()}, []
    worker = (job["gpus"], job["cpu"], job["memory_gib"])
    for needs in [(0, 2, 4)] * bool(job.get("leader")) + [worker] * job["pods"]:
        fitting = [name for name, room in left.items() if all(map(int.__ge__, room, needs))]
        if not fitting:
            return False
        nodes.append(fitting[0] if random.random() < 0.7 else random.choice(fitting))
        left[nodes[-1]] = [room - amount for room, amount in zip(left[nodes[-1]], needs, strict=True)]
    free.update(left)
    job["on"] = nodes
    return True
