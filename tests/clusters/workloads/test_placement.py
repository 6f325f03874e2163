import pytest

from clusters.kube import resources
from clusters.objects import Objects
from clusters.placement.capacity import read_capacity
from clusters.placement.fit import REQUIRED, Ask, Node, exclusion, place
from clusters.placement.limits import over_cap, over_quota
from portal.sandbox import manifests

GPU = "nvidia.com/gpu"
TAINT = {"key": "gpu", "value": "yes", "effect": "NoSchedule"}


def affinity(*terms):
    listed = [{"matchExpressions": [{"key": k, "operator": op, "values": v} for k, op, v in term]} for term in terms]
    return {"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": listed}}}}


@pytest.mark.parametrize(
    ("pod", "node", "expected"),
    [
        ({"nodeSelector": {"model": "a100"}}, {}, ""),
        ({"nodeSelector": {"model": "h100"}}, {}, "selector"),
        (affinity([("model", "In", ["h100"])], [("memory", "Gt", ["30"])]), {}, ""),
        (affinity([("model", "In", ["a100"]), ("memory", "Lt", ["30"])]), {}, "selector"),
        (affinity([("zone", "NotIn", ["a"]), ("spot", "DoesNotExist", [])]), {}, ""),
        (affinity([]), {}, "selector"),
        ({}, {"taints": [TAINT]}, "taint"),
        ({}, {"taints": [TAINT | {"effect": "PreferNoSchedule"}]}, ""),
        ({"tolerations": [{"operator": "Exists"}]}, {"taints": [TAINT]}, ""),
        ({"tolerations": [{"key": "gpu", "value": "yes"}]}, {"taints": [TAINT]}, ""),
        ({"tolerations": [{"key": "gpu", "value": "no"}]}, {"taints": [TAINT]}, "taint"),
        ({"tolerations": [TAINT | {"effect": "NoExecute"}]}, {"taints": [TAINT]}, "taint"),
        ({}, {"unschedulable": True}, "unavailable"),
    ],
)
def test_what_keeps_a_pod_off_a_node(pod, node, expected):
    manifest = manifests.node("n", labels={"model": "a100", "memory": "40"}, **node)
    assert exclusion(Ask.of(pod), Node.empty(manifest)) == expected


def test_a_gang_is_placed_whole_or_not_at_all():
    nodes = [Node(name, {GPU: 8}, {GPU: free}) for name, free in {"a": 8, "b": 5, "c": 3}.items()]
    assert [node.free[GPU] for node in place([Ask({GPU: 3}), Ask({GPU: 4}, 3)], nodes)] == [0, 1, 0]
    assert place([Ask({GPU: 4}, 4)], nodes) is None


def stored(manifest, owner=None):
    manifest["metadata"]["uid"] = manifest["metadata"]["name"]
    if owner:
        manifest["metadata"]["ownerReferences"] = [manifests.owner_reference(owner)]
    return manifest


def member(name, node=""):
    pod = manifests.pod("ml", name, manifests.pod_template(gpus=2), annotations={"scheduling.k8s.io/group-name": "g"})
    pod["spec"] |= {"nodeName": node, "schedulerName": "volcano"}
    return stored(pod)


def group(phase, min_member, owner=None):
    spec = {"queue": "child", "minMember": min_member}
    return stored({"metadata": {"namespace": "ml", "name": "g"}, "spec": spec, "status": {"phase": phase}}, owner)


def capacity_of(**objects):
    return read_capacity(Objects({getattr(resources, kind.upper()): items for kind, items in objects.items()}), {})


JOB = stored(manifests.volcano_job("ml", "train", manifests.pod_template(gpus=2), replicas=6, minAvailable=4))
TORCH = stored(manifests.pytorch_job("ml", "torch", manifests.pod_template(gpus=2), replicas=3))


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        ({"volcano_job": [JOB]}, [("train", 8)]),
        ({"volcano_job": [JOB], "pod_group": [group("Pending", 4, JOB)]}, [("train", 8)]),
        ({"volcano_job": [JOB | {"status": {"state": {"phase": "Aborted"}}}]}, []),
        ({"volcano_job": [JOB | {"spec": {"tasks": "odd"}}]}, []),
        ({"pytorch_job": [TORCH], "pod_group": [group("Pending", 3, TORCH)]}, [("g", 6)]),
        ({"pod_group": [group("Inqueue", 2)], "pod": [member("a"), member("b"), member("c")]}, [("g", 4)]),
        ({"pod_group": [group("Running", 1)], "pod": [member("a", "n"), member("b"), member("c")]}, [("g", 2)]),
        ({"pod_group": [group("Running", 2)], "pod": [member("a", "n")]}, []),
        ({"pod": [stored(manifests.pod("ml", "alone", manifests.pod_template()))]}, [("alone", 1)]),
    ],
)
def test_what_waits_and_the_fewest_gpus_that_start_it(objects, expected):
    assert [(demand.uid, demand.gpus) for demand in capacity_of(**objects).demands] == expected


def test_caps_count_descendants_and_quotas_count_only_pods_yet_to_be_made():
    quota = {"metadata": {"namespace": "ml", "name": "gpus"}, "spec": {"hard": {f"requests.{GPU}": "9"}}}
    capacity = capacity_of(
        queue=[manifests.queue("child", parent="default"), manifests.queue("default", capability={GPU: "7"})],
        resource_quota=[quota | {"status": {"used": {f"requests.{GPU}": "4"}}}],
        pod_group=[group("Running", 1)],
        pod=[member("a", "n"), member("b")],
        volcano_job=[JOB],
    )
    extra_pod, job = capacity.demands
    assert [(excess.name, excess.used, excess.over) for excess in over_cap(job, capacity)] == [("default", 2, 3)]
    assert [(excess.name, excess.used, excess.over) for excess in over_quota(job, capacity)] == [("gpus", 4, 3)]
    assert over_cap(extra_pod, capacity) == over_quota(extra_pod, capacity) == []
