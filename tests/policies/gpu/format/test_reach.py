import pytest

from policies.gpu.format import manifest_from, overlaps, profile_problem
from tests.policies.gpu.format.manifests import manifest

A100, H100 = "NVIDIA-A100-SXM4-40GB", "NVIDIA-H100-80GB-HBM3"


def spec(kind="ScaleToZero", **fields):
    return manifest_from(manifest(kind, **fields)).spec


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        (spec(namespaces=["a", "b"]), spec(namespaces=["b"]), True),
        (spec(namespaces=["a"]), spec(namespaces=["b"]), False),
        (spec(namespaces=["a"]), spec(nodePools=["p"]), True),
        (spec(namespaces=["a"], nodePools=["q"]), spec(nodePools=["p"]), False),
        (spec(nodeSelector={"gpu": "a"}), spec(nodeSelector={"gpu": "b"}), False),
        (spec(nodeSelector={"gpu": "a"}), spec(nodeSelector={"zone": "b"}), True),
        (spec(namespaces=["a"], clusters=["east"]), spec(namespaces=["a"], clusters=["west"]), False),
        (spec(namespaces=["a"], clusters=["east"]), spec(namespaces=["a"]), True),
        (spec(namespaces=["a"]), spec("Sharing", namespaces=["a"]), False),
        (spec(namespaces=["a"]), spec(), False),
        (spec("Burst"), spec("Burst"), True),
        (spec("Autoscaling", namespaces=["a"]), spec("Autoscaling", namespaces=["b"]), True),
    ],
)
def test_two_policies_overlap_unless_something_keeps_them_apart(a, b, expected):
    assert overlaps(a, b) is overlaps(b, a) is expected


@pytest.mark.parametrize(
    "products", [[], ["Tesla-T4"], [A100], [H100, A100], [f"{A100}-MIG-1g.5gb"], [f"{A100}-SHARED", H100]]
)
def test_a_profile_is_fine_if_a_selected_node_has_it_or_none_has_mig(products):
    assert profile_problem(["1g.5gb"], products) == ""


@pytest.mark.parametrize("product", [H100, f"{H100}-MIG-1g.10gb", f"{H100}-SHARED", "NVIDIA A100 80GB PCIe"])
def test_a_profile_that_no_selected_node_has_is_named_with_those_that_they_have(product):
    problem = profile_problem(["1g.5gb", "1g.10gb"], [product, "Tesla-T4"])
    assert problem.startswith("None of the selected nodes has 1g.5gb. Their profiles are 1g.10gb, 1g.10gb+me, 1g.20gb")
