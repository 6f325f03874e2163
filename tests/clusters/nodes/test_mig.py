import random
from collections import Counter

import pytest

from clusters.pods.mig import MODELS, fewest_cards, model_of, placed, resource_of, slices_in
from tests.support.mig_search import fewest_by_search, is_valid_card

A100 = model_of("NVIDIA-A100-SXM4-40GB")


@pytest.mark.parametrize(
    ("product", "name"),
    [
        ("A100-PCIE-40GB", "A100 40GB"),
        ("NVIDIA A100 80GB PCIe", "A100 80GB"),
        ("NVIDIA-H100-80GB-HBM3-MIG-1g.10gb", "H100 80GB"),
        ("NVIDIA-A30-SHARED", "A30"),
        ("Tesla-T4", None),
        ("", None),
    ],
)
def test_models_are_known_by_their_label(product, name):
    assert getattr(model_of(product), "name", None) == name


@pytest.mark.parametrize(
    ("profiles", "places"),
    [
        ("3g.20gb 4g.20gb", [("4g.20gb", 0), ("3g.20gb", 4)]),
        ("3g.20gb 2g.10gb 2g.10gb", [("2g.10gb", 0), ("2g.10gb", 2), ("3g.20gb", 4)]),
        ("3g.20gb 3g.20gb 1g.5gb", None),
        ("4g.20gb 4g.20gb", None),
        ("1g.5gb+me 1g.5gb+me", None),
        ("1g.5gb " * 8, None),
        ("1g.6gb", None),
    ],
)
def test_placements(profiles, places):
    assert placed(A100, profiles.split()) == places


def test_a_resource_names_its_profile():
    assert slices_in({resource_of("1g.5gb+me"): 1, resource_of("2g.10gb"): 0, "cpu": 2}) == {"1g.5gb+me": 1}


@pytest.mark.parametrize("model", [A100, model_of("A30")], ids=lambda model: model.name)
def test_the_cards_are_valid_and_as_few_as_a_search_finds(model):
    for seed in range(60):
        rng = random.Random(seed)
        names = rng.choices(list(model.profiles), k=rng.randint(0, 8))
        layout = fewest_cards(model, Counter(names))
        assert sorted(name for card in layout for name in card) == sorted(names)
        assert all(is_valid_card(model, card) for card in layout)
        assert len(layout) == fewest_by_search(model, tuple(sorted(names)))


def test_more_instances_than_a_node_holds_are_laid_out_too():
    for model in MODELS:
        smallest = next(iter(model.profiles))
        assert len(fewest_cards(model, {smallest: 100 * model.compute_slices})) == 100
