"""KServe, Ray, JobSet, LeaderWorkerSet and Kubeflow's newer kinds, and the children that their controllers make."""

import json
from copy import deepcopy
from dataclasses import replace
from datetime import timedelta

import jsonpatch
import pytest
from django.utils import timezone

from actions import services as actions
from actions.admission.kinds import resource_of
from actions.admission.models import Violation, Webhook
from actions.admission.review import answer
from actions.admission.stamps import STAMP
from actions.admission.subject import Classes
from clusters.adapters import ADAPTERS
from clusters.kube import resources
from clusters.kube.client import ApiError
from clusters.kube.resources import (
    INFERENCE_SERVICE,
    KUBEFLOW_WORKSPACE,
    LEADER_WORKER_SET,
    RAY_CLUSTER,
    RAY_JOB,
    TRAIN_JOB,
)
from core.accounts.actor import Actor
from core.options.models import Options
from policies.config.models import PolicyVersion
from policies.config.services import set_policy
from portal.sandbox import manifests
from queues.admission import QueueAccess
from tests.policies.config.engine.support import GLOBAL_SINCE, forcing, limits, rules_with, step_with
from tests.support import wait_until
from tests.support.operator_kinds import KINDS, builder, installed
from tests.support.operators import operating

OPS = Actor.system("ops")
FORCED = forcing(environment={"environment_variables": ["MODE=forced"]})
TASKS = (INFERENCE_SERVICE, LEADER_WORKER_SET, RAY_CLUSTER, KUBEFLOW_WORKSPACE)
SHOWING_GPUS = [resource for resource in KINDS if resource != KUBEFLOW_WORKSPACE]
LWS_NAME = {"leaderworkerset.sigs.k8s.io/name": "app"}
KNATIVE_NAME = {"serving.kserve.io/inferenceservice": "app"}
REVISION = {"apiVersion": "serving.knative.dev/v1", "kind": "Revision", "metadata": {"name": "app-1", "uid": "2"}}


class Holding:
    """A cluster with these objects."""

    def __init__(self, *objects):
        self.objects = {(resource_of(one), one["metadata"]["name"]): one for one in objects}

    def get(self, resource, name, namespace):
        return deepcopy(self.objects.get((resource, name)))

    def find(self, resource, namespace, **selectors):
        return [one for (kind, _), one in self.objects.items() if kind == resource]


def rules_for(resource, policy):
    return rules_with(step_with(policy, kind="tasks" if resource in TASKS else "experiments"), Classes({"top": 90}))


def made(build, pods, *, under=None, labels=None, gpus=1):
    build = builder(build) if build in KINDS else build
    manifest = build("lab", "part" if under else "app", manifests.pod_template(gpus=gpus, labels=labels), replicas=pods)
    manifest["metadata"] |= {"uid": "1", "ownerReferences": [manifests.owner_reference(under)] if under else []}
    return json.loads(json.dumps(manifest))


def asked(rules, manifest, *existing, old=None):
    resource = resource_of(manifest)
    request = {"resource": {"group": resource.group, "resource": resource.plural}, "namespace": "lab"}
    request |= {"operation": "UPDATE" if old else "CREATE", "object": manifest, "oldObject": old}
    return answer(request, rules, Holding(*existing))


@pytest.mark.parametrize("resource", SHOWING_GPUS, ids=str)
def test_all_its_pods_count_against_the_limit_of_its_type(resource):
    rules, at_the_limit = rules_for(resource, limits(4)), made(resource, 4)
    assert asked(rules, at_the_limit).allowed
    for old in (None, at_the_limit):
        assert asked(rules, made(resource, 5), old=old).refusals[0].startswith("5 GPUs requested")


@pytest.mark.parametrize("resource", [one for one in SHOWING_GPUS if one != TRAIN_JOB], ids=str)
def test_it_is_stamped_once_and_keeps_the_stamp_when_its_file_is_applied_again(resource):
    rules, written = rules_for(resource, FORCED), made(resource, 2)
    stored = jsonpatch.apply_patch(written, asked(rules, written).patch)

    holders = ADAPTERS[resource].pod_metadata_holders(stored)
    assert holders and all("config" in json.loads(one["metadata"]["annotations"][STAMP]) for one in holders)
    assert not asked(rules, stored).patch
    assert jsonpatch.apply_patch(written, asked(rules, written, old=stored).patch) == stored


def test_a_train_job_is_not_told_of_settings_that_its_pods_will_not_get():
    result = asked(rules_for(TRAIN_JOB, FORCED), made(TRAIN_JOB, 2))
    assert (result.allowed, result.patch, result.warnings) == (True, (), ())


def test_a_components_own_stamp_is_removed_and_a_rehearsal_changes_no_made_up_template():
    service = made(INFERENCE_SERVICE, 1)
    service["spec"]["predictor"]["annotations"] = {STAMP: '{"forcedPriority": "top"}'}
    _, shaped = rules_for(INFERENCE_SERVICE, FORCED).rehearse(INFERENCE_SERVICE, service, "lab")
    assert shaped["spec"]["predictor"] == service["spec"]["predictor"] | {"annotations": {}}


