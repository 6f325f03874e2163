"""A stand-in for the kubelet of every node: bound pods run, and deleted pods go."""

import json
from datetime import datetime
from pathlib import Path

from clusters.kube import resources
from clusters.kube.resources import POD, Manifest
from portal.certificates import write_private
from portal.sandbox.controllers.pods import is_active, is_bound, is_finished, phase
from portal.sandbox.controllers.view import View, annotations, controller_of, is_deleted, uid
from portal.sandbox.manifests import STARTED_AT, timestamp

CONDITIONS = ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled")
JOB_FINALIZER = "batch.kubernetes.io/job-tracking"
MIDDLE_OWNERS = {"ReplicaSet": resources.REPLICA_SET, "StatefulSet": resources.STATEFUL_SET, "Job": resources.JOB}


class Kubelet:
    def __init__(self, memory_file: Path) -> None:
        self.memory_file = memory_file
        # For each workload and date: the pods that were backdated to it, and their direct owner.
        self.backdated: dict[str, Manifest] = json.loads(memory_file.read_text()) if memory_file.exists() else {}

    def __call__(self, view: View) -> None:
        view.each(filter(is_bound, view.all(POD)), self._reconcile)

    def _reconcile(self, view: View, pod: Manifest) -> None:
        if not is_deleted(pod):
            if phase(pod) == "Pending":
                view.set_status(POD, pod, running_status(pod, self._start_time(view, pod)))
        elif JOB_FINALIZER in pod["metadata"].get("finalizers", []) and not is_finished(pod):
            # The Job controller may hold on to a pod until it has ended.
            view.set_status(POD, pod, {"phase": "Failed"})
        elif pod["metadata"].get("deletionGracePeriodSeconds"):
            view.delete(POD, pod, gracePeriodSeconds=0)

    def _start_time(self, view: View, pod: Manifest) -> str:
        """Return the annotated start time, until one of the backdated pods has gone. Later pods are replacements."""
        try:
            wanted = timestamp(datetime.fromisoformat(annotations(pod)[STARTED_AT]))
        except KeyError:
            return timestamp()
        except ValueError as error:
            view.report(f"the annotation {STARTED_AT}", error)
            return timestamp()
        owner = controller_of(pod).get("uid")
        first = self.backdated.setdefault(f"{_workload_uid(view, pod)} {wanted}", {"owner": owner, "pods": []})
        active = {uid(other) for other in view.all(POD) if is_active(other)}
        # Another owner is a rollout or a CronJob's next run, which may start while the first pods still run.
        if first["owner"] != owner or not active.issuperset(first["pods"]):
            return timestamp()
        first["pods"].append(uid(pod))
        write_private(self.memory_file, json.dumps(self.backdated).encode())
        return wanted


def _workload_uid(view: View, pod: Manifest) -> str:
    owner = controller_of(pod)
    if owner.get("kind") in MIDDLE_OWNERS:
        for middle in view.all(MIDDLE_OWNERS[owner["kind"]]):
            if uid(middle) == owner["uid"]:
                return controller_of(middle).get("uid") or uid(middle)
    return owner.get("uid") or uid(pod)


def running_status(pod: Manifest, since: str) -> Manifest:
    running = {"ready": True, "started": True, "restartCount": 0, "state": {"running": {"startedAt": since}}}
    return {
        "phase": "Running",
        "startTime": since,
        "conditions": [{"type": kind, "status": "True", "lastTransitionTime": since} for kind in CONDITIONS],
        "containerStatuses": [
            {"name": container["name"], "image": container.get("image", ""), "imageID": "", **running}
            for container in pod["spec"]["containers"]
        ],
    }
