from decimal import Decimal

import pytest

from clusters.connections.models import Cluster
from clusters.nodes.fleet import Debt, Fleet
from core.accounts.actor import Actor
from policies.gpu.loading_scaling import planner_for
from policies.gpu.services import set_paused
from tests.policies.gpu.samples import save
from tests.policies.gpu.scaling.builders import SPOT, grant

pytestmark = pytest.mark.django_db


def load(debts=()):
    return planner_for(Cluster(name="here"), None, Fleet(debts=debts))


def test_there_is_no_planner_without_a_policy_that_changes_nodes_or_a_debt():
    save("idle")
    save("share", "Sharing", nodePools=["a100"], limits={"maxNodes": 2})
    save("elsewhere", "Autoscaling", clusters=["there"])
    assert load() is None
    assert [item.grant.name for item in load((Debt("a", "g", grant("gone"), frozenset()),)).policies] == ["share"]


def test_policies_are_loaded_oldest_first_with_exact_limits():
    save("scale", "Autoscaling", capacity={"order": ["spot"]}, packing={"enabled": True})
    save("burst", "Burst", workloads={"tolerate": "example.com/far"}, limits={"maxGpuHour": 4.6})
    save("idle", removeEmptyNodes=True)
    scale, burst, idle = load().policies
    assert (scale.order, scale.packs, scale.limits.max_nodes) == ((SPOT,), True, 4)
    assert (burst.taint, burst.returns_home, burst.limits.max_gpu_hour) == ("example.com/far", True, Decimal("4.6"))
    assert type(idle).__name__ == "RemoveEmptyNodes"


def test_a_paused_burst_policy_does_nothing_but_its_nodes_are_still_not_home():
    save("scale", "Autoscaling")
    set_paused(Actor.system(), save("burst", "Burst", workloads={"tolerate": "example.com/far"}), True)
    planner = load()
    assert [item.grant.name for item in planner.policies] == ["scale"]
    assert [item.taint for item in planner.paused] == ["example.com/far"]
