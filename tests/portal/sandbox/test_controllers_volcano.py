from functools import partial

import pytest

from clusters.kube.resources import (
    DEPLOYMENT,
    EVENT,
    NODE,
    POD,
    POD_GROUP,
    PRIORITY_CLASS,
    QUEUE,
    VOLCANO_COMMAND,
    VOLCANO_JOB,
)
from portal.sandbox import manifests
from portal.sandbox.cluster import volcano
from portal.sandbox.manifests import GPU, apply, pod_template, volcano_job
from tests.policies.scheduling.support import LiveMap
from tests.support import wait_until

LONG_AGO = "2024-01-02T03:04:05Z"


@pytest.fixture
def kube(sandbox_cluster):
    return sandbox_cluster.kube


@pytest.fixture
def make_queue(kube, namespace, request):
    def make(suffix="", **spec):
        name = namespace + suffix
        request.addfinalizer(lambda: kube.delete(QUEUE, name))
        apply(kube, manifests.queue(name, **spec))
        wait_until(lambda: queue_status(kube, name).get("state"))
        return name

    return make


def queue_status(kube, name):
    return kube.get(QUEUE, name).get("status", {})


def reaches(kube, namespace, name, phase):
    def job():
        found = kube.get(VOLCANO_JOB, name, namespace)
        return found if found.get("status", {}).get("state", {}).get("phase") == phase else None

    return wait_until(job, what=f"{name} to be {phase}")


def events(kube, namespace, kind="PodGroup"):
    found = kube.list(EVENT, namespace, fieldSelector=f"involvedObject.kind={kind}")
    return {(event["type"], event["reason"], event["message"]) for event in found}


def command(kube, target, action, **wrong):
    reference = {key: value for key, value in manifests.object_reference(target).items() if key != "namespace"}
    metadata = {"namespace": target["metadata"].get("namespace", "default"), "generateName": "command-"}
    return kube.create(VOLCANO_COMMAND, {"metadata": metadata, "action": action, "target": reference | wrong})


def let_controllers_catch_up(kube, namespace):
    """A Notebook's pod takes several rounds to run, so whatever was going to happen has happened by then."""
    apply(kube, manifests.notebook(namespace, "witness", pod_template(gpus=0)))
    wait_until(lambda: kube.list(POD, namespace, fieldSelector="metadata.name=witness-0,status.phase=Running"))


def volcano_pods(kube, namespace):
    return kube.list(POD, namespace, labelSelector="volcano.sh/job-name")


def test_a_job_runs_as_a_gang_and_counts_towards_its_queue_and_the_parent(kube, namespace, make_queue):
    parent = make_queue("-parent")
    queue = make_queue(parent=parent)
    job = apply(kube, volcano_job(namespace, "a", pod_template(gpus=2, cpu="750m"), replicas=2, queue=queue))
    assert reaches(kube, namespace, "a", "Running")["status"]["running"] == 2
    group_name = f"a-{job['metadata']['uid']}"
    wait_until(lambda: kube.get(POD_GROUP, group_name, namespace)["status"]["phase"] == "Running")
    metadata = kube.get(POD, "a-worker-1", namespace)["metadata"]
    assert metadata["annotations"]["scheduling.k8s.io/group-name"] == group_name
    assert metadata["labels"]["volcano.sh/queue-name"] == queue
    expected = {"state": "Open", "allocated": {"cpu": "1500m", "memory": "8Gi", GPU: "4", "pods": "2"}}
    wait_until(lambda: queue_status(kube, queue) == queue_status(kube, parent) == expected)

    for pod in volcano_pods(kube, namespace):
        kube.patch(POD, pod["metadata"]["name"], namespace, {"status": {"phase": "Succeeded"}}, subresource="status")
    reaches(kube, namespace, "a", "Completed")
    wait_until(lambda: not kube.list(POD_GROUP, namespace) and GPU not in queue_status(kube, queue)["allocated"])


