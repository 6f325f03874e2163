"""Deployments, ReplicaSets and StatefulSets. A changed template replaces all pods at once."""

import hashlib
import json

from clusters.kube.resources import DEPLOYMENT, POD, REPLICA_SET, STATEFUL_SET, Manifest
from portal.sandbox.controllers.pods import create_pod, is_active, is_finished, phase
from portal.sandbox.controllers.view import View, for_each, labels, name, status

TEMPLATE_HASH = "pod-template-hash"
REVISION = "controller-revision-hash"


@for_each(DEPLOYMENT)
def deployments(view: View, deployment: Manifest) -> None:
    spec, digest = deployment["spec"], _digest(deployment)
    owned = view.owned(REPLICA_SET, deployment)
    if not any(labels(replica_set).get(TEMPLATE_HASH) == digest for replica_set in owned):
        marks = labels(spec["template"]) | {TEMPLATE_HASH: digest}
        template = spec["template"] | {"metadata": spec["template"].get("metadata", {}) | {"labels": marks}}
        copy = {"replicas": spec["replicas"], "selector": {"matchLabels": marks}, "template": template}
        view.create(REPLICA_SET, deployment, {"name": f"{name(deployment)}-{digest}", "labels": marks}, spec=copy)
    for replica_set in owned:
        replicas = spec["replicas"] if labels(replica_set).get(TEMPLATE_HASH) == digest else 0
        if replica_set["spec"]["replicas"] != replicas:
            view.patch(REPLICA_SET, replica_set, {"spec": {"replicas": replicas}})
    total, ready = (sum(status(item).get(key, 0) for item in owned) for key in ("replicas", "readyReplicas"))
    view.set_status(DEPLOYMENT, deployment, _status(deployment, total, ready))


@for_each(REPLICA_SET)
def replica_sets(view: View, replica_set: Manifest) -> None:
    wanted = replica_set["spec"]["replicas"]
    pods = sorted(filter(is_active, view.owned(POD, replica_set)), key=lambda pod: phase(pod) != "Running")
    view.delete_all(POD, pods[wanted:])
    for _ in range(wanted - len(pods)):
        create_pod(view, replica_set, replica_set["spec"]["template"], {"generateName": f"{name(replica_set)}-"})
    view.set_status(REPLICA_SET, replica_set, _status(replica_set, len(pods), _ready(pods)))


@for_each(STATEFUL_SET)
def stateful_sets(view: View, stateful_set: Manifest) -> None:
    wanted = [f"{name(stateful_set)}-{index}" for index in range(stateful_set["spec"]["replicas"])]
    pods, digest = view.owned(POD, stateful_set), _digest(stateful_set)
    for pod in pods:
        if name(pod) not in wanted or is_finished(pod) or labels(pod).get(REVISION) != digest:
            view.delete_all(POD, [pod])
    for pod_name in sorted(set(wanted) - {name(pod) for pod in pods}):
        metadata = {"name": pod_name, "labels": {REVISION: digest, "statefulset.kubernetes.io/pod-name": pod_name}}
        create_pod(view, stateful_set, stateful_set["spec"]["template"], metadata)
    view.set_status(STATEFUL_SET, stateful_set, _status(stateful_set, len(pods), _ready(pods)))


def _digest(owner: Manifest) -> str:
    return hashlib.sha256(json.dumps(owner["spec"]["template"], sort_keys=True).encode()).hexdigest()[:10]


def _ready(pods: list[Manifest]) -> int:
    return sum(is_active(pod) and phase(pod) == "Running" for pod in pods)


def _status(owner: Manifest, total: int, ready: int) -> Manifest:
    counts = {"replicas": total, "readyReplicas": ready or None, "availableReplicas": ready or None}
    return {"observedGeneration": owner["metadata"]["generation"], **counts}
