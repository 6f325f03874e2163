"""Jobs on the sandbox's API server, through a whole pass. Its four nodes have 16 GPUs each."""

import pytest

from clusters.kube.resources import DEPLOYMENT, EVENT, POD, POD_GROUP, QUEUE, RESOURCE_QUOTA
from portal.sandbox import manifests
from portal.sandbox.cluster import volcano
from portal.sandbox.manifests import GPU
from tests.support import wait_until


@pytest.fixture
def kube(sandbox_cluster):
    return sandbox_cluster.kube


@pytest.fixture
def submit(kube, make_namespace):
    namespace = make_namespace("research")

    def submit(name, pods=1, gpus=16, pod=None, **spec):
        template = manifests.pod_template(gpus=gpus, **pod or {})
        manifests.apply(kube, manifests.volcano_job(namespace, name, template, replicas=pods, **spec))

    return submit


@pytest.fixture
def why(pipeline, people, api_as):
    def why(name, user=people.member):
        job = pipeline.cluster.jobs.get(name=name)
        return api_as(user).get(f"/api/v1/jobs/{job.uuid}/diagnosis/").json()

    return why


@pytest.fixture
def capped_queue(kube):
    manifests.apply(kube, manifests.queue("capped", capability={GPU: "16"}))
    wait_until(lambda: kube.get(QUEUE, "capped").get("status", {}).get("state") == "Open")
    yield "capped"
    kube.delete(QUEUE, "capped")


def test_jobs_without_pods_get_their_causes(kube, submit, pipeline, why, capped_queue):
    submit("lost", queue="gone")
    submit("greedy", 2, queue=capped_queue)
    submit("vast", 9)

    def refused():
        events = kube.list(EVENT, "research", fieldSelector="involvedObject.kind=PodGroup,type=Normal")
        return any(event["involvedObject"]["name"].startswith("greedy") for event in events)

    wait_until(refused, what="Volcano's refusal")
    assert pipeline.run_pass().errors == []

    assert kube.list(POD, "research") == []
    assert (why("lost")["cause"], why("vast")["cause"]) == ("queue_missing", "never_fits")
    greedy = why("greedy")
    assert "16 GPUs over the cap of 16" in greedy["summary"]
    assert (greedy["resource"], greedy["numbers"]) == (GPU, {"limit": 16, "used": 0, "asked": 32, "over": 16})
    assert greedy["volcano_messages"][0].startswith("queue resource quota insufficient")


def test_a_gang_is_told_of_the_idle_work_in_its_way_and_then_runs(
    kube, work, submit, pipeline, why, people, make_namespace, client_as
):
    work.start("own-notes", namespace="research", gpus=9)
    work.start("their-demo", namespace=make_namespace("vision"), gpus=9)
    submit("train", 4)
    assert pipeline.run_pass().errors == []

    found = why("train")
    assert found["summary"] == "It needs 4 nodes with 16 free GPUs, there are 2."
    assert [workload["name"] for workload in found["idle_workloads"]] == ["own-notes"]
    assert (found["hidden_idle_workloads"], found["idle_is_enough"]) == (1, True)
    assert len(why("train", people.viewer)["idle_workloads"]) == 2
    job = pipeline.cluster.jobs.get()
    assert (job.workload.name, job.gpus, job.min_members) == ("train", 64, 4)
    member = client_as(people.member)
    page = member.get(f"/admin/ai/jobs/{job.uuid}").text
    assert found["summary"] in page and "own-notes" in page and "their-demo" not in page
    assert member.get(found["scheduling_policy_url"], follow=True).status_code == 200
    assert str(job.uuid) in member.get("/admin/ai/jobs?cluster=default&queue=default&status=pending").text
    assert str(job.uuid) not in member.get("/admin/ai/jobs?status=running").text

    kube.delete(DEPLOYMENT, "own-notes", "research")
    kube.delete(DEPLOYMENT, "their-demo", "vision")
    wait_until(lambda: pipeline.run_pass() and pipeline.cluster.jobs.get().status == "running", what="it to run")
    assert (why("train")["waiting"], why("train")["cause"]) == (False, None)


def test_another_workloads_pod_group_is_a_job_too(kube, namespace, pipeline, people, why):
    template = manifests.pod_template(schedulerName="volcano", nodeSelector={"model": "none"})
    manifests.apply(kube, manifests.deployment(namespace, "picky", template))
    wait_until(lambda: any(group["status"].get("conditions") for group in kube.list(POD_GROUP, namespace)))
    pipeline.run_pass()

    job = pipeline.cluster.jobs.get()
    assert (job.kind, job.title, job.gpus, job.resumes_left) == ("PodGroup", "picky", 1, None)
    found = why(job.name, people.admin)
    assert (found["cause"], found["numbers"]["selector"]) == ("no_matching_node", 4)
    assert "tasks in gang unschedulable" in found["volcano_messages"][0]


def test_a_pod_on_kubernetes_own_scheduler_has_a_cause_and_events(
    kube, make_namespace, pipeline, why, people, client_as
):
    claim = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "dtaa"}}]}
    template = manifests.pod_template(gpus=17, **claim)
    manifests.apply(kube, manifests.deployment(make_namespace("research"), "wide", template, replicas=2))
    wait_until(lambda: len(kube.list(POD, "research")) == 2)
    wait_until(lambda: kube.list(EVENT, "research", fieldSelector="reason=FailedScheduling"))
    assert pipeline.run_pass().errors == []

    job = pipeline.cluster.jobs.get()
    assert (job.kind, job.title, job.queue, job.pods_waiting, job.gpus_waiting) == ("Pod", "wide", "", 2, 34)
    found = why(job.name)
    assert [one["cause"] for one in (found, *found["other_causes"])] == ["volume_claim_missing", "never_fits"]
    assert [event["reason"] for event in found["events"]] == ["FailedScheduling"]
    member = client_as(people.member)
    assert "FailedScheduling" in member.get(f"/admin/ai/jobs/{job.uuid}").text
    assert "Volume claim missing" in member.get("/admin/ai/jobs").text


@pytest.mark.real
def test_a_quota_that_lets_in_half_of_a_gang_is_the_cause(kube, submit, pipeline, why):
    def used():
        return kube.get(RESOURCE_QUOTA, "gpus", "research")["status"].get("used", {}).get(f"requests.{GPU}")

    quota = {"metadata": {"namespace": "research", "name": "gpus"}, "spec": {"hard": {f"requests.{GPU}": "4"}}}
    kube.create(RESOURCE_QUOTA, quota)
    try:
        wait_until(lambda: used() == "0")
        submit("train", 3, gpus=2)
        wait_until(lambda: used() == "4" and len(kube.list(POD, "research")) == 2)
        pipeline.run_pass()
    finally:
        kube.delete(RESOURCE_QUOTA, "gpus", "research")

    assert "2 GPUs over the quota of 4" in why("train")["summary"]


def test_a_scheduler_with_no_ready_pod_is_the_cause(kube, submit, pipeline, why):
    def scale(replicas):
        kube.patch(DEPLOYMENT, volcano.SCHEDULER, volcano.NAMESPACE, {"spec": {"replicas": replicas}})

        def ready():
            return kube.get(DEPLOYMENT, volcano.SCHEDULER, volcano.NAMESPACE)["status"].get("readyReplicas") or 0

        wait_until(lambda: ready() == replicas)

    try:
        scale(0)
        submit("train")
        pipeline.run_pass()
    finally:
        scale(1)

    assert why("train")["cause"] == "scheduler_down"
