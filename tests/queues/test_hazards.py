from dataclasses import replace

import pytest

from clusters.volcano import schedulers
from queues.scheduler_hazards import Hazards, has_hazards
from queues.spec import GPU, Spec
from queues.tree_rules import refusals
from tests.queues.jobs.scenes import CAPACITY as HIERARCHY
from tests.queues.jobs.scenes import SCHEDULER, STOCK

CAPACITY = replace(HIERARCHY, hierarchical=frozenset())
FLAT = {"root": Spec(), "a": Spec(), "b": Spec()}


def gpus(count):
    return {GPU: str(count)}


def refused(config, minor, tree, spec, name="new"):
    config = replace(config, scheduler=replace(SCHEDULER, version=(1, minor, 0)))
    found = refusals(tree, name, spec, further=Hazards(config, {GPU: 64.0, "cpu": 512.0}).breaches)
    assert has_hazards(config) or not found
    return found


@pytest.mark.parametrize(
    ("config", "minors", "tree", "spec", "field", "words"),
    [
        (STOCK, range(7, 12), FLAT, Spec(guarantee=gpus(65)), "guarantee", "add up to 65, and the cluster has 64"),
        (STOCK, range(7, 12), FLAT, Spec(guarantee={"amd.com/gpu": "1"}), "guarantee", "the cluster has 0"),
        (STOCK, range(7, 12), FLAT, Spec(guarantee=gpus(40)), "guarantee", "82.667 when every queue is busy"),
        (STOCK, range(7, 12), {"a": Spec(), "b": Spec(guarantee=gpus(32))}, Spec(), "weight", "every queue is busy"),
        (HIERARCHY, range(11, 14), FLAT, Spec(capability=gpus(65)), "capability", "the whole cluster's 64"),
        (HIERARCHY, range(11, 14), {"a": Spec(deserved=gpus(60))}, Spec(deserved=gpus(5)), "deserved", "deserve 65"),
        (HIERARCHY, range(11, 13), FLAT, Spec(parent="a", capability=gpus(8)), "capability", "its parent a none"),
        (CAPACITY, (), FLAT, Spec(capability=gpus(65), guarantee=gpus(65)), "", ""),
        (STOCK, (), FLAT, Spec(weight=4, guarantee=gpus(40)), "", ""),
        (HIERARCHY, (), FLAT, Spec(capability=gpus(64), deserved=gpus(64)), "", ""),
        (HIERARCHY, (), FLAT, Spec(parent="a", capability={"cpu": "8"}), "", ""),
    ],
)
def test_what_would_stop_the_scheduler_is_refused_only_for_its_versions(config, minors, tree, spec, field, words):
    for minor in range(7, 16):
        found = refused(config, minor, tree, spec)
        assert [(at, words in message) for at, message in found] == [(field, True)] * (minor in minors)


def test_from_1_13_roots_own_capability_takes_the_place_of_the_clusters_size():
    tree, spec = {"root": Spec(capability=gpus(100))}, Spec(capability=gpus(80))
    assert refused(HIERARCHY, 12, tree, spec) and not refused(HIERARCHY, 13, tree, spec)


def test_a_hazard_that_is_already_there_blocks_no_other_queue():
    assert refused(STOCK, 7, FLAT | {"kept": Spec(guarantee=gpus(40))}, Spec()) == []


def test_a_guarantee_beyond_the_nodes_never_reaches_an_old_scheduler(queues, monkeypatch):
    monkeypatch.setattr(schedulers, "image_version", lambda image: (1, 9, 0))
    reply = queues.post(guarantee={"cpu": "1M"})
    assert reply.status_code == 400 and "crashes" in reply.json()["guarantee"][0]
    assert queues.live(queues.names[-1]) is None
    assert queues.post(guarantee={"cpu": "1m"}).status_code == 201
