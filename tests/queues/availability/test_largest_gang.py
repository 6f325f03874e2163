"""Free GPUs and the largest gang, in clusters written out by hand. A node has 8 GPUs."""

from copy import deepcopy
from random import Random

import pytest

from clusters.kube.resources import NODE, RESOURCE_QUOTA
from clusters.scheduler.config import Config
from portal.sandbox.manifests import GPU
from queues.availability.free_gpus import Stock, nodes_by_model
from queues.availability.largest_gang import GangSearch
from tests.support.volcano.scene import STOCK_TIERS, Scene, tiers_of

PRODUCT = "nvidia.com/gpu.product"
EVICTING = "enqueue, allocate, preempt, reclaim, backfill"


def cluster(nodes=4, **options):
    return Scene(nodes, **options).queue("default").queue("other")


def largest(scene, queue="default", namespaces=()):
    (gang,) = GangSearch(scene.state(), scene.config()).in_queue(queue, namespaces)
    return gang


def quota(scene, namespace, gpus):
    spec = {"hard": {f"requests.{GPU}": str(gpus)}}
    scene.add(RESOURCE_QUOTA, {"metadata": {"namespace": namespace, "name": "gpus"}, "spec": spec})
    return scene


def taint(key):
    return [{"key": key, "effect": "NoSchedule"}]


def test_gpus_are_counted_by_model_and_by_who_can_use_them():
    h100, scene = {PRODUCT: "NVIDIA-H100"}, cluster(0)
    scene.node("empty", labels=h100).node("usual", labels=h100, taints=taint(GPU))
    scene.node("cordoned", labels=h100, unschedulable=True)
    scene.node("leaving", labels=h100, taints=taint("karpenter.sh/disrupted"))
    scene.node("kept", labels=h100, taints=taint("team")).node("plain", 4).node("cpus", 0)
    scene.node("sliced", 0, labels={PRODUCT: "NVIDIA-A100"})
    scene.objects[NODE][-1]["status"]["allocatable"]["nvidia.com/mig-1g.10gb"] = "7"
    scene.node("shared", 16, labels={PRODUCT: "Tesla-T4-SHARED", "nvidia.com/gpu.replicas": "4"})
    scene.job("running", 2, 3, on=["usual", "cordoned"])

    assert {
        (model.name, model.unit, model.needs_toleration): Stock.on(nodes, model.resource)
        for model, nodes in nodes_by_model(scene.state().nodes).items()
    } == {
        ("NVIDIA H100", "GPU", False): Stock(32, 13, 13, [(8, 1), (5, 1)]),
        ("NVIDIA H100", "GPU", True): Stock(8, 8, 0, [(8, 1)]),
        ("Unknown model", "GPU", False): Stock(4, 4, 0, [(4, 1)]),
        ("NVIDIA A100, mig-1g.10gb", "slice", False): Stock(7, 7, 0, [(7, 1)]),
        ("Tesla T4 SHARED", "share", False): Stock(16, 16, 0, [(16, 1)]),
    }
    gangs = GangSearch(scene.state(), scene.config()).in_queue("default")
    assert sorted((gang.gpus, gang.gpus_per_pod) for gang in gangs) == [(4, 4), (7, 1), (8, 8), (13, 8), (16, 1)]


@pytest.mark.parametrize(
    ("scene", "expected"),
    [
        (cluster(), (32, 4, 8, "all_free")),
        (cluster().job("scattered", 4, 3, on=["n0", "n1", "n2", "n3"]), (20, 4, 5, "all_free")),
        (Scene(4).queue("default", capability={GPU: "12"}).job("own", 1, 2, on=["n0"]), (10, 1, 8, "queue_cap")),
        (cluster().queue("sure", guarantee={"resource": {GPU: "20"}}), (12, 1, 8, "guarantees")),
        (Scene(4).queue("default", "Closed"), (0, 0, 0, "queue_not_open")),
        (cluster(2).job("uses-the-cores", 1, 1, on=["n0"], cpu=94), (10, 1, 8, "no_room")),
        (cluster().job("about-to-start", 3, 8, queue="other", made=True), (8, 1, 8, "no_room")),
        (
            cluster().job("runs", 1, 1, on=["n0"], queue="other").job("next", 24, 1, queue="other"),
            (7, 1, 7, "waiting_jobs"),
        ),
        (quota(cluster(), "research", 5), (5, 1, 5, "namespace_quota")),
    ],
)
def test_the_largest_gang_and_what_limits_it(scene, expected):
    gang = largest(scene, namespaces=["research"])
    assert (gang.gpus, gang.pods, gang.gpus_per_pod, gang.limited_by) == expected


def test_the_namespace_with_the_most_quota_counts():
    scene = quota(quota(cluster(), "small", 2), "large", 6)
    limited, unlimited = (largest(scene, namespaces=["small", other]) for other in ("large", "without"))
    assert [(gang.gpus, gang.namespace) for gang in (limited, unlimited)] == [(6, "large"), (32, "")]


def test_nothing_is_promised_where_the_model_declines():
    gang = largest(cluster(tiers=[*STOCK_TIERS, *tiers_of(["sla"])]))
    assert (gang.gpus, gang.reason) == (None, "The portal does not check the scheduler's plugin sla.")
    assert GangSearch(cluster().state(), Config.of(None)).in_queue("default")[0].gpus is None


def random_cluster(random):
    scene = Scene(4, actions=random.choice([EVICTING, "enqueue, allocate"]), version=random.choice(["1.9.0", "1.15.1"]))
    for name in ("default", "other"):
        cap = {"capability": {GPU: str(random.randint(4, 24))}} if random.random() < 0.4 else {}
        scene.queue(name, weight=random.randint(1, 3), **cap)
    for number in range(3):
        queue = random.choice(["default", "other"])
        scene.job(f"runs-{number}", 1, random.randint(1, 8), on=[f"n{number}"], queue=queue)
    for number in range(random.randint(0, 2)):
        queue = random.choice(["default", "other"])
        scene.job(f"waits-{number}", random.randint(1, 4), random.choice([1, 4, 8]), queue=queue, made=True)
    return scene


@pytest.mark.parametrize("seed", range(40))
def test_a_job_of_that_size_starts_harmlessly_and_a_larger_one_does_not(seed):
    scene = random_cluster(Random(seed))
    gang, before = largest(scene), scene.predict()

    def starts(pods, gpus):
        after = deepcopy(scene).job("mine", pods, gpus).predict()
        evicts = any("mine" in (one.by.uid, one.gang.uid) for one in after.evictions)
        return not evicts and after.started.keys() >= {"mine", *before.started}

    assert not starts(gang.gpus + 1, 1)
    if gang.gpus:
        assert starts(gang.gpus, 1) and starts(gang.pods, gang.gpus_per_pod)
        assert not starts(gang.pods + 1, gang.gpus_per_pod) and not starts(1, gang.gpus_per_pod + 1)
