"""An action's steps on the live cluster: sending them, seeing their effect, and taking them back."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

from django.utils import timezone

from actions.models import Action
from actions.runner.last_reading import require_fresh
from clusters.adapters.steps.base import Delete, Step, Writer, read_and_write
from clusters.connections.connect import kube_for
from clusters.kube import decoded_fields
from clusters.kube.manifests import is_live
from clusters.kube.resources import POD, Manifest
from clusters.workloads.marks import fingerprint
from clusters.workloads.snapshot import Workload
from core.errors import Conflict


class Effects:
    def __init__(self, action: Action) -> None:
        self.action = action
        self.steps = action.planned_steps
        self.kube = kube_for(action.cluster)

    @property
    def writer(self) -> Writer:
        return Writer(self.kube, str(self.action.uuid), timezone.now(), self.action.wake_at)

    def was_sent(self, step: Step) -> bool:
        seen = step.target.read(self.kube)
        return step.was_sent(self.writer, seen) if seen else isinstance(step, Delete)

    def send(self, step: Step, checked: Workload, read_at: datetime | None = None) -> None:
        """`checked` is the workload as it was found idle. Nothing is written once `read_at` is too long ago."""
        changed = Conflict(f"{self.action.target} changed just before it was to be stopped.")

        def check(workload: Manifest | None) -> None:
            if step.needs_unchanged_workload and (workload is None or fingerprint(workload) != checked.fingerprint):
                raise changed

        if step.target != checked.ref:
            check(checked.ref.read(self.kube))

        def apply(step: Step, seen: Manifest) -> None:
            if step.was_sent(self.writer, seen):
                return
            if step.target == checked.ref:
                check(seen)
            if not step.is_ready(seen):
                raise changed
            if read_at:
                require_fresh(read_at)
            step.apply(self.writer, seen)

        if not self._write(step, apply):
            raise Conflict(f"{step.target} is gone.")

    def is_seen(self) -> bool:
        """Whether every step holds, and the pods that held the GPUs are gone or terminating."""
        if not all(step.holds(seen) for step, seen in self._present()):
            return False
        pods: list[Any] = self.kube.list(POD, self.action.namespace, shape=decoded_fields.PodObject)
        return {pod["metadata"]["uid"] for pod in pods if is_live(pod)}.isdisjoint(self.action.pod_uids)

    def was_overridden(self) -> bool:
        return any(step.was_overridden(seen) for step, seen in self._present())

    def override_remarks(self) -> list[str]:
        return [remark for step, seen in self._present() if (remark := step.override_remark(seen))]

    def target_is_gone(self) -> bool:
        own = [step for step in self.steps if step.target.uid == self.action.target_uid] or self.steps
        return all(step.target.read(self.kube) is None for step in own)

    def check_revert(self) -> None:
        if self.target_is_gone():
            raise Conflict(f"{self.action.target} has been deleted or replaced since it was stopped.")
        for step, seen in self._present()[: self.action.steps_sent]:
            if step.was_overridden(seen):
                raise Conflict(f"{step.target} has been changed since it was stopped, so it is left as it is.")
            if not self.writer.has_marked(seen):
                raise Conflict(f"{step.target} no longer carries this action's mark, so it is left as it is.")
            if obstacle := step.undo_obstacle(self.kube, seen):
                raise Conflict(obstacle)

    def undo(self) -> None:
        """Take back whatever is still ours. What someone else has changed stays as they left it."""

        def undo(step: Step, seen: Manifest) -> None:
            if self._is_ours(step, seen):
                step.undo(self.writer, seen)

        for step in reversed(self.steps):
            self._write(step, undo)

    def is_undone(self) -> bool:
        return not any(self._is_ours(step, seen) for step, seen in self._present())

    def still_holds(self) -> bool:
        return any(step.holds(seen) for step, seen in self._present())

    def recall(self) -> None:
        for step in self.steps:
            step.recall(self.writer)

    def clear_marks(self) -> None:
        for step in self.steps:
            self._write(step, lambda step, seen: step.clear_marks(self.writer, seen))

    def _is_ours(self, step: Step, seen: Manifest) -> bool:
        return self.writer.has_marked(seen) and step.holds(seen) and not step.was_overridden(seen)

    def _present(self) -> list[tuple[Step, Manifest]]:
        return [(step, seen) for step in self.steps if (seen := step.target.read(self.kube))]

    def _write(self, step: Step, write: Callable[[Step, Manifest], None]) -> bool:
        return read_and_write(self.kube, step.target, partial(write, step))
