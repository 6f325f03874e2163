from dataclasses import replace

import pytest

from actions.admission.steps import Limit, Refusal, Ruling
from actions.admission.subject import Classes, Priority, Subject
from clusters.adapters.base import WorkloadType as Type
from clusters.kube.resources import DEPLOYMENT, NOTEBOOK, POD, POD_GROUP, STATEFUL_SET, VOLCANO_JOB
from policies.config.engine import ConfigStep, Version
from tests.policies.config.engine.support import (
    GLOBAL_SINCE,
    WORKSPACE_SINCE,
    forcing,
    limits,
    pod,
    rules_with,
    stamp_of,
    step_with,
)

HIGH, LOW, NONE = Priority("high", 90), Priority("low", 10), Priority("", 0)
THIRTY = Priority("gpuportal-30", 30)
SECRET = forcing(environment={"environment_variables": ["TOKEN=hunter2"]})


def judged(step, resource=POD, kind=Type.CONTAINER_INSTANCE, default=None, **fields):
    subject = Subject(resource, "lab", "interns", kind, Type.CUSTOM_SERVICE, gpus=1, fallback_priority=NONE)
    ruling = Ruling(default_priority=default)
    step.judge(replace(subject, **fields), ruling)
    return ruling


def messages(ruling):
    return [refusal.message for refusal in ruling.refusals]


@pytest.mark.parametrize(
    ("resource", "kind", "gpus", "cores", "counts_as", "asked"),
    [
        (VOLCANO_JOB, Type.TRAINING_JOB, 8, 0, "experiments", "8 GPUs"),
        (VOLCANO_JOB, Type.FINE_TUNING_JOB, 0, 4.5, "experiments", "4.5 CPU cores"),
        (VOLCANO_JOB, Type.TRAINING_JOB, 4, 64, None, ""),
        (VOLCANO_JOB, Type.TRAINING_JOB, 0, 4.0000001, None, ""),
        (NOTEBOOK, Type.CONTAINER_INSTANCE, 0, 16, "tasks", "16 CPU cores"),
        (POD, Type.CONTAINER_INSTANCE, 5, 0, "tasks", "5 GPUs"),
        (DEPLOYMENT, Type.INFERENCE_SERVICE, 5, 0, "tasks", "5 GPUs"),
        (STATEFUL_SET, Type.CONTAINER_INSTANCE, 0, 64, None, ""),
        (DEPLOYMENT, Type.CUSTOM_SERVICE, 0, 64, None, ""),
        (POD_GROUP, None, 0, 0, None, ""),
    ],
)
@pytest.mark.parametrize("policy_type", ["experiments", "tasks"])
def test_the_kind_decides_which_limit_holds(resource, kind, gpus, cores, counts_as, asked, policy_type):
    ruling = judged(step_with(None, limits(4), policy_type), resource, kind, gpus=gpus, cpu_cores=cores)
    message = f"{asked} requested, the limit for {policy_type} in workspace interns is 4"
    refusal = Refusal(message, WORKSPACE_SINCE, Limit.SLOTS)
    assert ruling == Ruling([refusal] if counts_as == policy_type else [])


@pytest.mark.parametrize("policy", [limits(4), forcing(resources={"max_slots": 4})])
@pytest.mark.parametrize("workspace", ["interns", ""])
def test_a_global_limit_holds_everywhere_and_is_named_so(policy, workspace):
    ruling = judged(step_with(policy, limits(16)), gpus=8, workspace=workspace)
    assert ruling.refusals == [Refusal("8 GPUs requested, the global limit for tasks is 4", GLOBAL_SINCE, Limit.SLOTS)]


def test_a_tighter_workspace_limit_holds_only_when_that_is_allowed():
    assert not judged(step_with(limits(8), limits(2)), gpus=4).refusals
    assert judged(step_with(limits(8), limits(2), may_tighten=True), gpus=4).refusals


