"""Creates and updates the PriorityClasses that admission steps assign."""

from collections.abc import Iterable
from contextlib import suppress
from uuid import uuid5

from actions.admission.steps import PriorityClass
from actions.admission.subject import Classes
from clusters.adapters.steps.base import Ref
from clusters.connections.models import Cluster
from clusters.kube.manifests import field_at
from clusters.kube.resources import PRIORITY_CLASS, Manifest
from clusters.writes.client import AuditedClient, WriteConflict
from clusters.writes.intents import LogEntry

OURS = "gpuportal/managed"


def ensure(client: AuditedClient, wanted: Iterable[PriorityClass]) -> list[str]:
    """Return the problems found. No class is removed, since new pods of running workloads still refer to it."""
    by_name = {item.name: item for item in wanted}
    live = {item["metadata"]["name"]: item for item in client.kube.list(PRIORITY_CLASS)} if by_name else {}
    problems, classes = [], Classes.of(list(live.values()))
    for name, item in by_name.items():
        found, settings = live.get(name), _settings(item, classes)
        before = {key: found.get(key) for key in settings} if found else None
        if before == settings or not (found or item.is_needed):
            continue
        if found and not field_at(found, ("metadata", "labels", OURS)):
            problems.append(f"The PriorityClass {name} was not made by the portal, and differs from what it needs.")
            continue
        # Another process is doing the same, and the next pass looks again.
        with suppress(WriteConflict):
            if found:
                # Its value cannot be edited. Pods that exist keep the one that they were given.
                client.delete(Ref.to(PRIORITY_CLASS, found), _log_entry(client.cluster, name, "deleted", before, None))
            manifest = {"metadata": {"name": name, "labels": {OURS: "true"}}, "description": item.description}
            client.create(
                PRIORITY_CLASS, manifest | settings, _log_entry(client.cluster, name, "created", before, settings)
            )
    return problems


def _log_entry(cluster: Cluster, name: str, verb: str, before: Manifest | None, after: Manifest | None) -> LogEntry:
    # Under the cluster's own UUID, this entry would block the revert of an edit to the cluster.
    uuid = uuid5(cluster.uuid, f"PriorityClass/{name}")
    summary = f"{verb.capitalize()} the PriorityClass {name} in {cluster}{'' if after else ', to create it again'}."
    return LogEntry("cluster", uuid, cluster.name, f"priority-class-{verb}", summary, after, before, after)


def _settings(item: PriorityClass, classes: Classes) -> Manifest:
    return {
        "value": item.value_among(classes),
        "preemptionPolicy": "PreemptLowerPriority" if item.preempts else "Never",
    }
