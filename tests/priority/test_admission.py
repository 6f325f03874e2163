from dataclasses import replace

import pytest

from actions.admission.kinds import resource_of
from actions.admission.steps import rule_on
from actions.admission.subject import Classes, Priority, subject_of
from core.accounts.actor import Actor
from portal.sandbox import manifests
from priority.admission import DefaultPriority, default_priority
from priority.models import PriorityPolicy
from priority.services import update_priority

DEFAULTS = {"container_instance": "low", "inference_service": "high", "custom_service": "low"}
HIGH, LOW = Priority("gpuportal-high", 90), Priority("gpuportal-low", 0)
GPU, CPU = {"gpu_priority": True}, {"cpu_priority": True}


def subject(build=manifests.deployment, **template):
    manifest = build("research", "app", manifests.pod_template(**template))
    return subject_of(resource_of(manifest), manifest, "research", "research", Classes({"mine": 5}))


@pytest.mark.parametrize(
    ("switches", "judged", "expected"),
    [
        (GPU, subject(), HIGH),
        (GPU, subject(manifests.notebook), LOW),
        (GPU, subject(manifests.pod), LOW),
        (CPU, subject(gpus=0), LOW),
        (GPU, subject(manifests.job, labels={"gpuportal/type": "inference_service"}), HIGH),
        ({}, subject(), None),
        (CPU, subject(), None),
        (GPU, subject(gpus=0), None),
        (GPU, subject(manifests.volcano_job), None),
        (GPU, subject(priorityClassName="mine"), None),
        (GPU, replace(subject(), can_be_shaped=False), None),
    ],
)
def test_only_a_new_workload_of_the_three_types_that_names_no_class_gets_a_default(switches, judged, expected):
    ruling = rule_on(judged, [DefaultPriority(PriorityPolicy(defaults=DEFAULTS, **switches))])
    assert ruling.default_priority == expected
    assert bool(ruling.warnings) == bool(ruling.shaping_since) == bool(expected)
    assert not ruling.refusals


def test_loading_is_one_query_and_the_warning_uses_the_display_name(db, django_assert_num_queries):
    with django_assert_num_queries(1):
        assert default_priority(None).priority_classes() == []
    update_priority(Actor.system(), **GPU, defaults=DEFAULTS, high_label="Urgent")
    with django_assert_num_queries(1):
        ruling = rule_on(subject(), [default_priority(None)])
    assert ruling.warnings == ["priority Urgent (gpuportal-high, 90) is the default for inference services"]


def test_defaults_are_due_from_when_their_own_switch_was_turned_on(db):
    def since(**template):
        return rule_on(subject(**template), [default_priority(None)]).shaping_since

    update_priority(Actor.system(), **GPU)
    first = since()
    update_priority(Actor.system(), **CPU, high_label="Urgent")
    assert since() == first < since(gpus=0)
