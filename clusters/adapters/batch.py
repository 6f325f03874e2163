"""Kubernetes' own Job and CronJob."""

from collections.abc import Sequence
from math import inf

from clusters.adapters.base import NO_LOSS, Loss, Owned, PodSet, Stop, WorkloadType
from clusters.adapters.steps.stops import SetField
from clusters.adapters.suspended import SUSPEND, Suspended
from clusters.kube.manifests import field_at, has_condition
from clusters.kube.resources import CRON_JOB, JOB, Manifest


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

    def fails_if_evicted(self, manifest: Manifest) -> bool:
        """Kubernetes counts an evicted pod as a failed one, unless the first rule that matches says otherwise."""
        spec, rules = manifest["spec"], field_at(manifest, ("spec", "podFailurePolicy", "rules")) or ()
        for rule in rules:
            conditions = {item.get("type") for item in rule.get("onPodConditions") or ()}
            if rule.get("action") == "Ignore" and "DisruptionTarget" in conditions:
                return False
            if rule.get("action") in ("FailJob", "FailIndex"):
                return True
        retries = min(spec.get("backoffLimit", 6), spec.get("backoffLimitPerIndex", inf))
        return (field_at(manifest, ("status", "failed")) or 0) >= retries


class CronJob(Job):
    resource = CRON_JOB
    children = (JOB,)
    spec_path = ("spec", "jobTemplate", "spec")

    def is_stopped(self, manifest: Manifest) -> bool:
        # Suspending a CronJob prevents only its future runs.
        return super().is_stopped(manifest) and not field_at(manifest, ("status", "active"))

    def loss_on_stop(self, manifest: Manifest) -> Loss:
        if field_at(manifest, ("spec", "concurrencyPolicy")) != "Replace":
            return NO_LOSS
        return Loss(("If a run falls due while it is stopped, the resume deletes the present run to start it.",))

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
