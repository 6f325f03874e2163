"""The scenes whose figures the docs give. In each, what counts is the GPUs that the queues hold in the end."""

from functools import partial

from clusters.kube.resources import QUEUE
from tests.support.volcano.scene import Scene
from tests.support.volcano.what_if import RECLAIM, three_busy_queues


def hundred_gpus(*weights, **options):
    scene = Scene(**options)
    for number in range(25):
        scene.node(f"n{number}", gpus=4)
    for number, weight in enumerate(weights):
        scene.queue(f"q{number}", weight=weight)
    return scene


def three_queues_fill_the_cluster():
    scene = hundred_gpus(1, 1, 2, *[1] * 29)
    for number in range(3):
        scene.job(f"j{number}", 60, 1, least=1, queue=f"q{number}")
    return scene


def first_weight_raised(*, reclaim):
    scene = three_busy_queues(reclaim=reclaim)
    scene.objects[QUEUE][0]["spec"]["weight"] = 2
    return scene


def first_weight_raised_with_small_jobs():
    """With the stock tiers, a job evicts only until it has its minimum. So each has one pod here."""
    scene, places = hundred_gpus(2, 1, 2, actions=RECLAIM), iter([f"n{number // 4}" for number in range(100)])
    for number, (held, waiting) in enumerate([(25, 20), (25, 0), (50, 0)]):
        for job in range(held + waiting):
            on = [next(places)] if job < held else ()
            scene.job(f"j{number}-{job:02}", 1, 1, on=on, made=True, queue=f"q{number}")
    return scene


def two_large_gangs():
    return hundred_gpus(1, 1).job("one", 14, 4, queue="q0").job("other", 14, 4, queue="q1")


EXAMPLES = {
    "weights of 1, 1 and 2": three_queues_fill_the_cluster,
    "first weight raised, without reclaim": partial(first_weight_raised, reclaim=False),
    "first weight raised, with reclaim": partial(first_weight_raised, reclaim=True),
    "first weight raised, with reclaim and small jobs": first_weight_raised_with_small_jobs,
    "two gangs of 56 GPUs": two_large_gangs,
}


def example(name, version):
    scene = EXAMPLES[name]()
    scene.version = version
    return scene
