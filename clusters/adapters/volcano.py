from collections.abc import Sequence

from clusters.adapters.base import Adapter, Owned, PodSet, Stop, WorkloadType
from clusters.adapters.steps.base import Ref
from clusters.adapters.steps.volcano import AbortVolcanoJob, volcano_phase, volcano_retries
from clusters.kube.manifests import field_at
from clusters.kube.resources import VOLCANO_COMMAND, VOLCANO_JOB, Manifest, Resource


class VolcanoJob(Adapter):
    resource = VOLCANO_JOB
    type = WorkloadType.TRAINING_JOB
    group_priority_path = ("spec", "priorityClassName")
    queue_path = ("spec", "queue")

    def permissions(self) -> list[tuple[Resource, str]]:
        commands = [(VOLCANO_COMMAND, verb) for verb in ("get", "create", "delete")]
        return [*super().permissions(), *commands]

    def pod_sets(self, manifest: Manifest) -> list[PodSet]:
        return [
            PodSet(("spec", "tasks", index, "template"), task.get("template") or {}, task.get("replicas", 0))
            for index, task in enumerate(field_at(manifest, ("spec", "tasks")) or ())
        ]

    def queue(self, manifest: Manifest) -> str:
        return super().queue(manifest) or "default"

    def is_stopped(self, manifest: Manifest) -> bool:
        return volcano_phase(manifest) in ("Aborting", "Aborted")

    def is_finished(self, manifest: Manifest) -> bool:
        return volcano_phase(manifest) in ("Completed", "Terminated", "Failed")

    def stop(self, manifest: Manifest, owned: Sequence[Owned]) -> Stop:
        used, limit = volcano_retries(manifest)
        no_way_back = f"The job has used {used} of its {limit} retries, so Volcano would fail it on resume."
        return Stop((AbortVolcanoJob(Ref.to(VOLCANO_JOB, manifest), used),), no_way_back if used + 1 >= limit else "")
