"""Aborting and resuming a Volcano Job."""

from typing import TYPE_CHECKING

from clusters.adapters.steps.base import FieldChanges, Run
from clusters.adapters.steps.stops import StopStep, has_stop_mark, stop_marks
from clusters.kube.manifests import field_at
from clusters.kube.resources import QUEUE, VOLCANO_COMMAND, Manifest

if TYPE_CHECKING:
    from clusters.kube.client import KubeClient


class AbortVolcanoJob(StopStep, frozen=True, tag="abort-volcano-job"):
    """Volcano has no suspend field. Its controller takes a Command, deletes it, and then acts."""

    retry_count: int

    def describe(self) -> str:
        return f"Abort Volcano {self.target} with an AbortJob Command"

    def changes(self) -> FieldChanges:
        return {str(self.target): {"aborted": (False, True)}}

    def is_ready(self, seen: Manifest) -> bool:
        return volcano_phase(seen) in ("Pending", "Running") and not self.was_overridden(seen)

    def was_sent(self, run: Run, seen: Manifest) -> bool:
        answered = self.holds(seen) or self.was_overridden(seen)
        return has_stop_mark(run, seen) and (answered or self._is_waiting(run, "AbortJob"))

    def apply(self, run: Run, seen: Manifest) -> None:
        # Volcano picks the job by name alone, so this patch is also what proves that it is still the same one.
        self.target.patch(run.kube, seen, {"metadata": {"annotations": stop_marks(run, "ResumeJob")}})
        self._send(run, "AbortJob")

    def holds(self, seen: Manifest) -> bool:
        return volcano_phase(seen) in ("Aborting", "Aborted")

    def was_overridden(self, seen: Manifest) -> bool:
        return not self.holds(seen) and volcano_retries(seen)[0] > self.retry_count

    def undo_obstacle(self, kube: "KubeClient", seen: Manifest) -> str:
        used, limit = volcano_retries(seen)
        if used + 1 >= limit:
            return f"It has used {used} of its {limit} retries, so Volcano would fail it on resume."
        name = seen["spec"].get("queue") or "default"
        queue = kube.get(QUEUE, name)
        if queue is None or field_at(queue, ("status", "state")) in ("Closing", "Closed"):
            return f"Its queue {name} is {'closed' if queue else 'gone'}, so resuming would spend a retry for nothing."
        return ""

    def undo(self, run: Run, seen: Manifest) -> None:
        self._send(run, "ResumeJob")

    def cancel_requests(self, run: Run) -> None:
        for action in ("AbortJob", "ResumeJob"):
            if self._is_waiting(run, action):
                run.kube.delete(VOLCANO_COMMAND, self._command_name(run, action), self.target.namespace)

    def _send(self, run: Run, action: str) -> None:
        if self._is_waiting(run, action):
            return
        job = self.target
        command = {
            "metadata": {"name": self._command_name(run, action), "namespace": job.namespace},
            "action": action,
            "target": {"apiVersion": job.resource.api_version, "kind": "Job", "name": job.name, "uid": job.uid},
        }
        run.kube.create(VOLCANO_COMMAND, command)

    def _is_waiting(self, run: Run, action: str) -> bool:
        return run.kube.get(VOLCANO_COMMAND, self._command_name(run, action), self.target.namespace) is not None

    def _command_name(self, run: Run, action: str) -> str:
        return f"gpuportal-{action.lower()}-{run.action_id}"


def volcano_phase(job: Manifest) -> str:
    return field_at(job, ("status", "state", "phase")) or "Pending"


def volcano_retries(job: Manifest) -> tuple[int, int]:
    """Return the retries used and allowed. Each resume uses one, and the job fails when it reaches the limit."""
    return field_at(job, ("status", "retryCount")) or 0, field_at(job, ("spec", "maxRetry")) or 3
