"""What counts as a job: each Volcano Job, and each PodGroup that no Volcano Job owns."""

from collections.abc import Iterable
from enum import StrEnum

from clusters.kube.manifests import field_at
from clusters.kube.resources import POD_GROUP, VOLCANO_JOB, Manifest, Resource
from clusters.objects import queue_of


class Status(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    # Stopped, and can be resumed.
    ABORTED = "aborted"
    COMPLETED = "completed"
    FAILED = "failed"
    TERMINATED = "terminated"


FINAL_PHASES = ("Completed", "Failed", "Terminated")
# Every other phase waits: none yet, Pending, Inqueue, Restarting, and Unknown, in which part of a gang has no node.
STATUS_OF_PHASE = {
    "Running": Status.RUNNING,
    "Aborting": Status.ABORTED,
    "Aborted": Status.ABORTED,
    "Completing": Status.COMPLETED,
    "Completed": Status.COMPLETED,
    "Failed": Status.FAILED,
    "Terminating": Status.TERMINATED,
    "Terminated": Status.TERMINATED,
}


def jobs_among(volcano_jobs: Iterable[Manifest], pod_groups: Iterable[Manifest]) -> list[tuple[Resource, Manifest]]:
    return [
        *((VOLCANO_JOB, job) for job in volcano_jobs),
        *((POD_GROUP, group) for group in pod_groups if not volcano_owner(group)),
    ]


def unfinished_in(queue_name: str, volcano_jobs: Iterable[Manifest], pod_groups: Iterable[Manifest]) -> list[str]:
    """The unfinished jobs, as `namespace/name`. An aborted job is unfinished: it needs its queue to resume."""
    return sorted(
        "{namespace}/{name}".format_map(job["metadata"])
        for _, job in jobs_among(volcano_jobs, pod_groups)
        if queue_of(job) == queue_name and phase_of(job) not in FINAL_PHASES
    )


def volcano_owner(group: Manifest) -> str:
    """The UID of the Volcano Job that owns a PodGroup, if one does. Kubernetes has a kind Job too."""
    for owner in group["metadata"].get("ownerReferences") or ():
        if owner.get("kind") == VOLCANO_JOB.kind and owner.get("apiVersion", "").startswith(f"{VOLCANO_JOB.group}/"):
            return str(owner.get("uid"))
    return ""


def job_uid(group: Manifest) -> str:
    return volcano_owner(group) or group["metadata"]["uid"]


def phase_of(job: Manifest) -> str:
    return text(field_at(job, ("status", "state", "phase")) or field_at(job, ("status", "phase")))


def status_of(job: Manifest) -> Status:
    return STATUS_OF_PHASE.get(phase_of(job), Status.PENDING)


def text(written: object, longest: int = 253) -> str:
    """A custom resource can hold almost anything, and PostgreSQL cannot store a NUL."""
    return str(written or "").replace("\0", "")[:longest]
