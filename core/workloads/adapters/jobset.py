from core.clusters.manifests import field_at, has_condition
from core.clusters.resources import JOB, JOB_SET, Manifest
from core.workloads.adapters.base import PodSet, WorkloadType
from core.workloads.adapters.batch import Job
from core.workloads.adapters.suspended import Suspended

JOBS = ("spec", "replicatedJobs")


class JobSet(Suspended):
    resource = JOB_SET
    type = WorkloadType.TRAINING_JOB
    children = (JOB,)

    def pod_sets(self, manifest: Manifest) -> list[PodSet]:
        return [
            PodSet((*JOBS, index, "template", *pods.path), pods.template, pods.count * jobs.get("replicas", 1))
            for index, jobs in enumerate(field_at(manifest, JOBS) or ())
            for pods in Job().pod_sets(jobs["template"])
        ]

    def is_finished(self, manifest: Manifest) -> bool:
        return has_condition(manifest, "Completed", "Failed")
