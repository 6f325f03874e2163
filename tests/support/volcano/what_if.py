"""A scene in which a change of weight matters."""

from tests.support.volcano.scene import Scene, tiers_of

RECLAIM, PREEMPT = "enqueue, allocate, reclaim, backfill", "enqueue, allocate, preempt, backfill"
TIERS = tiers_of(
    ["priority", {"name": "gang", "enableJobStarving": False, "enableReclaimable": False}], ["predicates", "proportion"]
)


def three_busy_queues(*, reclaim):
    """Of 32 queues, three of weights 1, 1 and 2 hold 25, 25 and 50 of 100 GPUs. Each has 60 further pods waiting."""
    scene = Scene(actions=RECLAIM if reclaim else "enqueue, allocate, backfill", tiers=TIERS)
    for number in range(25):
        scene.node(f"n{number}", gpus=4)
    for number in range(32):
        scene.queue(f"q{number}", weight=2 if number == 2 else 1)
    places = iter([f"n{number // 4}" for number in range(100)])
    for number, held in enumerate((25, 25, 50)):
        on = [next(places) for _ in range(held)]
        scene.job(f"j{number}", held + 60, 1, least=1, on=on, queue=f"q{number}", namespace=f"team{number}")
    return scene
