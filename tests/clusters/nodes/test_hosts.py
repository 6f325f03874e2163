from dataclasses import replace
from datetime import timedelta

import pytest

from clusters.adapters.base import WorkloadType
from clusters.adapters.steps.base import Ref
from clusters.kube import resources
from clusters.nodes.hosts import DO_NOT_DISRUPT, NO_SCALE_DOWN, SAFE_TO_EVICT, drain_obstacle, hosts_of, losses_of
from clusters.objects import Objects
from clusters.placement.capacity import read_capacity
from clusters.placement.fit import exclusion
from clusters.workloads.snapshot import Attachment, BuiltIn
from portal.sandbox import manifests
from tests.support.snapshots import NOW, snapshot, workload

SCRATCH = {"name": "scratch", "emptyDir": {}}
CLAIM = {"name": "data", "persistentVolumeClaim": {"claimName": "data"}}
IGNORE = {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}
FAIL = {"action": "FailJob", "onExitCodes": {"operator": "NotIn", "values": [0]}}
GROUP = "scheduling.k8s.io/group-name"


def host(
    *, owner="ReplicaSet", marks=None, node=None, known=(), volume_terms=None, job=None, kind=resources.JOB, **spec
):
    controller = [{"kind": owner, "name": "app", "uid": "owner", "controller": True}] if owner else []
    pod = {
        "metadata": {"namespace": "ml", "name": "p", "uid": "p", "annotations": marks, "ownerReferences": controller},
        "spec": {"nodeName": "gpu-0", "containers": [{}], **spec},
        "status": {"startTime": manifests.timestamp(NOW - timedelta(hours=1))},
    }
    machine = manifests.gpu_node("gpu-0", labels={"zone": "a"})
    machine["metadata"] |= {"uid": "n", **(node or {})}
    groups = [
        {"metadata": {"namespace": "ml", "name": name, "uid": name}, "spec": {"minMember": size}}
        for name, size in (("alone", 1), ("gang", 2))
    ]
    objects = Objects({resources.POD: [pod], resources.NODE: [machine], resources.POD_GROUP: groups})
    objects.by_resource[kind] = [{"metadata": {"uid": "owner"}, **job}] if job else []
    return hosts_of(snapshot(*known, objects=objects, capacity=read_capacity(objects, {})), volume_terms or {})[0]


def serving(resource, pods):
    one = training(pods)
    return replace(one, ref=Ref(resource, "ml", "p", "p"), type=WorkloadType.INFERENCE_SERVICE)


def failing(*rules, **spec):
    return {"spec": {"podFailurePolicy": {"rules": rules}, **spec}}


def training(pods):
    one = workload("p")
    return replace(one, pods=one.pods * pods)


@pytest.mark.parametrize(
    ("scene", "obstacle"),
    [
        ({}, ""),
        ({"owner": ""}, "no controller"),
        ({"owner": "DaemonSet", "volumes": [SCRATCH]}, ""),
        ({"owner": "Node", "marks": {"kubernetes.io/config.mirror": "x"}, "volumes": [SCRATCH]}, ""),
        ({"marks": {GROUP: "gang"}}, "gang"),
        ({"marks": {GROUP: "unread"}}, "gang"),
        ({"marks": {GROUP: "alone"}}, ""),
        ({"known": [training(2)]}, "gang"),
        ({"known": [training(1)]}, ""),
        ({"known": [serving(resources.LEADER_WORKER_SET, 2)]}, "gang"),
        ({"known": [serving(resources.RAY_CLUSTER, 2)]}, "gang"),
        ({"known": [serving(resources.DEPLOYMENT, 2)]}, ""),
        ({"job": {"spec": {"backoffLimit": 0}}}, "may not try again"),
        ({"job": {"spec": {"backoffLimit": 2}, "status": {"failed": 2}}}, "may not try again"),
        ({"job": {"spec": {"backoffLimit": 2}, "status": {"failed": 1}}}, ""),
        ({"job": {"spec": {"backoffLimit": 2**31 - 1, "backoffLimitPerIndex": 0}}}, "may not try again"),
        ({"job": failing(IGNORE, FAIL, backoffLimit=0)}, ""),
        ({"job": failing(FAIL, IGNORE, backoffLimit=6)}, "may not try again"),
        ({"known": [workload("p", spared_because="It is under the Protected policy.")]}, "Protected"),
        ({"marks": {DO_NOT_DISRUPT: "true"}}, DO_NOT_DISRUPT),
        ({"marks": {DO_NOT_DISRUPT: "1h30m"}}, DO_NOT_DISRUPT),
        ({"marks": {DO_NOT_DISRUPT: "soon"}}, DO_NOT_DISRUPT),
        ({"marks": {DO_NOT_DISRUPT: "30m"}}, ""),
        ({"marks": {SAFE_TO_EVICT: "false"}}, SAFE_TO_EVICT),
        ({"volumes": [{"name": "istio-data", "emptyDir": {}}]}, ""),
        ({"kind": resources.TF_JOB, "job": {"spec": {"tfReplicaSpecs": {"Worker": {}}}}}, "may not try again"),
        ({"volumes": [CLAIM]}, "the volume claim data"),
        ({"volumes": [CLAIM], "volume_terms": {("ml", "data"): ()}}, ""),
        ({"containers": [{"ports": [{"hostPort": 80}]}]}, "a host port"),
        ({"node": {"annotations": {NO_SCALE_DOWN: "true"}}}, NO_SCALE_DOWN),
        ({"node": {"deletionTimestamp": manifests.timestamp(NOW)}}, "being removed"),
    ],
)
def test_what_keeps_a_node_from_being_drained(scene, obstacle):
    found = host(**scene)
    why = drain_obstacle(found, found.evictable)
    assert obstacle in why and bool(why) == bool(obstacle)


