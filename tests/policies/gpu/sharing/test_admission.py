from dataclasses import dataclass, replace
from uuid import uuid4

import pytest
from django.utils import timezone

from actions.admission.loading import rules_for
from actions.admission.steps import Refusal, Step
from actions.admission.subject import Classes
from actions.models import Action
from actions.steps.base import to_json
from actions.steps.gpu_requests import MoveRequest, Resize
from clusters.adapters.steps.base import Ref
from clusters.connections.models import Admission, Cluster
from clusters.kube.resources import DEPLOYMENT, GPU_OPERATOR_POLICY
from policies.gpu.format import API_VERSION, RESOURCE_KIND, manifest_from
from policies.gpu.plugins import needed_permissions
from policies.gpu.services import add_policy, delete_policy, set_paused
from portal.sandbox import manifests
from tests.policies.gpu.sharing.rig import GPU, MIG, OPS, SHARED, SMALL


@pytest.fixture
def home(db):
    return Cluster.objects.create(name="home", admission=Admission.ENFORCE)


def policy(name, **spec):
    data = {"metadata": {"name": name}, "spec": {"kind": "Sharing", "mode": "Approve", "nodePools": ["gpu"], **spec}}
    return add_policy(OPS, manifest_from({"apiVersion": API_VERSION, "kind": RESOURCE_KIND, **data}), "")


def app(resource):
    return manifests.deployment("team", "app", manifests.pod_template(resource=resource))


def is_refused(cluster, namespace, resource=SHARED):
    return bool(rules_for(cluster, Classes()).on_create(DEPLOYMENT, app(resource), namespace)[0].refusals)


def test_shared_gpus_are_kept_to_the_listed_namespaces_only_while_a_policy_lists_some(home):
    policy("slices", mig=MIG)
    policy("elsewhere", clusters=["other"], timeSlicing={"namespaces": ["team"], "maxReplicas": 2})
    assert not is_refused(home, "anyone")

    first, second = (policy(name, timeSlicing={"namespaces": [name], "maxReplicas": 2}) for name in ("a", "b"))
    set_paused(OPS, second, True)
    assert [is_refused(home, namespace) for namespace in ("a", "b", "team")] == [False, False, True]
    assert not is_refused(home, "team", GPU)

    delete_policy(OPS, first)
    delete_policy(OPS, second)
    assert not is_refused(home, "team")


@pytest.mark.parametrize(("mode", "paused"), [("Recommend", False), ("Automatic", True)])
def test_a_policy_that_does_not_act_refuses_nothing_until_it_has_time_sliced_a_node(home, mode, paused):
    idle = policy("idle", mode=mode, timeSlicing={"namespaces": ["team"], "maxReplicas": 2})
    if paused:
        set_paused(OPS, idle, True)
    now = timezone.now()
    fields = {"idle_since": now, "stop_from": now, "steps": [], "policy_uuid": idle.uuid, "policy_version": 1}
    Action.objects.create(cluster=home, kind="time-slice", state="recommended", **fields)
    assert not is_refused(home, "anyone")

    for stage in ({"state": "scheduled", "approved_at": now}, {"state": "done", "in_effect": True}):
        Action.objects.update(**stage)
        assert (is_refused(home, "anyone"), is_refused(home, "team")) == (True, False)


def test_a_recommendation_lets_no_namespace_onto_another_policys_shared_gpus(home):
    policy("acts", timeSlicing={"namespaces": ["a"], "maxReplicas": 2})
    policy("advises", mode="Recommend", timeSlicing={"namespaces": ["b"], "maxReplicas": 2})
    assert (is_refused(home, "a"), is_refused(home, "b")) == (False, True)


def test_a_deleted_policys_nodes_are_kept_for_the_namespaces_that_it_moved_there(home):
    steps = to_json([MoveRequest(Resize(Ref(DEPLOYMENT, "team", "app", "uid"), "main", GPU, SHARED))])
    fields = {"idle_since": timezone.now(), "stop_from": timezone.now(), "policy_uuid": uuid4(), "policy_version": 1}
    Action.objects.create(cluster=home, kind="time-slice", state="done", in_effect=True, steps=steps, **fields)
    assert (is_refused(home, "anyone"), is_refused(home, "team")) == (True, False)
    Action.objects.update(state="reverted", in_effect=False)
    assert not is_refused(home, "anyone")


@dataclass
class NewerRule(Step):
    def judge(self, subject, ruling):
        ruling.refusals.append(Refusal("it breaks a rule that came after it", timezone.now()))


@pytest.mark.parametrize(("old", "new"), [(GPU, SHARED), (SHARED, GPU), (GPU, SMALL), (SMALL, GPU)])
def test_moving_a_request_is_not_judged_by_other_rules_and_not_changed(home, old, new):
    policy("share", timeSlicing={"namespaces": ["team"], "maxReplicas": 2})
    rules = rules_for(home, Classes())

    ruling, shaped = replace(rules, steps=(*rules.steps, NewerRule())).on_update(DEPLOYMENT, app(old), app(new), "team")

    assert not ruling.refusals and shaped == app(new)


def test_the_connection_check_asks_for_the_operator_only_once_there_is_a_sharing_policy(db):
    assert needed_permissions() == []
    policy("slices", mig=MIG)
    assert (GPU_OPERATOR_POLICY, "list") in needed_permissions()
