"""The admission step that sends a workspace's work to its default queue."""

from datetime import UTC, datetime
from functools import partial

import pytest

from actions.admission.kinds import resource_of
from actions.admission.loading import rules_for
from actions.admission.rules import Rules
from actions.admission.subject import Classes
from clusters.adapters import ADAPTERS
from clusters.adapters.base import QUEUE_ANNOTATION
from clusters.kube.manifests import field_at
from clusters.kube.resources import DEPLOYMENT, POD_GROUP
from clusters.objects import GROUP_ANNOTATION
from core.accounts.models import Workspace
from portal.sandbox import manifests
from queues.admission import QueueAccess
from queues.default_queues import NODE_AFFINITY, DefaultQueue, DefaultQueues
from tests.actions.admission.test_operator_kinds import asked
from tests.policies.config.engine.support import limits, step_with

SINCE = datetime(2030, 1, 1, tzinfo=UTC)
QUEUE, GROUP = QUEUE_ANNOTATION[-1], GROUP_ANNOTATION[-1]
JOB_OWNER = {"apiVersion": "batch/v1", "kind": "Job", "name": "old", "uid": "1", "controller": True}


def admit(manifest, *, required=True, schedulers=("volcano",), enforces=True):
    """`default` is kept for another workspace, so work that is not routed is refused."""
    step = DefaultQueues({"speech": DefaultQueue("speech", required, SINCE)}, schedulers, enforces)
    rules = Rules((step, QueueAccess({"default": (frozenset(["vision"]), SINCE)})), workspaces={"asr": "speech"})
    ruling, shaped = rules.on_create(resource_of(manifest), manifest, manifest["metadata"]["namespace"])
    assert rules.on_create(resource_of(shaped), shaped, shaped["metadata"]["namespace"])[1] == shaped
    return [refusal.message for refusal in ruling.refusals], shaped


def template(gpus=1, annotations=None, **spec):
    made = manifests.pod_template(gpus=gpus)
    return {"metadata": {"annotations": annotations or {}}, "spec": made["spec"] | spec}


def pod(namespace="asr", owners=(), **options):
    made = manifests.pod(namespace, "a", template(**options))
    made["metadata"]["ownerReferences"] = list(owners)
    return made


@pytest.mark.parametrize(
    ("manifest", "required", "scheduler", "queue"),
    [
        (pod(), True, "volcano", "speech"),
        (pod(schedulerName="kai"), True, "volcano", "speech"),
        (pod(gpus=0), True, None, None),
        (pod(gpus=0, schedulerName="volcano"), True, "volcano", "speech"),
        (pod(annotations={QUEUE: "default"}), True, "volcano", "speech"),
        (pod(annotations={GROUP: "mine"}), True, "volcano", None),
        # The pod of a workload that is older than the setting, or whose manifest hides its GPUs, has no stamp.
        (pod(owners=[JOB_OWNER]), True, "volcano", "speech"),
        (pod(annotations={"kubernetes.io/config.mirror": "1"}), True, None, None),
        (pod("elsewhere"), True, None, None),
        (pod(), False, None, None),
        (pod(schedulerName="volcano"), False, "volcano", "speech"),
        (pod(schedulerName="volcano", annotations={QUEUE: "open"}), False, "volcano", "open"),
    ],
)
def test_a_pod_gets_its_scheduler_and_queue(manifest, required, scheduler, queue):
    refusals, shaped = admit(manifest, required=required)
    assert (refusals, shaped["spec"].get("schedulerName"), field_at(shaped, QUEUE_ANNOTATION)) == ([], scheduler, queue)


def test_a_controllers_pod_is_moved_from_another_queue_only_if_that_would_be_refused():
    run = pod(owners=[JOB_OWNER], schedulerName="volcano", annotations={QUEUE: "open"})
    results = [admit(run), admit(run, required=False), admit(run, enforces=False)]
    assert [field_at(shaped, QUEUE_ANNOTATION) for _, shaped in results] == ["speech", "open", "open"]
    assert results[0][0] == []


