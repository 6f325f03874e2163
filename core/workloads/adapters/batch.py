"""Kubernetes' own Job and CronJob."""

from collections.abc import Sequence

from core.clusters.manifests import field_at
from core.clusters.resources import CRON_JOB, JOB, Manifest
from core.workloads.adapters.base import Owned, PodSet, Stop, WorkloadType, has_condition
from core.workloads.adapters.suspended import SUSPEND, Suspended
from core.workloads.steps.base import SetField


class Job(Suspended):
    resource = JOB
    type = WorkloadType.TRAINING_JOB
    spec_path: tuple[str, ...] = ("spec",)

    def pod_sets(self, manifest: Manifest) -> list[PodSet]:
        spec = field_at(manifest, self.spec_path) or {}
        parallelism = spec.get("parallelism", 1)
        at_once = min(parallelism, spec.get("completions", parallelism))
        return [PodSet.at(manifest, (*self.spec_path, "template"), at_once)]

    def is_finished(self, manifest: Manifest) -> bool:
        return has_condition(manifest, "Complete", "Failed")


class CronJob(Job):
    resource = CRON_JOB
    children = (JOB,)
    spec_path = ("spec", "jobTemplate", "spec")

    def is_stopped(self, manifest: Manifest) -> bool:
        # Suspending it holds back future runs only.
        return super().is_stopped(manifest) and not field_at(manifest, ("status", "active"))

    def stop(self, manifest: Manifest, owned: Sequence[Owned]) -> Stop:
        job = Job()
        runs = [run.manifest for run in owned if run.resource == JOB]
        active = [run for run in runs if not job.is_finished(run) and not job.is_stopped(run)]
        steps = [
            SetField.on(JOB, run, SUSPEND, True) for run in sorted(active, key=lambda run: run["metadata"]["name"])
        ]
        if not job.is_stopped(manifest):
            steps.append(SetField.on(CRON_JOB, manifest, SUSPEND, True))
        return Stop(tuple(steps))
