"""Keeps the PriorityClasses that admission steps may name in a cluster."""

from collections.abc import Iterable

from actions.admission.steps import PriorityClass
from actions.admission.subject import Classes
from clusters.connections.models import Cluster
from clusters.kube.client import ApiError, KubeClient
from clusters.kube.manifests import field_at
from clusters.kube.resources import PRIORITY_CLASS, Manifest
from core.accounts.actor import Actor
from core.audit import services as audit
from core.db.versioning import saving

OURS = "gpuportal/managed"


def ensure(kube: KubeClient, cluster: Cluster, wanted: Iterable[PriorityClass]) -> list[str]:
    """Returns what stands in the way. None is ever removed, since running workloads' new pods still name it."""
    by_name = {item.name: item for item in wanted}
    live = {item["metadata"]["name"]: item for item in kube.list(PRIORITY_CLASS)} if by_name else {}
    problems, classes = [], Classes.of(list(live.values()))
    for name, item in by_name.items():
        found, settings = live.get(name), _settings(item, classes)
        before = {key: found.get(key) for key in settings} if found else None
        if before == settings or not (found or item.is_needed):
            continue
        if found and not field_at(found, ("metadata", "labels", OURS)):
            problems.append(f"The PriorityClass {name} was not made by the portal, and differs from what it needs.")
            continue
        if found:
            # Its value cannot be edited. Pods that exist keep the one that they were given.
            kube.delete(PRIORITY_CLASS, name, uid=found["metadata"]["uid"])
        metadata = {"name": name, "labels": {OURS: "true"}}
        try:
            kube.create(PRIORITY_CLASS, {"metadata": metadata, "description": item.description, **settings})
        except ApiError as error:
            if error.status != 409:
                raise
            continue
        with saving():
            subject = audit.Subject("cluster", cluster.uuid, cluster.name, cluster=cluster.name)
            summary = f"Created the PriorityClass {name} in {cluster}."
            audit.record(Actor.system(), "priority-class-created", subject, summary, before=before, after=settings)
    return problems


def _settings(item: PriorityClass, classes: Classes) -> Manifest:
    return {
        "value": item.value_among(classes),
        "preemptionPolicy": "PreemptLowerPriority" if item.preempts else "Never",
    }
