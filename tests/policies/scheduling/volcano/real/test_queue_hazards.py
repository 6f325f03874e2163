"""The queues that the portal refuses because they stop an older scheduler. These need Volcano's programs."""

import pytest

from clusters.kube.resources import POD, QUEUE
from portal.sandbox.manifests import GPU
from queues.scheduler_hazards import Hazards
from queues.spec import Spec
from tests.policies.scheduling.volcano.real.support import BASE, MIDDLE, NEW, OLD, survives
from tests.support.volcano.scene import Scene, tiers_of

HIERARCHY = tiers_of([*BASE[:2], {"name": "capacity", "enableHierarchy": True}])


def gpus(count):
    return {GPU: str(count)}


def is_refused(scene):
    tree = {queue["metadata"]["name"]: Spec.of(queue) for queue in scene.objects[QUEUE]}
    return any(Hazards(scene.live_config(), {GPU: 8}).breaches(tree))


@pytest.mark.parametrize("version", [OLD, MIDDLE, NEW])
@pytest.mark.parametrize("guaranteed", [2, 6, 9])
def test_guarantees_beyond_the_shares_crash_an_old_scheduler(player_for, version, guaranteed):
    scene = Scene(1, version=version, tiers=tiers_of(BASE)).queue("default").queue("third")
    scene.queue("kept", guarantee={"resource": gpus(guaranteed)})
    for queue in ("default", "third", "kept"):
        scene.job(queue, queue=queue, made=True)
    player = player_for(version, scene)
    crashes = not survives(player, scene.config_text())
    assert is_refused(scene) == crashes == (version == OLD and guaranteed > 2)


@pytest.mark.parametrize(
    ("version", "own", "other", "halts"),
    [
        (version, *queues, version == MIDDLE and is_wrong)
        for version in (MIDDLE, NEW)
        for *queues, is_wrong in (
            ({"capability": gpus(8)}, {"deserved": gpus(8)}, False),
            ({"capability": gpus(9)}, {}, True),
            ({"deserved": gpus(4)}, {"deserved": gpus(5)}, True),
            ({}, {"parent": "one", "capability": gpus(4)}, True),
        )
    ],
)
def test_a_tree_that_does_not_add_up_stops_every_queue(player_for, version, own, other, halts):
    scene = Scene(1, version=version, tiers=HIERARCHY).queue("default").queue("one", **own).queue("other", **other)
    player = player_for(version, scene.job("job", 1, 1, made=True))
    assert survives(player, scene.config_text())
    [pod] = player.kube.list(POD)
    assert is_refused(scene) == ("nodeName" not in pod["spec"]) == halts
