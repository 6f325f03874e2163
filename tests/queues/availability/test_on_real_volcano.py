"""What `availability/` says is held to what Volcano's own scheduler then does. This needs Volcano's programs."""

from contextlib import suppress

from clusters.kube.client import ApiError
from clusters.kube.resources import NAMESPACE, POD, POD_GROUP, QUEUE, VOLCANO_JOB
from portal.sandbox import manifests
from portal.sandbox.manifests import GPU
from tests.support import wait_until
from tests.support.work import Pipeline


def test_the_largest_gang_starts_and_one_pod_more_does_not(real_volcano, real_volcano_cluster, people, api_as):
    kube, pipeline = real_volcano.kube, Pipeline(real_volcano_cluster)
    for name in ("gpu-0", "gpu-1"):
        manifests.add_node(kube, manifests.gpu_node(name))
    kube.create(NAMESPACE, {"metadata": {"name": "research"}})
    kube.create(QUEUE, manifests.queue("capped", capability={GPU: "7"}))
    wait_until(lambda: kube.get(QUEUE, "capped").get("status", {}).get("state") == "Open")

    def submit(name, queue, pods, gpus=1):
        job = manifests.volcano_job("research", name, manifests.pod_template(gpus=gpus), replicas=pods, queue=queue)
        wait_until(lambda: try_to_create(job))

    def try_to_create(job):
        # Volcano's webhook learns of a new queue a little later.
        with suppress(ApiError):
            return kube.create(VOLCANO_JOB, job)

    def placed(name):
        pods = kube.list(POD, "research", labelSelector=f"volcano.sh/job-name={name}")
        return sum(bool(pod["spec"].get("nodeName")) for pod in pods)

    def is_refused(name):
        groups = (one for one in kube.list(POD_GROUP, "research") if one["metadata"]["name"].startswith(name))
        return any(one["type"] == "Unschedulable" for group in groups for one in group["status"].get("conditions", ()))

    submit("first", "capped", 1, 3)
    wait_until(lambda: placed("first"))
    for queue, expected in (("capped", (4, "queue_cap")), ("default", (9, "all_free"))):
        pipeline.run_pass()
        (gang,) = api_as(people.member).get(f"/api/v1/availability/?queue={queue}").json()["queues"][0]["largest_gangs"]
        assert (gang["gpus"], gang["limited_by"]) == expected
        submit(f"over-{queue}", queue, gang["gpus"] + 1)
        wait_until(lambda queue=queue: is_refused(f"over-{queue}"))
        submit(f"fits-{queue}", queue, gang["gpus"])
        wait_until(lambda queue=queue, gang=gang: placed(f"fits-{queue}") == gang["gpus"])
        assert not placed(f"over-{queue}")
        kube.delete(VOLCANO_JOB, f"over-{queue}", "research")