def test_a_gang_that_does_not_fit_whole_gets_nothing_until_it_does(kube, namespace, request):
    def add_node(name):
        request.addfinalizer(lambda: kube.delete(NODE, name))
        manifests.add_node(kube, manifests.gpu_node(name, gpus=2, labels={"for": namespace}))

    add_node(f"{namespace}-1")
    apply(kube, volcano_job(namespace, "a", pod_template(nodeSelector={"for": namespace}), replicas=3))
    wait_until(lambda: f"1 Insufficient {GPU}" in str(events(kube, namespace, "Job")))
    [group] = kube.list(POD_GROUP, namespace)
    assert (group["status"]["phase"], group["status"]["conditions"][0]["reason"]) == ("Inqueue", "NotEnoughResources")
    pods = volcano_pods(kube, namespace)
    assert [pod["status"]["conditions"][0]["reason"] for pod in pods] == ["Schedulable", "Schedulable", "Unschedulable"]
    assert not any("nodeName" in pod["spec"] for pod in pods)
    add_node(f"{namespace}-2")
    reaches(kube, namespace, "a", "Running")


def test_a_job_over_its_queue_s_capability_has_no_pods_until_that_is_raised(kube, namespace, make_queue):
    queue = make_queue(capability={GPU: "3"})
    apply(kube, volcano_job(namespace, "first", pod_template(gpus=2), queue=queue))
    reaches(kube, namespace, "first", "Running")
    apply(kube, volcano_job(namespace, "second", pod_template(gpus=2), queue=queue))
    refusal = ("Normal", "Unschedulable", f"queue resource quota insufficient: insufficient {GPU}")
    wait_until(lambda: refusal in events(kube, namespace))
    assert len(volcano_pods(kube, namespace)) == 1
    kube.patch(QUEUE, queue, "", {"spec": {"capability": {GPU: "4"}}})
    reaches(kube, namespace, "second", "Running")


def test_the_scheduler_follows_its_configuration_and_preempts(kube, namespace, request):
    request.addfinalizer(lambda: [kube.delete(NODE, namespace), kube.delete(PRIORITY_CLASS, namespace)])
    manifests.add_node(kube, manifests.gpu_node(namespace, gpus=2, labels={"for": namespace}))
    kube.create(PRIORITY_CLASS, {"metadata": {"name": namespace}, "value": 1000})
    template = pod_template(gpus=2, nodeSelector={"for": namespace})
    apply(kube, volcano_job(namespace, "low", template))
    reaches(kube, namespace, "low", "Running")
    apply(kube, volcano_job(namespace, "high", template, priorityClassName=namespace))
    wait_until(lambda: f"Insufficient {GPU}" in str(events(kube, namespace)))

    live = LiveMap(kube)
    request.addfinalizer(partial(live.edit, live.text))
    live.edit(volcano.DEFAULT_CONFIGURATION.replace("allocate,", "allocate, preempt,"))
    reaches(kube, namespace, "high", "Running")
    assert ("Warning", "Evict", "Pod is evicted, because of preempt") in events(kube, namespace, "Pod")


def test_a_job_larger_than_the_cluster_is_not_admitted(kube, namespace):
    apply(kube, volcano_job(namespace, "a", pod_template(gpus=5000)))
    wait_until(lambda: ("Normal", "Unschedulable", "resource in cluster is overused") in events(kube, namespace))
    assert not volcano_pods(kube, namespace)


def test_a_job_whose_queue_is_missing_waits_without_a_word(kube, namespace, make_queue):
    apply(kube, volcano_job(namespace, "a", pod_template(), queue=namespace))
    let_controllers_catch_up(kube, namespace)
    assert not events(kube, namespace)
    assert not volcano_pods(kube, namespace)
    make_queue()
    reaches(kube, namespace, "a", "Running")


