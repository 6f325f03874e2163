"""The portal against Volcano's own scheduler, controller manager and webhook. These need Volcano's programs."""

import pytest

from actions import services
from clusters.kube.client import ApiError, KubeClient
from clusters.kube.resources import NAMESPACE, POD_GROUP, QUEUE, VOLCANO_JOB
from core.accounts.actor import Actor
from portal.sandbox import manifests
from tests.policies.scheduling.support import PLAIN, Policies
from tests.support import wait_until
from tests.support.work import Pipeline, Work


@pytest.fixture(scope="module")
def kube(real_volcano):
    manifests.add_node(real_volcano.kube, manifests.gpu_node("gpu-0"))
    real_volcano.kube.create(NAMESPACE, {"metadata": {"name": "research"}})
    return real_volcano.kube


def test_a_job_is_aborted_and_resumed(kube, real_volcano_cluster, sandbox_metrics):
    work, pipeline = Work(kube, sandbox_metrics, "research"), Pipeline(real_volcano_cluster)
    work.start(build=manifests.volcano_job, replicas=2)
    pipeline.strategy(scope="training_job")

    def phase():
        return work.get(resource=VOLCANO_JOB)["status"]["state"]["phase"]

    action = pipeline.stop()
    assert action.state == "done"
    wait_until(lambda: phase() == "Aborted" and not work.running() and not kube.list(POD_GROUP, "research"))
    services.revert(Actor.system("ops"), action)
    pipeline.execute()
    wait_until(lambda: phase() == "Running" and len(work.running()) == 2)
    assert (pipeline.action().state, work.get(resource=VOLCANO_JOB)["status"]["retryCount"]) == ("reverted", 1)


def test_a_queue_is_closed_and_reopened(kube, real_volcano_cluster, people, api_as):
    api = api_as(people.admin)
    url = f"/api/v1/queues/{api.post('/api/v1/queues/', {'name': 'team'}).json()['uuid']}/"

    def becomes(state):
        wait_until(lambda: kube.get(QUEUE, "team").get("status", {}).get("state") == state, what=state)

    def takes_a_job():
        job = manifests.volcano_job("research", "probe", manifests.pod_template(), queue="team")
        try:
            return kube.create(VOLCANO_JOB, job, dry_run=True)
        except ApiError as error:
            assert "state `Open`" in str(error)

    becomes("Open")
    assert api.post(f"{url}close/").status_code in (200, 202)
    becomes("Closed")
    wait_until(lambda: not takes_a_job())
    assert api.post(f"{url}open/").status_code in (200, 202)
    becomes("Open")
    wait_until(takes_a_job)
    assert api.patch(url, {"weight": 3}).status_code == 200
    assert api.delete(url).status_code == 204


def test_an_enabled_policy_is_seen_to_be_loaded(real_volcano, real_volcano_cluster, people, api_as, monkeypatch):
    request = KubeClient.request

    def with_log(self, method, path, **options):
        # There is no kubelet to serve it.
        return real_volcano.log().encode() if path.endswith("/log") else request(self, method, path, **options)

    monkeypatch.setattr(KubeClient, "request", with_log)
    policies = Policies(api_as(people.admin))
    policy = policies.enabled(config=PLAIN)
    wait_until(lambda: policies.get(policy, "status")["load"] == "loaded")
    assert "actions=[enqueue allocate]," in real_volcano.log().replace("actions: ", "actions=")
