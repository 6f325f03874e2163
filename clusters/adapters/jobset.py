from clusters.adapters.base import PodSet, WorkloadType
from clusters.adapters.batch import Job
from clusters.adapters.suspended import Suspended
from clusters.kube.manifests import field_at, has_condition
from clusters.kube.resources import JOB, JOB_SET, Manifest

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
