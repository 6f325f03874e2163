"""Aborting and resuming a Volcano Job."""

from typing import TYPE_CHECKING, Any

from clusters.adapters.steps.base import Step, Writer
from clusters.kube.manifests import field_at
from clusters.kube.resources import QUEUE, VOLCANO_COMMAND, Manifest

if TYPE_CHECKING:
    from clusters.kube.client import KubeClient


class AbortVolcanoJob(Step, frozen=True, tag="abort-volcano-job"):
    """Volcano has no suspend field. Its controller takes a Command, deletes it, and then acts."""

    retry_count: int

    def describe(self) -> str:
        return f"Abort Volcano {self.target} with an AbortJob Command"

    def change(self) -> tuple[str, Any, Any]:
        return "aborted", False, True

    def is_ready(self, seen: Manifest) -> bool:
        return volcano_phase(seen) in ("Pending", "Running") and not self.was_overridden(seen)

    def was_sent(self, writer: Writer, seen: Manifest) -> bool:
        answered = self.holds(seen) or self.was_overridden(seen)
        return writer.has_marked(seen) and (answered or self._is_waiting(writer, "AbortJob"))

    def apply(self, writer: Writer, seen: Manifest) -> None:
        # Volcano picks the job by name alone, so this patch is also what proves that it is still the same one.
        writer.patch(self.target, seen, {"metadata": {"annotations": writer.marks("ResumeJob")}})
        self._send(writer, "AbortJob")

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

    def undo(self, writer: Writer, seen: Manifest) -> None:
        self._send(writer, "ResumeJob")

    def recall(self, writer: Writer) -> None:
        for action in ("AbortJob", "ResumeJob"):
            if self._is_waiting(writer, action):
                writer.kube.delete(VOLCANO_COMMAND, self._command_name(writer, action), self.target.namespace)

    def _send(self, writer: Writer, action: str) -> None:
        if self._is_waiting(writer, action):
            return
        job = self.target
        command = {
            "metadata": {"name": self._command_name(writer, action), "namespace": job.namespace},
            "action": action,
            "target": {"apiVersion": job.resource.api_version, "kind": "Job", "name": job.name, "uid": job.uid},
        }
        writer.kube.create(VOLCANO_COMMAND, command)

    def _is_waiting(self, writer: Writer, action: str) -> bool:
        return writer.kube.get(VOLCANO_COMMAND, self._command_name(writer, action), self.target.namespace) is not None

    def _command_name(self, writer: Writer, action: str) -> str:
        return f"gpuportal-{action.lower()}-{writer.action_id}"


def volcano_phase(job: Manifest) -> str:
    return field_at(job, ("status", "state", "phase")) or "Pending"


def volcano_retries(job: Manifest) -> tuple[int, int]:
    """Used and allowed. Each resume counts as one, and the job fails as soon as the count reaches its limit."""
    return field_at(job, ("status", "retryCount")) or 0, field_at(job, ("spec", "maxRetry")) or 3