def test_a_moved_pod_of_a_workload_older_than_a_limit_is_still_created():
    steps = (step_with(limits(1), kind="experiments"), DefaultQueues({"speech": DefaultQueue("speech", True, SINCE)}))
    rules, named = Rules(steps, workspaces={"lab": "speech"}), {"gpus": 2, "annotations": {QUEUE: "open"}}
    older = manifests.job("lab", "old", template(**named))
    older["metadata"]["uid"] = "1"
    assert asked(rules, pod("lab", [JOB_OWNER], **named), older).allowed
    assert not asked(rules, pod("lab", [JOB_OWNER], **named | {"gpus": 3}), older).allowed


@pytest.mark.parametrize(
    ("named", "required", "queue"), [("default", False, "speech"), ("open", False, "open"), ("open", True, "speech")]
)
def test_a_volcano_job_of_an_unknown_owner_is_routed(named, required, queue):
    job = manifests.volcano_job("asr", "a", template(), queue=named)
    job["metadata"]["ownerReferences"] = [JOB_OWNER | {"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "CronJob"}]
    refusals, shaped = admit(job, required=required)
    assert (refusals, shaped["spec"]["queue"]) == ([], queue)


@pytest.mark.parametrize(("queue", "grows"), [("default", False), ("speech", True)])
def test_a_workload_whose_pod_group_is_outside_the_queue_does_not_grow(cluster, people, queue, grows):
    cluster.queues.create(name="speech")
    Workspace.objects.filter(name="research").update(default_queue="speech", require_queue=True)
    workload = cluster.workloads.create(uid="1", namespace="research")
    cluster.jobs.create(kind="PodGroup", namespace="research", workload=workload, queue=queue)
    two, three = (manifests.deployment("research", "a", template(), replicas=count) for count in (2, 3))
    two["metadata"]["uid"] = three["metadata"]["uid"] = "1"
    update = partial(rules_for(cluster, Classes()).on_update, DEPLOYMENT, namespace="research")
    assert (not update(two, three)[0].refusals, update(three, two)[0].refusals) == (grows, [])


def test_a_renamed_scheduler_is_used():
    assert admit(pod(), schedulers=("batch",))[1]["spec"]["schedulerName"] == "batch"


def test_a_pod_that_names_its_node_waits_for_that_node():
    zones = [{"matchExpressions": [{"key": "zone", "operator": "In", "values": [zone]}]} for zone in "ab"]
    affinity = {"nodeAffinity": {NODE_AFFINITY[-1]: {"nodeSelectorTerms": zones}}}
    spec = admit(pod(nodeName="gpu-0", affinity=affinity))[1]["spec"]
    only_there = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["gpu-0"]}]}
    assert "nodeName" not in spec
    assert field_at(spec, NODE_AFFINITY) == {"nodeSelectorTerms": [zone | only_there for zone in zones]}


@pytest.mark.parametrize("build", [manifests.volcano_job, manifests.pytorch_job])
def test_a_kind_with_a_field_for_its_queue_gets_it_there(build):
    refusals, shaped = admit(build("asr", "a", template()))
    assert (refusals, ADAPTERS[resource_of(shaped)].queue(shaped)) == ([], "speech")


def test_a_template_is_checked_as_its_pods_will_be_and_is_not_changed():
    deployment = manifests.deployment("asr", "a", template(schedulerName="volcano"))
    assert admit(deployment) == ([], deployment)


def group(queue):
    metadata = {"namespace": "asr", "name": "a"}
    return {"apiVersion": POD_GROUP.api_version, "kind": "PodGroup", "metadata": metadata, "spec": {"queue": queue}}


def test_a_pod_group_in_default_is_moved():
    assert admit(group("default")) == ([], group("speech"))


@pytest.mark.parametrize(
    "manifest",
    [
        group("open"),
        pod(annotations={QUEUE: "open"}),
        manifests.job("asr", "a", template(annotations={QUEUE: "open"})),
        manifests.volcano_job("asr", "a", template(), queue="open"),
    ],
)
def test_another_queue_is_refused_only_if_the_queue_is_required(manifest):
    assert admit(manifest)[0] == ["workspace speech must use the queue speech, and this names the queue open"]
    assert admit(manifest, required=False)[0] == []
