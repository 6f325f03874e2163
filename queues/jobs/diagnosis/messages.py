"""What Volcano itself has said about a PodGroup."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from clusters.kube.manifests import field_at
from clusters.kube.resources import Manifest
from clusters.workloads.snapshot import Snapshot
from queues.jobs.listing import phase_of, text

LONGEST = 2000
# The overcommit plugin's refusal to admit a job.
OVERUSED = "resource in cluster is overused"
HIDDEN = "[hidden]"
_WORD = r"[\w-]+(?:\.[\w-]+)*"
_NAME = re.compile(rf"({_WORD})(?:[/:]{_WORD})*")


def messages_of(group: Manifest, events: Iterable[Manifest]) -> list[str]:
    """A refusal to admit it, which is only ever an event, and then the latest complaint."""
    newest = {event.get("type"): event.get("message") for event in sorted(events, key=_time)}
    conditions = field_at(group, ("status", "conditions")) or [{}]
    # Conditions are never cleared.
    latest = max(reversed(conditions), key=lambda condition: condition.get("lastTransitionTime") or "")
    complaint = latest.get("message") if latest.get("type") == "Unschedulable" else ""
    refusal = newest.get("Normal") if phase_of(group) in ("", "Pending") else ""
    return [text(message, LONGEST) for message in (refusal, complaint or newest.get("Warning")) if message]


def namespaces_by_name(snapshot: Snapshot) -> dict[str, set[str]]:
    """Each name that belongs to a tenant, and the namespaces in which it is known."""
    found = defaultdict(set)
    for name in snapshot.namespaces:
        found[name].add(name)
    for items in snapshot.objects.by_resource.values():
        for metadata in (item["metadata"] for item in items if item["metadata"].get("namespace")):
            found[metadata["name"]].add(metadata["namespace"])
            found[metadata["namespace"]].add(metadata["namespace"])
    for workload in snapshot.workloads:
        found[workload.workspace].add(workload.ref.namespace)
    return dict(found)


def without_others(message: str, namespace: str, known_in: Mapping[str, set[str]]) -> str:
    return _NAME.sub(lambda name: name[0] if namespace in known_in.get(name[1], {namespace}) else HIDDEN, message)


def _time(event: Manifest) -> str:
    return event.get("lastTimestamp") or event.get("eventTime") or ""