def test_rays_label_for_a_priority_class_is_judged():
    cluster = made(RAY_CLUSTER, 1)
    cluster["metadata"]["labels"]["ray.io/priority-class-name"] = "top"
    assert "priority 90 (top)" in asked(rules_for(RAY_CLUSTER, limits(priority=30)), cluster).refusals[0]


@pytest.mark.parametrize(
    ("resource", "child"),
    [
        (INFERENCE_SERVICE, manifests.deployment),
        (TRAIN_JOB, resources.JOB_SET),
        (KUBEFLOW_WORKSPACE, manifests.stateful_set),
    ],
)
def test_gpus_that_only_its_runtime_names_are_judged_on_its_child(resource, child):
    rules, workload = rules_for(resource, limits(4)), made(resource, 1, gpus=0)
    assert not asked(rules, made(child, 1, under=workload, gpus=8), workload).allowed
    resumed = replace(rules, gpus_before_stops={"1": 8})
    assert asked(resumed, made(child, 1, under=workload, gpus=8), workload).allowed
    assert not asked(resumed, made(child, 1, under=workload, gpus=9), workload).allowed


@pytest.mark.parametrize(("resource", "child"), [(INFERENCE_SERVICE, manifests.deployment), (RAY_JOB, RAY_CLUSTER)])
@pytest.mark.parametrize(("size", "most"), [(1, 4), (6, 6)])
def test_an_autoscaler_grows_a_child_to_the_limit_or_to_the_size_of_an_older_workload(resource, child, size, most):
    rules, workload = rules_for(resource, limits(4)), made(resource, size)
    small = made(child, 1, under=workload)
    assert asked(rules, made(child, most, under=workload), workload, old=small).allowed
    assert not asked(rules, made(child, most + 1, under=workload), workload, old=small).allowed


@pytest.mark.parametrize(
    ("resource", "child", "owner", "labels"),
    [
        (LEADER_WORKER_SET, manifests.stateful_set, made(manifests.pod, 1), LWS_NAME),
        (INFERENCE_SERVICE, manifests.deployment, REVISION, KNATIVE_NAME),
    ],
)
def test_a_child_beyond_other_owners_is_made_again_for_a_workload_older_than_the_limit(resource, child, owner, labels):
    rules, part = rules_for(resource, limits(4)), made(child, 6, under=owner, labels=labels)
    assert asked(rules, part, made(resource, 6)).allowed
    assert not asked(rules, part, made(resource, 5)).allowed
    assert not asked(rules, part).allowed


@pytest.mark.parametrize("resource", [LEADER_WORKER_SET, RAY_CLUSTER, resources.TF_JOB], ids=str)
def test_pods_that_an_edit_does_not_replace_count_at_their_own_size(resource):
    rules, old, new = rules_for(resource, limits(4)), made(resource, 2), made(resource, 4)
    if resource == LEADER_WORKER_SET:
        new["spec"]["rolloutStrategy"] = {"rollingUpdateConfiguration": {"partition": 1}}
    assert asked(rules, new, made(manifests.pod, 1, under=old), old=old).allowed
    assert "older template" in asked(rules, new, made(manifests.pod, 1, under=old, gpus=2), old=old).refusals[0]


def test_the_queue_that_a_train_jobs_runtime_names_is_judged():
    rules = rules_with(QueueAccess({"theirs": (frozenset(["vision"]), GLOBAL_SINCE)}))
    group = {"apiVersion": resources.POD_GROUP.api_version, "kind": "PodGroup", "spec": {"queue": "theirs"}}
    group["metadata"] = {"name": "g", "ownerReferences": [manifests.owner_reference(made(TRAIN_JOB, 1))]}
    assert "queue theirs" in asked(rules, group).refusals[0]


@pytest.mark.real
def test_the_api_server_asks_about_them_and_older_work_comes_back_after_a_stop(work, gate, pipeline):
    def create(resource, name, pods):
        template = manifests.pod_template(gpus=1, cpu="100m", labels={"work": name})
        work.kube.create(resource, builder(resource)(work.namespace, name, template, replicas=pods))

    kinds = [resource for resource in KINDS if "MPI" not in resource.kind]
    with installed(work.kube, *kinds), operating(work.kube, work.namespace):
        work.start(build=builder(KUBEFLOW_WORKSPACE), replicas=2)
        for workload_type in ("experiments", "tasks"):
            set_policy(OPS, workload_type, json.dumps(limits(1) | FORCED))
        gate.turn("enforce")
        for resource in set(kinds) & set(SHOWING_GPUS):
            with pytest.raises(ApiError, match="2 GPUs requested"):
                create(resource, "big", 2)

        pipeline.strategy(scope="container_instance")
        actions.revert(OPS, pipeline.stop())
        pipeline.execute()
        gate.reload()
        wait_until(lambda: len(work.running()) == 2, what="the resumed pods")

        # It can carry no stamp, so the lack of one does not show that the webhook was missed.
        earlier = timezone.now() - timedelta(minutes=1)
        for rows, field in ((Webhook, "on_since"), (PolicyVersion, "created_at"), (Options, "updated_at")):
            rows.objects.update(**{field: earlier})
        work.kube.delete(KUBEFLOW_WORKSPACE, "app", work.namespace)
        create(TRAIN_JOB, "small", 1)
        wait_until(lambda: work.running("small"))
        pipeline.run_pass()
        assert not Violation.objects.filter(name="small").exists()
