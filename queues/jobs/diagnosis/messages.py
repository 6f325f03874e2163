"""What Volcano and Kubernetes have said about a waiting job, in conditions and Events."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from clusters.kube.manifests import controller_uid, field_at
from clusters.kube.resources import Manifest
from clusters.scheduler.volumes import claim_names
from clusters.workloads.snapshot import Snapshot
from queues.jobs.listing import phase_of, text

LONGEST = 2000
# The overcommit plugin's refusal to admit a job.
OVERUSED = "resource in cluster is overused"
# Volcano's Events about a PodGroup, and their copies on its Job. `messages_of` has their text.
UNSCHEDULABLE, COPIED = "Unschedulable", "PodGroupPending"
MOST_EVENTS = 5
HIDDEN = "[hidden]"
_WORD = r"[\w-]+(?:\.[\w-]+)*"
_NAME = re.compile(rf"({_WORD})(?:[/:]{_WORD})*")


class Events:
    def __init__(self, events: Iterable[Manifest]) -> None:
        # By the Event's own namespace too, because a tenant can write an Event about any UID.
        self._about: dict[tuple[str, str], list[Manifest]] = defaultdict(list)
        for event in events:
            about = event.get("involvedObject") or {}
            is_claim = about.get("kind") == "PersistentVolumeClaim"
            self._about[event["metadata"]["namespace"], about.get("name" if is_claim else "uid", "")].append(event)

    def messages(self, group: Manifest) -> list[str]:
        events = self._about.get((group["metadata"]["namespace"], group["metadata"]["uid"]), ())
        return messages_of(group, (event for event in events if event.get("reason") == UNSCHEDULABLE))

    def warnings(self, job: Manifest, pods: Sequence[Manifest], workload_uid: str) -> list[dict[str, str]]:
        """The newest of each kind and reason, about the job, its owners, its pods that wait, and their claims."""
        waiting = [pod for pod in pods if field_at(pod, ("status", "phase")) != "Running"]
        keys = {job["metadata"]["uid"], controller_uid(job), workload_uid}
        keys.update(key for pod in waiting for key in (pod["metadata"]["uid"], *claim_names(pod["spec"])))
        placed = {pod["metadata"]["uid"] for pod in waiting if pod["spec"].get("nodeName")}
        events = [
            event
            for key in sorted(keys - {""})
            for event in self._about.get((job["metadata"]["namespace"], key), ())
            if event.get("reason") not in (UNSCHEDULABLE, COPIED)
            if not (key in placed and event.get("reason") == "FailedScheduling")
        ]
        newest = {(one["involvedObject"].get("kind"), one.get("reason")): one for one in sorted(events, key=_time)}
        return [
            {"kind": text(kind), "name": text(event["involvedObject"].get("name")), "reason": text(reason)}
            | {"message": text(event.get("message"), LONGEST)}
            for (kind, reason), event in sorted(newest.items(), key=lambda item: _time(item[1]), reverse=True)
        ][:MOST_EVENTS]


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
