import pytest

from clusters.kube.resources import QUEUE
from clusters.nodes.hosts import IN_GANG
from clusters.objects import Objects
from clusters.placement.capacity import read_capacity
from portal.sandbox import manifests
from tests.policies.gpu.scaling.builders import GPU, Plan, autoscaling, fleet, group, host, pod

MAIN, EU = group(), group("eu", 32, burst_at="aws/eu")
PACK = autoscaling(packs=True)
BUSY = host("busy", MAIN, pod(4, stuck=IN_GANG))


def guaranteed(name, amount, resource=GPU, **spec):
    return manifests.queue(name, guarantee={"resource": {resource: amount}}, **spec)


@pytest.mark.parametrize(
    ("queues", "going", "said"),
    [
        ([guaranteed("q", 8)], 2, ""),
        ([guaranteed("q", 8), guaranteed("r", 1)], 1, f"guaranteed 9 of {GPU}"),
        ([guaranteed("q", 17)], 0, "would have 16"),
        ([guaranteed("q", 16), guaranteed("child", 8, parent="q")], 1, "guaranteed 16"),
        ([manifests.queue("q"), guaranteed("child", 16, parent="q")], 1, "guaranteed 16"),
        ([guaranteed("q", "64500m", "cpu")], 0, "of cpu"),
        ([guaranteed("q", 4, "amd.com/gpu")], 2, ""),
    ],
)
def test_removals_leave_enough_at_home_for_the_queues_guarantees(queues, going, said):
    hosts = [BUSY, host("a", MAIN), host("b", MAIN), host("rented", EU, pod(8, tolerant=True))]
    plan = Plan([PACK], fleet([MAIN, EU], hosts), queues=read_capacity(Objects({QUEUE: queues}), {}).queues)
    assert len(plan.changes) == going
    assert said in plan.said


def test_no_node_is_removed_while_the_queues_cannot_be_read():
    plan = Plan([PACK], fleet([MAIN], [BUSY, host("a", MAIN)]), unread=[QUEUE])
    assert plan.changes == [] and "could not be read" in plan.said