def test_abort_frees_the_pods_and_the_last_allowed_resume_fails_the_job(kube, namespace):
    job = apply(kube, volcano_job(namespace, "a", pod_template(started_at=LONG_AGO), maxRetry=2))
    reaches(kube, namespace, "a", "Running")
    assert kube.get(POD, "a-worker-0", namespace)["status"]["startTime"] == LONG_AGO
    command(kube, job, "AbortJob", uid="is-never-compared")
    reaches(kube, namespace, "a", "Aborted")
    assert kube.list(POD, namespace) == kube.list(POD_GROUP, namespace) == kube.list(VOLCANO_COMMAND, namespace) == []
    command(kube, job, "ResumeJob")
    assert reaches(kube, namespace, "a", "Running")["status"]["retryCount"] == 1
    assert kube.get(POD, "a-worker-0", namespace)["status"]["startTime"] > LONG_AGO
    command(kube, job, "AbortJob")
    reaches(kube, namespace, "a", "Aborted")
    command(kube, job, "ResumeJob")
    assert reaches(kube, namespace, "a", "Failed")["status"]["retryCount"] == 2


def test_a_misspelt_action_is_consumed_and_a_wrong_target_stays(kube, namespace):
    job = apply(kube, volcano_job(namespace, "a", pod_template()))
    reaches(kube, namespace, "a", "Running")
    stray = command(kube, job, "AbortJob", apiVersion="batch/v1")
    command(kube, job, "Abort")
    wait_until(lambda: [item["metadata"] for item in kube.list(VOLCANO_COMMAND, namespace)] == [stray["metadata"]])
    let_controllers_catch_up(kube, namespace)
    assert kube.get(VOLCANO_JOB, "a", namespace)["status"]["state"]["phase"] == "Running"
    kube.delete(VOLCANO_COMMAND, stray["metadata"]["name"], namespace)


def test_closing_reaches_children_evicts_nothing_and_admits_nothing(kube, namespace, make_queue):
    parent = make_queue("-parent")
    queue = make_queue(parent=parent)
    apply(kube, volcano_job(namespace, "early", pod_template(), queue=queue))
    reaches(kube, namespace, "early", "Running")
    command(kube, kube.get(QUEUE, parent), "CloseQueue")
    wait_until(lambda: [queue_status(kube, name)["state"] for name in (parent, queue)] == ["Closed", "Closing"])
    command(kube, kube.get(QUEUE, queue), "OpenQueue")
    apply(kube, volcano_job(namespace, "late", pod_template(), queue=queue))
    let_controllers_catch_up(kube, namespace)
    assert [pod["metadata"]["name"] for pod in volcano_pods(kube, namespace)] == ["early-worker-0"]
    command(kube, kube.get(QUEUE, parent), "OpenQueue")
    reaches(kube, namespace, "late", "Running")


def test_other_pods_share_a_generated_group_that_goes_when_they_are_scaled_away(kube, namespace, make_queue):
    queue = make_queue(capability={GPU: "2"})
    template = pod_template(schedulerName="volcano", annotations={"scheduling.volcano.sh/queue-name": queue})
    apply(kube, manifests.deployment(namespace, "a", template, replicas=3))
    phases = ["Pending", "Running", "Running"]
    wait_until(lambda: sorted(pod["status"]["phase"] for pod in kube.list(POD, namespace)) == phases)
    [group] = kube.list(POD_GROUP, namespace)
    [owner] = group["metadata"]["ownerReferences"]
    assert (owner["kind"], group["metadata"]["name"]) == ("ReplicaSet", f"podgroup-{owner['uid']}")
    assert group["spec"]["queue"] == queue
    kube.patch(DEPLOYMENT, "a", namespace, {"spec": {"replicas": 0}})
    wait_until(lambda: not kube.list(POD_GROUP, namespace))


def test_nothing_is_scheduled_while_the_scheduler_is_scaled_to_zero(kube, namespace):
    kube.patch(DEPLOYMENT, volcano.SCHEDULER, volcano.NAMESPACE, {"spec": {"replicas": 0}})
    try:
        apply(kube, volcano_job(namespace, "a", pod_template()))
        let_controllers_catch_up(kube, namespace)
        assert [group["status"]["phase"] for group in kube.list(POD_GROUP, namespace)] == ["Pending"]
    finally:
        kube.patch(DEPLOYMENT, volcano.SCHEDULER, volcano.NAMESPACE, {"spec": {"replicas": 1}})
    reaches(kube, namespace, "a", "Running")
    wait_until(lambda: kube.get(DEPLOYMENT, volcano.SCHEDULER, volcano.NAMESPACE)["status"].get("readyReplicas"))
