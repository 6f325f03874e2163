"""Plays scenes on a real scheduler. It does the work of the kubelets and of the job controller, between cycles.

The scheduler is paused meanwhile, by a configuration that has no useful action, so that it never sees half a step.
"""

from collections import Counter
from itertools import count

import yaml

from clusters.kube.resources import NAMESPACE, NODE, POD, POD_GROUP, PRIORITY_CLASS, QUEUE
from clusters.scheduler.cycles import MOST_REPEATS, MOST_ROUNDS
from portal.sandbox.manifests import GPU
from tests.support.volcano.scene import CLASSES, tiers_of

# gang stays, because the PodGroups' phases depend on it.
PAUSED = yaml.safe_dump({"actions": "shuffle", "tiers": tiers_of(["gang"])})
KEPT_QUEUES = ("root", "default")


class Player:
    def __init__(self, volcano):
        self.volcano, self.kube = volcano, volcano.kube
        self._runs, self.namespaces, self.scene = count(), {}, None
        for name, value in CLASSES.items():
            self.kube.create(PRIORITY_CLASS, {"metadata": {"name": name}, "value": value})

    def load(self, scene):
        """Namespaces and nodes get new names each time, so that nothing of the last scene is left in the cache."""
        self.clear()
        self.scene, self.suffix = scene, f"-{next(self._runs):05}"
        self.groups = {_job_of(group): group for group in scene.objects[POD_GROUP]}
        for name in {group["metadata"]["namespace"] for group in self.groups.values()}:
            self.namespaces[name] = name + self.suffix
            self.kube.create(NAMESPACE, {"metadata": {"name": name + self.suffix}})
        for node in scene.objects[NODE]:
            metadata = {"name": node["metadata"]["name"] + self.suffix, "labels": node["metadata"]["labels"]}
            self.kube.create(NODE, node | {"metadata": metadata})
        for queue in scene.objects[QUEUE]:
            name = queue["metadata"]["name"]
            if name not in KEPT_QUEUES:
                self.kube.create(QUEUE, {"metadata": {"name": name, "labels": {"scene": "yes"}}, "spec": queue["spec"]})
            self.kube.patch(QUEUE, name, "", {"status": queue["status"]}, subresource="status")
        for pod in scene.objects[POD]:
            self._create(pod)
        self._start_pods(self._pods())
        for group in self.groups.values():
            self.kube.create(POD_GROUP, group | {"metadata": self._metadata(group)})

    def clear(self):
        self._ensure_scheduler()
        for namespace in self.namespaces.values():
            self._delete_all(f"/apis/{POD_GROUP.api_version}/namespaces/{namespace}/podgroups")
            self._delete_all(f"/api/v1/namespaces/{namespace}/pods", gracePeriodSeconds=0)
        self._delete_all("/api/v1/nodes")
        self._delete_all(f"/apis/{QUEUE.api_version}/queues", labelSelector="scene")
        self.namespaces = {}

    def stop(self, jobs):
        """As aborting a Volcano Job does."""
        for pod in self._pods():
            if _job_of(pod) in jobs:
                self._delete(POD, pod, gracePeriodSeconds=0)
        for job in jobs:
            group = self.groups.pop(job)
            self._delete(POD_GROUP, {"metadata": self._metadata(group)})

    def settle(self):
        """Runs the rounds that the model runs. Returns the jobs that started, and those that lost a pod."""
        pods, started, evicted, seen, repeats = self._pods(), set(), set(), set(), 0
        first = Counter(_job_of(pod) for pod in pods if _is_placed(pod))
        evicts = "preempt" in self.scene.actions or "reclaim" in self.scene.actions
        for _ in range(MOST_ROUNDS):
            before = {pod["metadata"]["name"] for pod in pods if _is_placed(pod)}
            pods, phases = self._round(pods)
            leaving = [pod for pod in pods if "deletionTimestamp" in pod["metadata"]]
            bound = [pod for pod in pods if pod["spec"].get("nodeName") and pod["metadata"]["name"] not in before]
            placed = Counter(_job_of(pod) for pod in pods if _is_placed(pod) or pod in bound)
            started |= {
                job for job, n in placed.items() if n > first[job] and n >= self.groups[job]["spec"]["minMember"]
            }
            evicted |= set(map(_job_of, leaving))
            news = {("bound", pod["metadata"]["name"]) for pod in bound}
            news |= {("evicted", pod["metadata"]["name"]) for pod in leaving}
            repeats, seen = repeats + 1 if news <= seen else 0, seen | news
            for pod in leaving:
                self._delete(POD, pod, gracePeriodSeconds=0)
            self._start_pods([pod for pod in pods if pod not in leaving])
            # An evicted pod comes back at once. The others are created when their job is admitted.
            had, gone = ({pod["metadata"]["name"] for pod in some} for some in (pods, leaving))
            missing = [
                pod
                for job in self.groups
                for pod in self.scene.pods[job]
                if (name := pod["metadata"]["name"]) in gone or (name not in had and phases[job] != "Pending")
            ]
            for pod in missing:
                self._create(pod)
            if not (missing or (evicts and bound)) or (repeats >= MOST_REPEATS and leaving):
                break
            pods = self._pods()
        return sorted(started), sorted(evicted)

    def gpus_by_queue(self):
        held = Counter()
        for pod in filter(_is_placed, self._pods()):
            gpus = pod["spec"]["containers"][0]["resources"]["limits"][GPU]
            held[self.groups[_job_of(pod)]["spec"]["queue"]] += int(gpus)
        return dict(sorted(held.items()))

    def _ensure_scheduler(self):
        if self.volcano.scheduler is None or self.volcano.scheduler.process.poll() is not None:
            self.volcano.start_scheduler(PAUSED)
            self.volcano.run_cycles()

    def _phases(self):
        return {_job_of(group): group["status"].get("phase", "Pending") for group in self.kube.list(POD_GROUP)}

    def _round(self, pods):
        """Lets the scheduler run until it changes nothing more."""
        volcano, running = self.volcano, Counter(_job_of(pod) for pod in pods if _is_placed(pod))

        def has_seen_the_pods():
            groups = self.kube.list(POD_GROUP)
            return all(group["status"].get("running", 0) == running[_job_of(group)] for group in groups)

        volcano.run_cycles()
        volcano.scheduler.wait_until(has_seen_the_pods)
        # Before v1.13, preempt may serve only the queue that it happens to take first.
        quiet_cycles = 12 if "preempt" in self.scene.actions and not volcano.since(13) else 3
        volcano.configure(self.scene.config_text())
        last = None
        while True:
            volcano.run_cycles(quiet_cycles if last else 2)
            pods, phases = self._pods(), self._phases()
            now = phases, [(pod["spec"].get("nodeName"), "deletionTimestamp" in pod["metadata"]) for pod in pods]
            if now == last:
                volcano.configure(PAUSED)
                volcano.run_cycles(0)
                return self._pods(), phases
            last = now

    def _pods(self):
        return self.kube.list(POD)

    def _metadata(self, manifest):
        metadata = manifest["metadata"]
        kept = {key: metadata[key] for key in ("name", "annotations", "finalizers") if key in metadata}
        return kept | {"namespace": self.namespaces[metadata["namespace"]]}

    def _create(self, pod):
        node = {"nodeName": pod["spec"]["nodeName"] + self.suffix} if pod["spec"].get("nodeName") else {}
        self.kube.create(POD, {"metadata": self._metadata(pod), "spec": pod["spec"] | node})

    def _start_pods(self, pods):
        for pod in pods:
            if _is_placed(pod) and pod["status"]["phase"] != "Running":
                name, namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
                self.kube.patch(POD, name, namespace, {"status": {"phase": "Running"}}, subresource="status")

    def _delete(self, resource, item, **options):
        self.kube.delete(resource, item["metadata"]["name"], item["metadata"]["namespace"], **options)

    def _delete_all(self, path, **query):
        self.kube.request("DELETE", path, query=query)


def _is_placed(pod):
    return bool(pod["spec"].get("nodeName")) and "deletionTimestamp" not in pod["metadata"]


def _job_of(pod_or_group):
    metadata = pod_or_group["metadata"]
    return metadata.get("annotations", {}).get("scheduling.k8s.io/group-name", metadata["name"]).removesuffix("-group")
