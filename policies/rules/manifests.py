"""Collects the manifests of each workload in a snapshot: its top owner, its Jobs and its pods."""

from dataclasses import dataclass, field

from clusters.adapters import ADAPTERS
from clusters.kube.manifests import annotation, controller_of, field_at
from clusters.kube.resources import JOB, Manifest
from clusters.workloads.marks import POLICY_ANNOTATION
from clusters.workloads.snapshot import Snapshot, Workload

CHOSEN = annotation(POLICY_ANNOTATION)


@dataclass(frozen=True, slots=True)
class WorkloadManifests:
    workload: Workload
    # None when its kind is not supported. Manifests contain environment variables, so they stay out of the repr.
    top: Manifest | None = field(repr=False)
    jobs: list[Manifest] = field(repr=False)
    pods: list[Manifest] = field(repr=False)

    @property
    def templates(self) -> list[Manifest]:
        """Return the pods that the workload's templates would create."""
        if self.top is None:
            return []
        adapter = ADAPTERS[self.workload.ref.resource]
        # The controllers of a Notebook and of an InferenceService copy its own labels and annotations to its pods.
        copied = self.top if any(one is self.top for one in adapter.pod_metadata_holders(self.top)) else {}
        return [{"metadata": _merged(copied, one.template), "spec": one.spec} for one in adapter.pod_sets(self.top)]

    @property
    def pods_or_templates(self) -> list[Manifest]:
        return self.pods or self.templates

    @property
    def annotated_policies(self) -> list[str]:
        """Return the annotated policies: its own, then its pods', then its templates', which may be newer."""
        written = (field_at(item, CHOSEN) for item in [self.top or {}, *self.jobs, *self.pods, *self.templates])
        return list(dict.fromkeys(text.strip() for text in written if text))


def manifests_of(snapshot: Snapshot) -> list[WorkloadManifests]:
    by_uid = snapshot.objects.by_uid
    workloads = []
    for workload in snapshot.workloads:
        own = [by_uid[pod.uid].manifest for pod in workload.pods if pod.uid in by_uid]
        owners = dict.fromkeys(owner["uid"] for pod in own if (owner := controller_of(pod)))
        known = (by_uid[uid] for uid in owners if uid in by_uid and uid != workload.uid)
        between = [owner.manifest for owner in known if owner.resource == JOB]
        # A pod can name any object as its owner, also one in another namespace.
        between = [job for job in between if job["metadata"]["namespace"] == workload.ref.namespace]
        top = snapshot.objects.manifest(workload.uid) if workload.ref.resource in ADAPTERS else None
        workloads.append(WorkloadManifests(workload, top, between, own))
    return workloads


def _merged(owner: Manifest, template: Manifest) -> Manifest:
    return {
        part: (field_at(owner, ("metadata", part)) or {}) | (field_at(template, ("metadata", part)) or {})
        for part in ("labels", "annotations")
    }
