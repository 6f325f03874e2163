import pytest

from clusters.adapters import ADAPTERS
from clusters.kube import resources
from portal.sandbox import manifests
from tests.clusters.workloads.test_assemble import foreign, made, workloads
from tests.support.operator_kinds import KINDS, builder, scaled_object

SERVICE_LABEL = "serving.kserve.io/inferenceservice"
REVISION = foreign("Revision", "serving.knative.dev/v1")


def one(resource, name="app", **options):
    return made(builder(resource), name, **options)


def with_pod(build, name, labels, **options):
    parent = made(build, name, **options)
    parent["spec"]["template"]["metadata"]["labels"] |= labels
    return parent, made(manifests.pod, f"{name}-0", owner=parent, namespace=parent["metadata"]["namespace"])


@pytest.mark.parametrize("resource", [item for item in KINDS if item != resources.KUBEFLOW_WORKSPACE], ids=str)
def test_one_without_pods_counts_the_gpus_that_it_asks_for(resource):
    [found] = workloads(one(resource, replicas=3, gpus=2))
    assert (found.status, found.gpus.total, found.spared_because) == ("waiting", 6, "")


@pytest.mark.parametrize(
    ("resource", "status"),
    [
        (resources.TF_JOB, {"conditions": [{"type": "Succeeded", "status": "True"}]}),
        (resources.MPI_JOB_V2, {"conditions": [{"type": "Failed", "status": "True"}]}),
        (resources.TRAIN_JOB, {"conditions": [{"type": "Complete", "status": "True"}]}),
        (resources.JOB_SET, {"conditions": [{"type": "Completed", "status": "True"}]}),
        (resources.RAY_JOB, {"jobDeploymentStatus": "Complete"}),
    ],
)
def test_one_that_has_finished_is_not_listed(resource, status):
    assert workloads(one(resource) | {"status": status}) == ()


@pytest.mark.parametrize(
    ("resource", "options"),
    [
        (resources.RAY_JOB, {"labels": {"volcano.sh/queue-name": "research"}}),
        (resources.MPI_JOB_V2, {"runPolicy": {"schedulingPolicy": {"queue": "research"}}}),
    ],
)
def test_its_queue_is_read_from_where_its_operator_looks(resource, options):
    assert workloads(one(resource, **options))[0].queue == "research"


def test_an_mpi_job_served_under_both_versions_is_one_workload():
    old, new = one(resources.MPI_JOB_V1), one(resources.MPI_JOB_V2)
    [found] = workloads(old, new, made(manifests.pod, "worker", owner=old))
    assert (found.uid, len(found.pods), len(found.stop.steps)) == ("app", 1, 1)


@pytest.mark.parametrize(
    ("fields", "state", "why"),
    [
        ({"shutdownAfterJobFinishes": False}, "Running", "shutdownAfterJobFinishes"),
        ({"clusterSelector": {"ray.io/cluster": "shared"}}, "Running", "does not own"),
        ({}, "Waiting", "initializing or running"),
    ],
)
def test_a_ray_job_that_cannot_be_suspended_is_spared_with_the_reason(fields, state, why):
    [found] = workloads(one(resources.RAY_JOB, **fields) | {"status": {"jobDeploymentStatus": state}})
    assert (found.status, found.stop.steps) == ("waiting", ())
    assert why in found.spared_because


def test_a_ray_cluster_under_a_ray_service_is_left_alone():
    cluster = one(resources.RAY_CLUSTER, owner=foreign("RayService", "ray.io/v1"))
    [found] = workloads(cluster, made(manifests.pod, "head", owner=cluster))
    assert (found.ref.resource.kind, found.stop.steps) == ("RayService", ())


def test_ray_workers_count_every_host_within_their_groups_bounds():
    cluster = one(resources.RAY_CLUSTER)
    cluster["spec"]["workerGroupSpecs"][0] |= {"replicas": 0, "minReplicas": 2, "numOfHosts": 4}
    assert [pods.count for pods in ADAPTERS[resources.RAY_CLUSTER].pod_sets(cluster)] == [1, 8]


@pytest.mark.parametrize(
    ("namespace", "owner", "pods"), [("ml", REVISION, 1), ("other", REVISION, 0), ("ml", foreign("Rollout"), 0)]
)
def test_knatives_pods_reach_their_inference_service_by_label_in_its_namespace_only(namespace, owner, pods):
    served = with_pod(manifests.deployment, "revision", {SERVICE_LABEL: "app"}, owner=owner, namespace=namespace)
    found = {item.uid: len(item.pods) for item in workloads(one(resources.INFERENCE_SERVICE), *served)}
    assert found == ({"app": 1} if pods else {"app": 0, "top": 1})


def test_workers_whose_leader_has_gone_still_belong_to_their_leader_worker_set():
    label = {"leaderworkerset.sigs.k8s.io/name": "app"}
    workers = with_pod(manifests.stateful_set, "workers", label, owner=foreign("Pod", "v1"))
    [found] = workloads(one(resources.LEADER_WORKER_SET), *workers)
    assert (found.uid, len(found.pods)) == ("app", 1)


def test_a_leader_worker_set_without_pods_is_in_the_queue_that_it_names():
    group = one(resources.LEADER_WORKER_SET)
    group["metadata"]["annotations"] = {"scheduling.volcano.sh/queue-name": "serving"}
    assert workloads(group)[0].queue == "serving"


@pytest.mark.parametrize("when", ["whenScaled", "whenDeleted"])
def test_a_leader_worker_set_that_deletes_its_volumes_cannot_be_undone(when):
    group = one(resources.LEADER_WORKER_SET)
    group["spec"]["leaderWorkerTemplate"]["persistentVolumeClaimRetentionPolicy"] = {when: "Delete"}
    assert "deletes its volumes" in workloads(group)[0].stop.irreversible_because


@pytest.mark.parametrize(
    ("namespace", "target", "is_paused"),
    [("ml", {}, True), ("other", {}, False), ("ml", {"kind": "StatefulSet"}, False)],
)
def test_only_the_scaled_object_that_targets_a_workload_is_paused(namespace, target, is_paused):
    scaler = scaled_object(namespace, "app", **target)
    scaler["metadata"]["uid"] = "scaler"
    [found] = workloads(made(manifests.deployment, "app"), scaler)
    assert [step.target.uid for step in found.stop.steps] == (["app", "scaler", "app"] if is_paused else ["app"])
