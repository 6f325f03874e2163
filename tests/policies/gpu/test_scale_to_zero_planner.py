from dataclasses import replace

import pytest

from clusters.adapters.steps.base import Ref
from clusters.kube import resources
from clusters.objects import Objects
from clusters.workloads.snapshot import Attachment
from core.options.modes import Mode
from policies.gpu.planners.scale_to_zero import ScaleToZero, ScaleToZeroPlanner
from policies.gpu.planners.scope import Scope
from tests.support.snapshots import NOW, policy, snapshot, workload

ML = Scope(namespaces=frozenset({"ml"}))
NODES = Objects({resources.NODE: [{"metadata": {"name": "gpu-0", "labels": {"karpenter.sh/nodepool": "a", "x": "1"}}}]})


def plan(item, *policies):
    return ScaleToZeroPlanner(policies).plan(snapshot(item, objects=NODES), NOW)


def deciders(item, *policies):
    return [decision.policy.name for decision in plan(item, *policies)]


@pytest.mark.parametrize(
    ("scope", "node", "reached"),
    [
        (ML, "gpu-0", True),
        (Scope(namespaces=frozenset({"other"})), "gpu-0", False),
        (Scope(), "gpu-0", False),
        (replace(ML, node_pools=frozenset({"a"}), node_selector={"x": "1"}), "gpu-0", True),
        (replace(ML, node_pools=frozenset({"b"})), "gpu-0", False),
        (replace(ML, node_selector={"x": "2"}), "gpu-0", False),
        (Scope(node_selector={"x": "1"}), "unknown-node", False),
    ],
)
def test_every_part_of_the_scope_must_hold(scope, node, reached):
    assert bool(plan(workload("a", node=node), ScaleToZero(policy(), scope))) == reached


def test_the_older_of_two_acts_unless_it_is_paused():
    older, newer = ScaleToZero(policy("older"), ML), ScaleToZero(policy("newer"), ML)
    assert deciders(workload("a"), older, newer) == ["older"]
    assert deciders(workload("a"), replace(older, dormant=True), newer) == ["newer"]


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        (ScaleToZero(policy("own"), Scope()), ["own"]),
        (ScaleToZero(policy("own"), Scope(namespaces=frozenset({"other"}))), []),
        (ScaleToZero(policy("own"), Scope(), dormant=True), []),
    ],
)
def test_an_attached_policy_acts_alone_and_only_inside_its_scope(own, expected):
    assert deciders(workload("a", policy=Attachment("own", "rule")), ScaleToZero(policy("broad"), ML), own) == expected


def test_work_without_gpus_is_not_its_business():
    assert plan(workload("a", gpus=0), ScaleToZero(policy(), ML)) == []


@pytest.mark.parametrize(("wake", "mode"), [("", Mode.AUTOMATIC), ("Mon 08:00 UTC", Mode.APPROVE)])
def test_a_volcano_job_under_a_wake_schedule_waits_for_approval(wake, mode):
    job = replace(workload("a"), ref=Ref(resources.VOLCANO_JOB, "ml", "a", "a"))
    [decision] = plan(job, ScaleToZero(replace(policy(), wake=wake), ML))
    assert (decision.is_due, decision.policy.mode) == (True, mode)
