import pytest

from clusters.kube import resources
from clusters.nodes.volumes import demands_with_volumes
from clusters.objects import Objects
from clusters.placement.capacity import read_capacity
from clusters.placement.fit import Node, exclusion
from tests.support.snapshots import snapshot

IN_ZONE_A = ({"matchExpressions": [{"key": "zone", "operator": "In", "values": ["a"]}]},)


def waiting(name, *claims, group=""):
    marks = {"scheduling.k8s.io/group-name": group} if group else {}
    volumes = [{"name": claim, "persistentVolumeClaim": {"claimName": claim}} for claim in claims]
    metadata = {"namespace": "ml", "name": name, "uid": name, "annotations": marks}
    return {"metadata": metadata, "spec": {"containers": [{}], "volumes": volumes}}


@pytest.mark.parametrize(
    "pods",
    [
        [waiting("alone", "data")],
        [waiting("one", "data", "own", group="gang"), waiting("two", "data", group="gang")],
    ],
)
def test_waiting_work_needs_a_node_in_its_volumes_zone_or_one_whose_zone_is_open(pods):
    gang = {"metadata": {"namespace": "ml", "name": "gang", "uid": "gang"}, "spec": {"minMember": 2}}
    objects = Objects({resources.POD: pods, resources.POD_GROUP: [gang]})
    seen = snapshot(objects=objects, capacity=read_capacity(objects, {}))

    (demand,) = demands_with_volumes(seen, {("ml", "data"): IN_ZONE_A}).values()

    (ask,) = demand.asks
    fits = [not exclusion(ask, Node("", {}, {}, labels)) for labels in ({"zone": "a"}, {"zone": "b"}, {})]
    assert (fits, ask.unchecked_rule) == ([True, False, True], "")
