"""Updates the stored jobs to match a snapshot, writing only what changed."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from functools import cache
from typing import Any

from django.db import transaction

from clusters.adapters import ADAPTERS
from clusters.adapters.steps.volcano import volcano_retries
from clusters.connections.connect import kube_for
from clusters.connections.models import Cluster
from clusters.kube.manifests import controller_uid, field_at, key_of, per_spec
from clusters.kube.resources import EVENT, POD, POD_GROUP, VOLCANO_JOB, Manifest, Resource
from clusters.objects import ODD_OBJECT, group_key, queue_of
from clusters.pods.requests import MOST_GPUS, amounts, gpus_in, requests_of
from clusters.volcano.scheduler_config import live_configs
from clusters.volcano.schedulers import LiveConfig
from clusters.workloads.snapshot import Snapshot
from core.db.bulk_write import BATCH, Changes, batches
from core.errors import Unreachable
from queues.jobs.diagnosis.diagnose import Diagnoser, Diagnosis, unknown
from queues.jobs.diagnosis.messages import messages_of, namespaces_by_name, without_others
from queues.jobs.listing import Status, job_uid, jobs_among, phase_of, status_of, text
from queues.jobs.models import Job

Fields = dict[str, Any]


def record(cluster: Cluster, snapshot: Snapshot, idle_uids: Collection[str]) -> None:
    """A recorder. It asks the cluster for more only when a job waits."""
    jobs = jobs_among(snapshot.objects[VOLCANO_JOB], snapshot.objects[POD_GROUP])
    groups = {(group["metadata"]["namespace"], job_uid(group)): group for group in snapshot.objects[POD_GROUP]}
    members = defaultdict(list)
    for pod in snapshot.objects[POD]:
        members[group_key(pod)].append(pod)
    workloads, priorities = _Workloads(cluster, snapshot), snapshot.objects.priority_values()

    seen, waiting = {}, []
    for resource, job in jobs:
        group = groups.get((job["metadata"]["namespace"], job["metadata"]["uid"]))
        pods = members[key_of(group)] if group else []
        fields = seen[job["metadata"]["uid"]] = _fields(resource, job, pods)
        fields["workload_id"] = workloads.id_for(job, pods)
        fields["gpu_fraction"] = workloads.gpu_fractions.get(fields["workload_id"], 1)
        fields["priority_value"] = priorities.get(fields["priority_class"], 0)
        if status_of(job) == Status.PENDING:
            waiting.append((job, group))
    if waiting:
        for uid, diagnosis in _diagnoses(cluster, snapshot, idle_uids, waiting).items():
            seen[uid] |= {"cause": diagnosis["causes"][0]["cause"], "diagnosis": diagnosis}
    _save(cluster, snapshot, seen)


class _Workloads:
    def __init__(self, cluster: Cluster, snapshot: Snapshot) -> None:
        rows = cluster.workloads.order_by().values_list("namespace", "uid", "id", "gpu_fraction")
        self.ids = {(namespace, uid): pk for namespace, uid, pk, _ in rows}
        self.gpu_fractions: dict[int | None, float] = {pk: fraction for _, _, pk, fraction in rows}
        self.of_pod = {pod.uid: workload.uid for workload in snapshot.workloads for pod in workload.pods}

    def id_for(self, job: Manifest, pods: list[Manifest]) -> int | None:
        metadata = job["metadata"]
        by_pods = (self.of_pod.get(pod["metadata"]["uid"]) for pod in pods)
        uids = (metadata["uid"], *by_pods, controller_uid(job))
        return next(filter(None, (self.ids.get((metadata["namespace"], uid or "")) for uid in uids)), None)


def _fields(resource: Resource, job: Manifest, pods: list[Manifest]) -> Fields:
    namespace, name = key_of(job)
    created = job["metadata"].get("creationTimestamp")
    fields: Fields = {
        "api_version": resource.api_version,
        "kind": resource.kind,
        "namespace": namespace,
        "name": name,
        "queue": queue_of(job),
        "status": status_of(job),
        "phase": phase_of(job),
        "priority_class": text(field_at(job, ("spec", "priorityClassName"))),
        "created_at": datetime.fromisoformat(created) if created else None,
        **{"gpus": 0, "min_members": 0, "resumes_left": None, "cause": "", "diagnosis": {}, "unread_since": None},
    }
    with suppress(*ODD_OBJECT):
        sizes = _volcano_job_sizes(job) if resource == VOLCANO_JOB else _group_sizes(job, pods)
        fields |= {key: min(max(int(size), 0), MOST_GPUS) for key, size in sizes.items()}
    return fields


def _volcano_job_sizes(job: Manifest) -> dict[str, int]:
    pod_sets = ADAPTERS[VOLCANO_JOB].pod_sets(job)
    used, limit = volcano_retries(job)
    return {
        "gpus": sum(pod_set.gpus.total for pod_set in pod_sets),
        "min_members": job["spec"].get("minAvailable") or sum(pod_set.count for pod_set in pod_sets),
        # The resume that reaches the limit fails the job.
        "resumes_left": limit - used - 1,
    }


def _group_sizes(group: Manifest, pods: list[Manifest]) -> dict[str, int]:
    least = gpus_in(amounts(field_at(group, ("spec", "minResources")))).total
    return {
        "gpus": max(least, sum(gpus_in(requests).total for _, requests in per_spec(pods, requests_of))),
        "min_members": field_at(group, ("spec", "minMember")) or 1,
    }


def _diagnoses(
    cluster: Cluster, snapshot: Snapshot, idle_uids: Collection[str], waiting: list[tuple[Manifest, Manifest | None]]
) -> dict[str, Fields]:
    configs: Sequence[LiveConfig] | None = snapshot.scheduler_configs
    events = defaultdict(list)
    # Without these the diagnosis says less, and the connection check says why.
    with suppress(Unreachable):
        configs = configs or live_configs(kube_for(cluster))
    with suppress(Unreachable):
        for event in kube_for(cluster).list(EVENT, fieldSelector="involvedObject.kind=PodGroup,reason=Unschedulable"):
            events[event["metadata"]["namespace"], event["involvedObject"].get("uid")].append(event)

    diagnoser, known_in = Diagnoser(snapshot, idle_uids, configs), cache(lambda: namespaces_by_name(snapshot))
    found = {}
    for job, group in waiting:
        namespace = job["metadata"]["namespace"]
        diagnosis, messages = Diagnosis([unknown("Its manifest could not be understood.")]), []
        with suppress(*ODD_OBJECT):
            messages = messages_of(group, events[namespace, group["metadata"]["uid"]]) if group else []
        with suppress(*ODD_OBJECT):
            diagnosis = diagnoser.diagnose(job, group, messages)
        found[job["metadata"]["uid"]] = {
            **_storable(asdict(diagnosis)),
            "messages": messages,
            "messages_for_tenants": [without_others(message, namespace, known_in()) for message in messages],
        }
    return found


def _storable(value: Any) -> Any:
    """A cause quotes selectors and resource names, which a Volcano Job's template may fill with anything."""
    if isinstance(value, dict):
        return {key: _storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item) for item in value]
    return text(value, 1000) if isinstance(value, str) else value


@transaction.atomic
def _save(cluster: Cluster, snapshot: Snapshot, seen: dict[str, Fields]) -> None:
    rows = {row.uid: row for row in Job.objects.filter(cluster=cluster).order_by()}
    Job.objects.bulk_create([Job(cluster=cluster, uid=uid, **seen[uid]) for uid in seen if uid not in rows], BATCH)
    unread = {(resource.api_version, resource.kind) for resource in snapshot.unread}
    gone, changes = [], Changes()
    for uid, row in rows.items():
        if uid not in seen and (row.api_version, row.kind) not in unread:
            gone.append(row.pk)
            continue
        fields = seen.get(uid) or {"unread_since": row.unread_since or snapshot.taken_at}
        changes.set(row, fields)
    changes.save()
    for batch in batches(gone):
        Job.objects.filter(pk__in=batch).delete()
