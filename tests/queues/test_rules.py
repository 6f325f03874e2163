import random

import pytest

from queues.shares import full_demand, gpu_shares
from queues.spec import GPU, Spec
from queues.tree_rules import refusals


def gpus(count):
    return {GPU: str(count)}


TREE = {
    "root": Spec(),
    "lab": Spec(guarantee=gpus(8), deserved=gpus(10), capability=gpus(16)),
    "a": Spec(parent="lab", guarantee=gpus(6), deserved=gpus(6), capability=gpus(12)),
    "middle": Spec(parent="lab"),
}
CHAIN = {f"d{level}": Spec(parent=f"d{level - 1}" if level > 1 else "") for level in range(1, 6)}


@pytest.mark.parametrize(
    ("name", "spec", "field", "words"),
    [
        ("new", Spec(guarantee=gpus(3), deserved=gpus(2)), "guarantee", "must not be above deserved (2)"),
        ("new", Spec(deserved={"memory": "2Gi"}, capability={"memory": "2G"}), "deserved", "above capability (2G)"),
        ("new", Spec(parent="absent"), "parent", "no queue named absent"),
        ("new", Spec(parent="lab", guarantee=gpus(3)), "guarantee", "add up to 9, above its own 8"),
        ("new", Spec(parent="lab", deserved=gpus(5)), "deserved", "add up to 11, above its own 10"),
        ("new", Spec(parent="lab", guarantee={"cpu": "500m"}), "guarantee", "add up to 0.5, above its own 0"),
        ("new", Spec(parent="middle", capability=gpus(17)), "capability", "that of lab (16)"),
        ("new", Spec(parent="d5"), "parent", "6 levels"),
        ("d1", Spec(parent="middle"), "parent", "levels below root"),
        ("d1", Spec(parent="d3"), "parent", "under itself"),
        ("middle", Spec(parent="middle"), "parent", "under itself"),
        ("lab", Spec(guarantee=gpus(5), deserved=gpus(10), capability=gpus(16)), "guarantee", "above its own 5"),
        ("lab", Spec(guarantee=gpus(8), deserved=gpus(10), capability=gpus(11)), "capability", "of a (12)"),
    ],
)
def test_a_change_that_breaks_the_tree_is_refused_at_its_field(name, spec, field, words):
    found = refusals(TREE | CHAIN, name, spec)
    assert found and all(at == field and words in message for at, message in found)


def test_amounts_that_just_fit_are_accepted():
    assert refusals(TREE, "new", Spec(parent="lab", guarantee=gpus(2), deserved=gpus(4), capability=gpus(16))) == []


def test_only_newer_versions_need_deserved_beside_a_guarantee():
    spec = Spec(guarantee=gpus(1))
    assert refusals({}, "new", spec) == []
    assert [field for field, _ in refusals({}, "new", spec, guarantee_needs_deserved=True)] == ["guarantee"]


def test_a_broken_tree_can_be_mended_in_steps_but_not_made_worse():
    broken = TREE | {"b": Spec(parent="lab", guarantee=gpus(6))}
    assert refusals(broken, "b", Spec(parent="lab", guarantee=gpus(4))) == []
    assert refusals(broken, "other", Spec(weight=3)) == []
    assert refusals(broken, "b", Spec(parent="lab", guarantee=gpus(7)))


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        ({"root": Spec(), "a": Spec(weight=3), "b": Spec(), "shut": Spec(weight=9)}, {"a": 48, "b": 16}),
        ({"a": Spec(weight=3, capability=gpus(10)), "b": Spec()}, {"a": 10, "b": 54}),
        ({"a": Spec(weight=7), "b": Spec(guarantee=gpus(24))}, {"a": 40, "b": 24}),
        ({"a": Spec(capability=gpus(4)), "b": Spec(capability=gpus(0))}, {"a": 4, "b": 0}),
        ({"a": Spec(), "b": Spec(), "c": Spec(weight=2, guarantee=gpus(40))}, {"a": 16, "b": 16, "c": 40}),
        ({"a": Spec(), "shut": Spec(guarantee=gpus(24))}, {"a": 40}),
        ({"a": Spec(), "b": Spec(weight=-1)}, {"a": 32, "b": 32}),
        ({"top": Spec(weight=9), "a": Spec(parent="top"), "b": Spec()}, {"a": 32, "b": 32}),
    ],
)
def test_gpus_are_shared_by_weight_within_guarantees_and_caps(tree, expected):
    shares = gpu_shares(tree, 64, frozenset({"shut"}))
    assert {name: 64 * share for name, share in shares.items()} == pytest.approx(expected)


def test_shares_go_by_weight_and_what_one_queue_leaves_goes_to_the_others():
    tree = {"a": Spec(), "b": Spec(weight=3), "modest": Spec(weight=4, capability=gpus(20))}
    assert full_demand(tree, GPU, 100) == pytest.approx({"a": 20, "b": 60, "modest": 20})


def test_shares_hand_out_all_that_is_wanted_and_no_more_than_there_is():
    chance = random.Random(1)
    for _ in range(300):
        caps = {str(n): chance.randint(1, 60) for n in range(chance.randint(1, 6))}
        tree = {name: Spec(weight=chance.randint(1, 9), capability=gpus(cap)) for name, cap in caps.items()}
        shares = full_demand(tree, GPU, 100)
        assert sum(shares.values()) == pytest.approx(min(100, sum(caps.values())), abs=0.001)
        assert all(shares[name] <= cap for name, cap in caps.items())


def test_with_no_gpus_known_weights_alone_decide():
    assert gpu_shares({"a": Spec(weight=3, capability=gpus(0)), "b": Spec()}, 0) == {"a": 0.75, "b": 0.25}


def test_no_share_exceeds_the_cluster_and_more_weight_never_gives_less():
    chance = random.Random(1)
    for _ in range(100):
        limits = [{"capability": gpus(chance.randrange(40))}, {"guarantee": gpus(chance.randrange(40))}, {}]
        tree = {name: Spec(weight=chance.randint(1, 9), **chance.choice(limits)) for name in "abcd"}
        heavier = tree | {"a": Spec(**tree["a"].as_dict() | {"weight": 10})}
        assert max(gpu_shares(tree, 64).values()) <= 1
        assert gpu_shares(heavier, 64)["a"] >= gpu_shares(tree, 64)["a"] - 1e-9
