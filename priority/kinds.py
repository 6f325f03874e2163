"""Where each kind of workload keeps its priority, and what an edit there does to its pods. Pure."""

from dataclasses import dataclass

from clusters.adapters import ADAPTERS
from clusters.kube.manifests import field_at
from clusters.kube.resources import (
    CRON_JOB,
    DEPLOYMENT,
    JOB,
    NOTEBOOK,
    POD,
    PYTORCH_JOB,
    REPLICA_SET,
    STATEFUL_SET,
    VOLCANO_JOB,
    Manifest,
    Resource,
)

Path = tuple[str, ...]
Fields = dict[Path, object]

FIXED = {
    POD: "Kubernetes fixes a pod's priority when the pod is created. Create it again with another PriorityClass.",
    JOB: "Kubernetes does not let a Job's priority be changed, even while it is suspended. "
    "Submit it again with another PriorityClass.",
}
# The kinds for which the portal knows how the controller reacts to a new priority.
KNOWN = (*FIXED, DEPLOYMENT, REPLICA_SET, STATEFUL_SET, CRON_JOB, VOLCANO_JOB, NOTEBOOK, PYTORCH_JOB)
# The API server derives these from the class, and refuses a pod in which they differ from it.
DERIVED = ("priority", "preemptionPolicy")


@dataclass(frozen=True)
class Effect:
    restarts: int
    text: str
    # Whether its gang is ranked by the new priority immediately.
    reranks: bool = False


def fields_for(resource: Resource, manifest: Manifest, class_name: str) -> Fields:
    """Every field that affects its priority, with the value needed for that class. None removes a field."""
    adapter = ADAPTERS[resource]
    fields: Fields = {adapter.group_priority_path: class_name} if adapter.group_priority_path else {}
    # Volcano's own webhook refuses any edit of a task's template.
    for pod_set in () if resource == VOLCANO_JOB else adapter.pod_sets(manifest):
        spec = (*map(str, pod_set.path), "spec")
        fields |= {(*spec, "priorityClassName"): class_name} | {(*spec, key): None for key in DERIVED}
    return fields


def class_names(fields: Fields) -> set[str]:
    return {str(value) for path, value in fields.items() if value and path[-1] not in DERIVED}


def effect_of(resource: Resource, manifest: Manifest) -> Effect:
    adapter = ADAPTERS[resource]
    if resource in (VOLCANO_JOB, PYTORCH_JOB):
        gang = "Volcano ranks the job" if resource == VOLCANO_JOB else "If Volcano schedules it, it ranks the job"
        text = f"No pod restarts. {gang} by its new priority, and pods that exist keep their own."
        return Effect(0, text, reranks=not adapter.is_stopped(manifest))
    if resource == CRON_JOB:
        return Effect(0, "No pod restarts. The new priority applies from its next run.")
    if adapter.is_stopped(manifest):
        return Effect(0, "No pod restarts, since it is stopped. The new priority applies when it starts again.")
    if resource == DEPLOYMENT and field_at(manifest, ("spec", "paused")):
        return Effect(0, "Its rollout is paused. Its pods restart with the new priority when that is resumed.")
    if restarts := _replaced(resource, manifest):
        pods = "1 pod" if restarts == 1 else f"{restarts:,} pods"
        return Effect(restarts, f"{pods} will restart, losing whatever is only in memory or on local disk.")
    return Effect(0, "No pod restarts. Pods that exist keep their priority, and new ones get the new one.")


def _replaced(resource: Resource, manifest: Manifest) -> int:
    """How many pods its controller replaces when the template changes."""
    count = sum(pod_set.count for pod_set in ADAPTERS[resource].pod_sets(manifest))
    if resource != STATEFUL_SET:
        return count if resource in (DEPLOYMENT, NOTEBOOK) else 0
    strategy = field_at(manifest, ("spec", "updateStrategy"))
    if field_at(strategy, ("type",)) == "OnDelete":
        return 0
    return max(count - (field_at(strategy, ("rollingUpdate", "partition")) or 0), 0)
