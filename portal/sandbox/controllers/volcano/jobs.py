"""Volcano Jobs: their PodGroup, their pods and their phases."""

from collections import Counter

from clusters.kube.resources import POD, POD_GROUP, VOLCANO_JOB, Manifest
from portal.sandbox.controllers.pods import count_phases, create_pod, is_finished
from portal.sandbox.controllers.view import View, annotations, for_each, labels, name, namespace, status, uid
from portal.sandbox.controllers.volcano.groups import GROUP_NAME, SCHEDULER_NAME, create_group, queue_of
from portal.sandbox.manifests import timestamp

LIVE = ("Pending", "Running")
# A command's action: the phases in which it is heard, and the phase it leads to.
ACTIONS = {
    "AbortJob": (LIVE, "Aborting"),
    "ResumeJob": (("Aborting", "Aborted"), "Restarting"),
    "RestartJob": (LIVE, "Restarting"),
    "TerminateJob": (LIVE, "Terminating"),
    "CompleteJob": (LIVE, "Completing"),
}
ONCE_PODS_ARE_GONE = {
    "Aborting": "Aborted",
    "Restarting": "Pending",
    "Terminating": "Terminated",
    "Completing": "Completed",
}


def obey(view: View, job: Manifest, action: str) -> None:
    heard_in, phase = ACTIONS.get(action, ((), ""))
    if _phase(job) in heard_in:
        retries = {"retryCount": status(job).get("retryCount", 0) + 1} if phase == "Restarting" else {}
        view.set_status(VOLCANO_JOB, job, _entering(job, phase) | retries)


def _phase(job: Manifest) -> str:
    return status(job).get("state", {}).get("phase") or "Pending"


def _entering(job: Manifest, phase: str) -> Manifest:
    if status(job).get("state", {}).get("phase") == phase:
        return {}
    since = {"lastTransitionTime": timestamp()}
    history = [*status(job).get("conditions", []), {"status": phase, **since}]
    return {"state": {"phase": phase, **since}, "conditions": history}


@for_each(VOLCANO_JOB)
def jobs(view: View, job: Manifest) -> None:
    pods, phase = view.owned(POD, job), _phase(job)
    counts = count_phases(pods)
    slots = [
        (task.get("name") or f"default{position}", index, task["template"])
        for position, task in enumerate(job["spec"].get("tasks", []))
        for index in range(task.get("replicas", 0))
    ]
    min_available = job["spec"].get("minAvailable") or len(slots)
    if phase in LIVE:
        _provide(view, job, slots, min_available)
        phase = _live_phase(counts, len(slots), min_available)
    else:
        doomed = [pod for pod in pods if phase == "Restarting" or not is_finished(pod)]
        view.delete_all(POD, doomed)
        view.delete_all(POD_GROUP, view.owned(POD_GROUP, job))
        if phase == "Restarting" and status(job).get("retryCount", 0) >= job["spec"].get("maxRetry", 3):
            phase = "Failed"
        elif not doomed:
            phase = ONCE_PODS_ARE_GONE.get(phase, phase)
    tally = {key.lower(): counts[key] or None for key in ("Pending", "Running", "Succeeded", "Failed", "Terminating")}
    view.set_status(VOLCANO_JOB, job, {**tally, "minAvailable": min_available, **_entering(job, phase)})


def _live_phase(counts: Counter[str], replicas: int, min_available: int) -> str:
    finished = counts["Succeeded"] + counts["Failed"]
    if replicas and finished >= replicas:
        return "Completed" if counts["Succeeded"] >= min_available else "Failed"
    return "Running" if counts["Running"] + finished >= min_available else "Pending"


def _provide(view: View, job: Manifest, slots: list[tuple[str, int, Manifest]], min_available: int) -> None:
    group_name = f"{name(job)}-{uid(job)}"
    priority_class = job["spec"].get("priorityClassName", "")
    if not (groups := view.owned(POD_GROUP, job)):
        metadata = {"name": group_name, "labels": labels(job), "annotations": annotations(job)}
        gang = [template for _, _, template in slots[:min_available]]
        create_group(view, job, metadata, gang, queue_of(job), priority_class)
        return
    group = groups[0]
    for condition in status(group).get("conditions", [])[-1:]:
        if condition["type"] == "Unschedulable":
            message = f"PodGroup {namespace(job)}:{name(job)} unschedule,reason: {condition['message']}"
            view.event(job, "Warning", "PodGroupPending", message, source="vc-controller-manager")
    if status(group).get("phase", "Pending") == "Pending":
        return
    existing = {name(pod) for pod in view.owned(POD, job)}
    for task, index, template in slots:
        if (pod_name := f"{name(job)}-{task}-{index}") not in existing:
            marks = {"job-name": name(job), "queue-name": queue_of(job), "task-spec": task, "task-index": str(index)}
            marks = {f"volcano.sh/{key}": value for key, value in marks.items()}
            metadata = {
                "name": pod_name,
                "labels": marks | {"volcano.sh/job-namespace": namespace(job)},
                "annotations": marks | {GROUP_NAME: group_name},
            }
            inherited = {"schedulerName": job["spec"].get("schedulerName") or SCHEDULER_NAME}
            if priority_class:
                inherited["priorityClassName"] = priority_class
            create_pod(view, job, template, metadata, **(inherited | template["spec"]))
