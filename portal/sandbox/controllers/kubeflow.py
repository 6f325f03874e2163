"""A stand-in for Kubeflow's Notebook controller and its training operator."""

from clusters.kube.resources import NOTEBOOK, POD, POD_GROUP, PYTORCH_JOB, STATEFUL_SET, Manifest
from portal.sandbox.controllers.pods import count_phases, create_pod, is_finished
from portal.sandbox.controllers.view import View, annotations, for_each, labels, name, status, with_condition
from portal.sandbox.controllers.volcano.groups import GROUP_NAME, SCHEDULER_NAME, create_group
from portal.sandbox.manifests import timestamp

STOPPED = "kubeflow-resource-stopped"
COPIED_GENERATION = "sandbox.gpuportal/notebook-generation"
ROLE = "training.kubeflow.org/replica-type"


@for_each(NOTEBOOK)
def notebooks(view: View, notebook: Manifest) -> None:
    replicas = 0 if STOPPED in annotations(notebook) else 1
    pod_spec = notebook["spec"]["template"]["spec"]
    copied = {COPIED_GENERATION: str(notebook["metadata"]["generation"])}
    if not (owned := view.owned(STATEFUL_SET, notebook)):
        selector = {"statefulset": name(notebook)}
        inherited = {
            key: value for key, value in annotations(notebook).items() if "kubectl" not in key and "notebook" not in key
        }
        metadata = {"labels": labels(notebook) | selector | {"notebook-name": name(notebook)}, "annotations": inherited}
        spec = {"replicas": replicas, "serviceName": name(notebook), "selector": {"matchLabels": selector}}
        spec["template"] = {"metadata": metadata, "spec": pod_spec}
        view.create(STATEFUL_SET, notebook, {"name": name(notebook), "annotations": copied}, spec=spec)
        return
    stateful_set = owned[0]
    if stateful_set["spec"]["replicas"] != replicas or not copied.items() <= annotations(stateful_set).items():
        spec = {"replicas": replicas, "template": {"spec": pod_spec}}
        view.patch(STATEFUL_SET, stateful_set, {"metadata": {"annotations": copied}, "spec": spec})
    pod_status = next(map(status, view.owned(POD, stateful_set)), {})
    observed = {
        "readyReplicas": status(stateful_set).get("readyReplicas", 0),
        "conditions": [{"type": item["type"], "status": item["status"]} for item in pod_status.get("conditions", [])],
        "containerState": next((container["state"] for container in pod_status.get("containerStatuses", [])), {}),
    }
    view.set_status(NOTEBOOK, notebook, observed)


@for_each(PYTORCH_JOB)
def pytorch_jobs(view: View, job: Manifest) -> None:
    pods = view.owned(POD, job)
    conditions = status(job).get("conditions", [])
    holding = {condition["type"] for condition in conditions if condition["status"] == "True"}
    roles = job["spec"]["pytorchReplicaSpecs"]
    counts = {role: count_phases(pod for pod in pods if labels(pod).get(ROLE) == role.lower()) for role in roles}
    leader = "Master" if "Master" in roles else "Worker"
    changes: Manifest = {"conditions": conditions}

    def note(kind: str, holds: bool, reason: str) -> None:
        message = f"PyTorchJob {name(job)} is {reason.lower()}."
        known = changes["conditions"]
        changes["conditions"] = with_condition(known, kind, holds, reason=f"PyTorchJob{reason}", message=message)

    def halt(reason: str) -> None:
        if "Running" in holding:
            note("Running", False, reason)
        note(reason, True, reason)
        view.delete_all(POD_GROUP, view.owned(POD_GROUP, job))

    if holding & {"Succeeded", "Failed"}:
        view.delete_all(POD, (pod for pod in pods if not is_finished(pod)))
        return
    note("Created", True, "Created")
    failed = any(count["Failed"] for count in counts.values())
    if job["spec"].get("runPolicy", {}).get("suspend"):
        view.delete_all(POD, pods)
        halt("Suspended")
        changes["startTime"] = None
    elif failed or counts[leader]["Succeeded"] >= roles[leader].get("replicas", 1):
        halt("Failed" if failed else "Succeeded")
        changes["completionTime"] = timestamp()
    else:
        _create_pytorch_pods(view, job, {name(pod) for pod in pods})
        changes["startTime"] = status(job).get("startTime") or timestamp()
        if "Suspended" in holding:
            note("Suspended", False, "Resumed")
        if counts[leader]["Running"]:
            note("Running", True, "Running")
    changes["replicaStatuses"] = {
        role: {"active": count["Running"], "succeeded": count["Succeeded"], "failed": count["Failed"]}
        for role, count in counts.items()
    }
    view.set_status(PYTORCH_JOB, job, changes)


def _create_pytorch_pods(view: View, job: Manifest, existing: set[str]) -> None:
    roles = job["spec"]["pytorchReplicaSpecs"]
    slots = [(role.lower(), index, spec) for role, spec in roles.items() for index in range(spec.get("replicas", 1))]
    templates = [spec["template"] for _, _, spec in slots]
    is_gang = any(template["spec"].get("schedulerName") == SCHEDULER_NAME for template in templates)
    if is_gang and not view.owned(POD_GROUP, job):
        policy = job["spec"].get("runPolicy", {}).get("schedulingPolicy", {})
        create_group(view, job, {"name": name(job)}, templates[: policy.get("minAvailable")], policy.get("queue"))
    for role, index, spec in slots:
        if (pod_name := f"{name(job)}-{role}-{index}") not in existing:
            marks = {"job-name": name(job), "operator-name": "pytorchjob-controller", "replica-index": str(index)}
            metadata = {
                "name": pod_name,
                "labels": {ROLE: role} | {f"training.kubeflow.org/{key}": value for key, value in marks.items()},
                "annotations": {GROUP_NAME: name(job)} if is_gang else {},
            }
            restart_policy = spec.get("restartPolicy", "OnFailure").replace("ExitCode", "Never")
            create_pod(view, job, spec["template"], metadata, restartPolicy=restart_policy)