@pytest.mark.parametrize(
    ("scene", "lost"),
    [
        ({"volumes": [SCRATCH]}, "ReplicaSet ml/app: The files in the volume scratch are deleted."),
        ({"volumes": [{"name": "disk", "hostPath": {"path": "/mnt"}}]}, "the volume disk"),
        ({"known": [workload("p", type=WorkloadType.CONTAINER_INSTANCE)]}, "no persistent volume"),
        ({"volumes": [{"name": "shm", "emptyDir": {"medium": "Memory"}}]}, ""),
        ({"volumes": [SCRATCH], "marks": {SAFE_TO_EVICT: "true"}}, ""),
        ({"volumes": [SCRATCH], "marks": {f"{SAFE_TO_EVICT}-local-volumes": "cache,scratch"}}, ""),
        ({"owner": "DaemonSet", "volumes": [SCRATCH]}, ""),
    ],
)
def test_what_a_drain_loses(scene, lost):
    losses = " ".join(losses_of(host(**scene).residents))
    assert lost in losses and bool(losses) == bool(lost)


@pytest.mark.parametrize(
    ("key", "value", "claims"),
    [("kubernetes.io/hostname", "gpu-0", ("ml/home",)), ("example.com/node", "gpu-0", ("ml/home",)), ("zone", "a", ())],
)
def test_a_host_knows_the_volumes_on_its_disks_though_no_pod_uses_them(key, value, claims):
    terms = ({"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]},)
    assert host(volume_terms={("ml", "home"): terms}).local_claims == claims


def test_a_pod_fits_only_where_its_own_affinity_and_its_volumes_both_allow():
    def term(key, *values):
        return {"matchExpressions": [{"key": key, "operator": "In", "values": list(values)}]}

    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term("disk", "ssd")]}}
    terms = {("ml", "data"): (term("zone", "a"), term("zone", "b"))}
    found = host(volumes=[CLAIM], affinity={"nodeAffinity": required}, volume_terms=terms)

    def fits(**labels):
        return not exclusion(found.residents[0].ask, replace(found.node, labels=labels))

    assert fits(zone="a", disk="ssd") and fits(zone="b", disk="ssd")
    assert not fits(zone="c", disk="ssd") and not fits(zone="a", disk="hdd")


@pytest.mark.parametrize(
    ("controller", "ready", "node_ready", "is_last"),
    [
        ("app", "True", "True", False),
        ("app", "False", "True", True),
        ("app", "True", "Unknown", True),
        ("part", "True", "True", True),
    ],
)
def test_only_a_ready_pod_of_the_same_controller_on_a_live_node_is_a_replica(controller, ready, node_ready, is_last):
    def pod(name, owner, status):
        owners = [{"kind": "ReplicaSet", "name": owner, "uid": owner, "controller": True}]
        return {
            "metadata": {"namespace": "ml", "name": name, "uid": name, "ownerReferences": owners},
            "spec": {"nodeName": name, "containers": [{}]},
            "status": {"conditions": [{"type": "Ready", "status": status}]},
        }

    nodes = [manifests.gpu_node(name) for name in "ab"]
    for node, status in zip(nodes, ("True", node_ready), strict=True):
        node["metadata"]["uid"] = node["metadata"]["name"]
        node["status"]["conditions"] = [{"type": "Ready", "status": status}]
    objects = Objects({resources.POD: [pod("a", "app", "True"), pod("b", controller, ready)], resources.NODE: nodes})
    known = replace(workload("a", policy=Attachment(BuiltIn.REAL_TIME)), pods=workload("a").pods + workload("b").pods)

    hosts = hosts_of(snapshot(known, objects=objects, capacity=read_capacity(objects, {})), {})

    assert hosts[0].residents[0].is_last_replica == is_last
