"""Reads and undoes what a stop's steps did to the cluster, and has the steps that wait for a stop or undo it."""

from collections.abc import Callable
from datetime import timedelta
from functools import cached_property, partial
from typing import Any, ClassVar

from actions.models import Action
from clusters.adapters.steps.base import Run, Step, read_and_write
from clusters.adapters.steps.stops import Delete, StopStep, has_stop_mark
from clusters.connections.connect import kube_for
from clusters.kube import decoded_fields
from clusters.kube.manifests import is_live
from clusters.kube.resources import POD, Manifest
from core.errors import Conflict


class Effects:
    def __init__(self, action: Action) -> None:
        self.action = action
        self.steps = [step for step in action.planned_steps if isinstance(step, StopStep)]
        # A worker sends the undo only once, because each resume of a Volcano Job uses one of its retries.
        self.undo_was_sent = False

    @cached_property
    def run(self) -> Run:
        return Run(str(self.action.uuid), kube_for(self.action.cluster))

    def present(self) -> list[tuple[StopStep, Manifest]]:
        """Return each step whose target still exists, with that target."""
        return [(step, seen) for step in self.steps if (seen := step.target.read(self.run.kube))]

    def was_sent(self, step: StopStep) -> bool:
        seen = step.target.read(self.run.kube)
        return step.was_sent(self.run, seen) if seen else isinstance(step, Delete)

    def is_seen(self) -> bool:
        """Return whether every step shows its effect, and the pods that held the GPUs are gone or terminating."""
        if not all(step.holds(seen) for step, seen in self.present()):
            return False
        pods: list[Any] = self.run.kube.list(POD, self.action.namespace, shape=decoded_fields.PodObject)
        return {pod["metadata"]["uid"] for pod in pods if is_live(pod)}.isdisjoint(self.action.progress.pod_uids)

    def was_overridden(self) -> bool:
        return any(step.was_overridden(seen) for step, seen in self.present())

    def override_remarks(self) -> list[str]:
        return [remark for step, seen in self.present() if (remark := step.override_remark(seen))]

    def target_is_gone(self) -> bool:
        own = [step for step in self.steps if step.target.uid == self.action.target_uid] or self.steps
        return all(step.target.read(self.run.kube) is None for step in own)

    def undo(self) -> None:
        """Undo whatever is still ours. What someone else has changed stays as they left it."""

        def undo(step: StopStep, seen: Manifest) -> None:
            if self._is_ours(step, seen):
                step.undo(self.run, seen)

        for step in reversed(self.steps):
            self._write(step, undo)

    def is_undone(self) -> bool:
        return not any(self._is_ours(step, seen) for step, seen in self.present())

    def cancel_requests(self) -> None:
        for step in self.steps:
            step.cancel_requests(self.run)

    def clear_marks(self) -> None:
        for step in self.steps:
            self._write(step, lambda step, seen: step.clear_marks(self.run, seen))

    def _is_ours(self, step: StopStep, seen: Manifest) -> bool:
        return has_stop_mark(self.run, seen) and step.holds(seen) and not step.was_overridden(seen)

    def _write(self, step: StopStep, write: Callable[[StopStep, Manifest], None]) -> None:
        read_and_write(self.run.kube, step.target, partial(write, step))


class SeePodsGo(Step, frozen=True):
    """The last step of every stop. Like the two below, it follows from the stored steps and is not stored itself."""

    effects: Effects
    deadline: ClassVar[timedelta] = timedelta(minutes=10)

    def advance(self, run: Run) -> str:
        return "" if self.effects.is_seen() or self.effects.was_overridden() else "Waiting for its pods to go."

    def time_out(self, run: Run, waiting: str) -> str:
        return "Its pods were still running 10 minutes after the change. Is its controller up?"


class RollBack(Step, frozen=True):
    """Undoes a stop that failed, so that a controller which wakes up later does not act on it."""

    effects: Effects
    # The controller may be what failed, so only one worker waits for it.
    deadline: ClassVar[timedelta] = timedelta(0)

    def advance(self, run: Run) -> str:
        effects = self.effects
        if not effects.undo_was_sent:
            effects.cancel_requests()
            if effects.action.undoable:
                effects.undo()
            effects.undo_was_sent = True
        if not effects.is_undone():
            return "Waiting for its controller to resume it."
        effects.clear_marks()
        return ""


class Resume(Step, frozen=True):
    effects: Effects
    deadline: ClassVar[timedelta] = timedelta(minutes=10)

    def obstacle(self, run: Run) -> str:
        action = self.effects.action
        if self.effects.target_is_gone():
            return f"{action.target} has been deleted or replaced since it was stopped."
        for step, seen in self.effects.present()[: action.steps_sent]:
            if step.was_overridden(seen):
                return f"{step.target} has been changed since it was stopped, so it is left as it is."
            if not has_stop_mark(run, seen):
                return f"{step.target} no longer carries this action's mark, so it is left as it is."
            if obstacle := step.undo_obstacle(run.kube, seen):
                return obstacle
        return ""

    def advance(self, run: Run) -> str:
        effects = self.effects
        if not effects.undo_was_sent:
            if effects.target_is_gone():
                raise Conflict("It has been deleted or replaced.")
            effects.undo()
            effects.undo_was_sent = True
        if not effects.is_undone():
            return "Waiting for its controller to resume it."
        if any(step.holds(seen) for step, seen in effects.present()):
            raise Conflict("It no longer carries this action's mark, so it is left as it is.")
        effects.clear_marks()
        return ""

    def time_out(self, run: Run, waiting: str) -> str:
        self.effects.cancel_requests()
        return "Its controller did not resume it within 10 minutes."