def test_exempt_namespaces_and_other_workspaces_are_left_alone():
    assert judged(step_with(limits(0) | SECRET, exempt_namespaces=["lab"])) == Ruling()
    assert judged(step_with(None, limits(0) | SECRET), workspace="research") == Ruling()


def test_a_chosen_priority_above_the_limit_is_refused():
    step = step_with(limits(priority=30))
    expected = "priority 90 (high) requested, the global priority limit for tasks is 30"
    assert messages(judged(step, priority=HIGH)) == [expected]
    assert judged(step, priority=THIRTY) == Ruling()


@pytest.mark.parametrize(
    ("default", "fallback", "expected"),
    [(HIGH, NONE, THIRTY), (None, HIGH, THIRTY), (LOW, HIGH, LOW), (None, LOW, None)],
)
def test_a_default_priority_is_brought_within_the_limit(default, fallback, expected):
    ruling = judged(step_with(limits(priority=30)), default=default, fallback_priority=fallback)
    assert (ruling.refusals, ruling.default_priority, bool(ruling.warnings)) == ([], expected, expected == THIRTY)


def test_a_forced_priority_replaces_the_chosen_one_in_the_pod():
    step = step_with(limits(priority=30) | forcing(resources={"priority": 30}))
    rules = rules_with(step, Classes({"high": 90, "gpuportal-30": 30}))
    ruling, admitted = rules.on_create(POD, pod({"priorityClassName": "high"}), "lab")
    assert (ruling.refusals, ruling.shaping_since) == ([], GLOBAL_SINCE)
    assert admitted["spec"]["priorityClassName"] == "gpuportal-30"


def test_what_cannot_be_shaped_may_not_rise_above_the_forced_priority():
    step = step_with(SECRET, forcing(resources={"priority": 30}))
    expected = "priority 90 (high) requested, the forced priority for tasks in workspace interns is 30"
    assert messages(judged(step, priority=HIGH, can_be_shaped=False)) == [expected]
    assert judged(step, priority=THIRTY, can_be_shaped=False) == Ruling()
    assert judged(step, priority=LOW, can_be_shaped=False) == Ruling()


def test_a_workspace_cannot_force_its_way_past_a_later_global_limit():
    ruling = judged(step_with(limits(priority=30), forcing(resources={"priority": 80})))
    forced = "priority 80 is forced by the policy for tasks in workspace interns"
    assert ruling.refusals == [Refusal(f"{forced}, the global priority limit for tasks is 30", WORKSPACE_SINCE)]


def test_only_versions_that_force_something_are_stamped_and_their_values_stay_unsaid():
    ruling = judged(step_with(limits(4) | forcing(debug=True), SECRET))
    assert [mark.partition(":")[0] for mark in ruling.stamp["config"]] == ["2"]
    assert ruling.warnings == ["The policy for tasks in workspace interns sets its environment variables"]
    assert ruling.shaping_since == WORKSPACE_SINCE


def test_a_gpu_service_without_replicas_is_stamped_for_when_it_grows():
    assert judged(step_with(SECRET), DEPLOYMENT, Type.INFERENCE_SERVICE, gpus=0, has_gpu_pods=True).stamp


def test_an_old_stamp_keeps_its_version_and_its_class():
    old = SECRET | limits(priority=30)
    new = Version(2, forcing(labels=["new"], resources={"priority": 7}), WORKSPACE_SINCE)
    step, manifest = ConfigStep({("", "tasks"): new}, {1: Version(1, old, GLOBAL_SINCE)}), pod()
    step.shape_pod(manifest, stamp_of(step_with(old)))
    assert manifest == pod(env=[{"name": "TOKEN", "value": "hunter2"}])
    assert [one.priority for one in step.priority_classes()] == [Priority("gpuportal-7", 7), THIRTY]


@pytest.mark.parametrize("marks", [None, 1, "1", [1], ["1"], ["1:0000000000000000"], [[1], {}], {"1": 1}])
def test_a_forged_or_stale_stamp_fetches_nothing(marks):
    manifest = pod()
    step_with(SECRET).shape_pod(manifest, {"config": marks})
    assert manifest == pod()
