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

    def pods(name):
        return kube.list(POD, "research", labelSelector=f"volcano.sh/job-name={name}")

    def placed(name):
        return sum(bool(pod["spec"].get("nodeName")) for pod in pods(name))

    def group(name):
        return next((one for one in kube.list(POD_GROUP, "research") if one["metadata"]["name"].startswith(name)), None)

    def starts(name, queue, count):
        submit(name, queue, count)
        wait_until(lambda: group(name))
        real_volcano.run_cycles(5)
        if group(name)["status"]["phase"] != "Pending":
            wait_until(lambda: len(pods(name)) == count)
            real_volcano.run_cycles(5)
        return bool(placed(name))

    submit("first", "capped", 1, 3)
    wait_until(lambda: placed("first"))
    for queue, expected in (("capped", (4, "queue_cap")), ("default", (9, "all_free"))):
        pipeline.run_pass()
        (gang,) = api_as(people.member).get(f"/api/v1/availability/?queue={queue}").json()["queues"][0]["largest_gangs"]
        assert (gang["gpus"], gang["limited_by"]) == expected
        over, fits, size = f"over-{queue}", f"fits-{queue}", gang["gpus"]
        assert not starts(over, queue, size + 1)
        # Once admitted, it would reserve its GPUs.
        kube.delete(VOLCANO_JOB, over, "research")
        wait_until(lambda over=over: not group(over) and not pods(over))
        submit(fits, queue, size)
        wait_until(lambda fits=fits, size=size: placed(fits) == size)
