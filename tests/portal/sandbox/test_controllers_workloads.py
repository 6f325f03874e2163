from datetime import UTC, datetime

import pytest
import time_machine

from clusters.kube import resources
from clusters.kube.resources import CRON_JOB, DEPLOYMENT, JOB, NODE, POD, POD_GROUP, PYTORCH_JOB
from portal.sandbox import manifests
from portal.sandbox.manifests import apply, pod_template
from tests.support import wait_until

LONG_AGO = "2024-01-02T03:04:05Z"
SCALE = ({"spec": {"replicas": 0}}, {"spec": {"replicas": 2}})
# Builder, replicas, the patch that stops it and the patch that resumes it.
STOPPABLE = {
    resources.DEPLOYMENT: (manifests.deployment, 2, *SCALE),
    resources.REPLICA_SET: (manifests.replica_set, 2, *SCALE),
    resources.STATEFUL_SET: (manifests.stateful_set, 2, *SCALE),
    resources.JOB: (manifests.job, 2, *({"spec": {"suspend": value}} for value in (True, False))),
    resources.NOTEBOOK: (
        manifests.notebook,
        1,
        *({"metadata": {"annotations": {"kubeflow-resource-stopped": value}}} for value in ("false", None)),
    ),
    resources.PYTORCH_JOB: (
        manifests.pytorch_job,
        2,
        *({"spec": {"runPolicy": {"suspend": value}}} for value in (True, False)),
    ),
}


@pytest.fixture
def kube(sandbox_cluster):
    return sandbox_cluster.kube


def running(kube, namespace, count):
    def pods():
        found = kube.list(POD, namespace)
        return found if [pod["status"]["phase"] for pod in found] == ["Running"] * count else None

    return wait_until(pods, what=f"{count} running pods")


def start_times(pods):
    return {
        moment
        for pod in pods
        for moment in (
            pod["status"]["startTime"],
            pod["status"]["containerStatuses"][0]["state"]["running"]["startedAt"],
        )
    }


def holding(item):
    return {entry["type"] for entry in item.get("status", {}).get("conditions", []) if entry["status"] == "True"}


def end(kube, pod, phase):
    metadata = pod["metadata"]
    kube.patch(POD, metadata["name"], metadata["namespace"], {"status": {"phase": phase}}, subresource="status")


@pytest.mark.parametrize("resource", STOPPABLE, ids=lambda resource: resource.kind)
def test_a_workload_runs_backdated_stops_and_resumes_afresh(kube, namespace, resource):
    build, replicas, stop, resume = STOPPABLE[resource]
    apply(kube, build(namespace, "a", pod_template(started_at=LONG_AGO, labels={"team": "x"}), replicas=replicas))
    pods = running(kube, namespace, replicas)
    assert start_times(pods) == {LONG_AGO}
    assert all("Ready" in holding(pod) and pod["metadata"]["labels"]["team"] == "x" for pod in pods)
    kube.patch(resource, "a", namespace, stop)
    wait_until(lambda: not kube.list(POD, namespace))
    resumed_at = manifests.timestamp()
    kube.patch(resource, "a", namespace, resume)
    assert min(start_times(running(kube, namespace, replicas))) >= resumed_at


def test_the_pods_of_a_rollout_are_not_backdated(kube, namespace):
    apply(kube, manifests.deployment(namespace, "a", pod_template(started_at=LONG_AGO)))
    running(kube, namespace, 1)
    kube.patch(DEPLOYMENT, "a", namespace, {"spec": {"template": {"metadata": {"labels": {"release": "2"}}}}})
    wait_until(lambda: kube.list(POD, namespace, labelSelector="release=2"))
    assert LONG_AGO not in start_times(running(kube, namespace, 1))


def test_a_pod_with_an_unreadable_date_starts_now(kube, namespace):
    created_at = manifests.timestamp()
    apply(kube, manifests.pod(namespace, "a", pod_template(started_at="yesterday")))
    assert min(start_times(running(kube, namespace, 1))) >= created_at


def test_a_cron_job_can_be_run_at_once_and_its_job_completes(kube, namespace):
    job = manifests.run_cron_job(kube, apply(kube, manifests.cron_job(namespace, "a", pod_template())))["metadata"]
    [pod] = running(kube, namespace, 1)
    assert [item["uid"] for item in kube.get(CRON_JOB, "a", namespace)["status"]["active"]] == [job["uid"]]
    end(kube, pod, "Succeeded")
    wait_until(lambda: "Complete" in holding(kube.get(JOB, job["name"], namespace)))
    wait_until(lambda: not kube.get(CRON_JOB, "a", namespace)["status"].get("active"))


def test_the_built_in_flavor_starts_a_cron_job_that_is_due_unless_suspended(sandbox_cluster, kube, namespace):
    if sandbox_cluster.flavor != "builtin":
        pytest.skip("Kubernetes' own controller has a clock that tests can't move.")
    with time_machine.travel(datetime(2030, 5, 6, 7, 14, tzinfo=UTC)):
        apply(kube, manifests.cron_job(namespace, "a-later", pod_template(), schedule="20 * * * *"))
        apply(kube, manifests.cron_job(namespace, "a-off", pod_template(), schedule="* * * * *", suspend=True))
        apply(kube, manifests.cron_job(namespace, "due", pod_template(), schedule="*/15 7 * * 1"))
    with time_machine.travel(datetime(2030, 5, 6, 7, 15, tzinfo=UTC)):
        kube.patch(CRON_JOB, "due", namespace, {"metadata": {"labels": {"wake": "controllers"}}})
        running(kube, namespace, 1)
    assert [job["metadata"]["ownerReferences"][0]["name"] for job in kube.list(JOB, namespace)] == ["due"]


def test_a_pytorch_job_under_volcano_is_one_gang_and_ends_with_its_master(kube, namespace):
    apply(kube, manifests.pytorch_job(namespace, "a", pod_template(schedulerName="volcano"), replicas=3))
    master = running(kube, namespace, 3)[0]
    assert [group["spec"]["minMember"] for group in kube.list(POD_GROUP, namespace)] == [3]
    wait_until(lambda: holding(kube.get(PYTORCH_JOB, "a", namespace)) == {"Created", "Running"})
    end(kube, master, "Succeeded")
    wait_until(lambda: holding(kube.get(PYTORCH_JOB, "a", namespace)) == {"Created", "Succeeded"})


@pytest.mark.parametrize("scheduler", ["default-scheduler", "volcano"])
def test_a_pod_lands_only_on_a_node_that_it_selects_and_tolerates(kube, namespace, scheduler, request):
    taint = {"key": "reserved", "effect": "NoSchedule"}
    manifests.add_node(
        kube, manifests.gpu_node(namespace, model="NVIDIA-L4", labels={"for": namespace}, taints=[taint])
    )
    request.addfinalizer(lambda: kube.delete(NODE, namespace))
    wishes = {"schedulerName": scheduler, "nodeSelector": {"for": namespace, "nvidia.com/gpu.product": "NVIDIA-L4"}}
    apply(kube, manifests.pod(namespace, "shy", pod_template(**wishes)))
    apply(kube, manifests.pod(namespace, "bold", pod_template(tolerations=[taint], **wishes)))
    assert wait_until(lambda: kube.get(POD, "bold", namespace)["spec"].get("nodeName")) == namespace
    wait_until(lambda: "untolerated taint" in str(kube.get(POD, "shy", namespace)["status"].get("conditions")))
    assert "nodeName" not in kube.get(POD, "shy", namespace)["spec"]
