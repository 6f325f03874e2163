"""The steps that stop a workload. Each can also recognize its own effect, and undo it."""

import json
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, ClassVar

from clusters.adapters.steps.base import FieldChanges, Ref, Run, Step, read_and_write
from clusters.kube.field_ownership import give_back
from clusters.kube.manifests import annotation, field_at, has_condition, nested, timestamp
from clusters.kube.resources import RAY_CLUSTER, Manifest, Resource
from core.errors import Conflict

if TYPE_CHECKING:
    from clusters.kube.client import KubeClient

STOPPED_BY = "gpuportal/stopped-by"
# How to resume the object without the portal: a merge patch, or for Volcano a Command's action.
RESTORE = "gpuportal/restore"
WAKE_AT = "gpuportal/wake-at"
NO_MARKS = {STOPPED_BY: None, RESTORE: None, WAKE_AT: None}
# Stands for the time of the write, so that a step stays the same from one pass to the next.
NOW = "<time of the stop>"
RAY_SUSPENDED = "RayClusterSuspended"


def stop_marks(run: Run, restore: str) -> dict[str, str | None]:
    return {STOPPED_BY: run.action_id, RESTORE: restore, WAKE_AT: timestamp(run.wake_at) if run.wake_at else None}


def has_stop_mark(run: Run, seen: Manifest) -> bool:
    return field_at(seen, annotation(STOPPED_BY)) == run.action_id


class StopStep(Step, frozen=True):
    """`seen` is the target as it was just read. `apply` and `undo` are safe to call again after a crash."""

    target: Ref
    # False where the steps before it change the workload themselves, so that its fingerprint no longer matches.
    needs_unchanged_workload: ClassVar[bool] = True

    def advance(self, run: Run) -> str:
        def write(seen: Manifest) -> None:
            if not self.was_sent(run, seen):
                run.allow_stop(self, seen)
                self.apply(run, seen)

        if not read_and_write(run.kube, self.target, write):
            raise Conflict(f"{self.target} is gone.")
        return ""

    def is_ready(self, seen: Manifest) -> bool:
        """Return whether the target is still as it was when this step was planned."""
        return True

    def was_sent(self, run: Run, seen: Manifest) -> bool:
        raise NotImplementedError

    def apply(self, run: Run, seen: Manifest) -> None:
        raise NotImplementedError

    def holds(self, seen: Manifest) -> bool:
        """Return whether the target shows this step's effect."""
        raise NotImplementedError

    def was_overridden(self, seen: Manifest) -> bool:
        """Return whether something else has undone this step since it was sent."""
        return not self.holds(seen)

    def override_remark(self, seen: Manifest) -> str:
        """Return what the person who undid this step should know."""
        return ""

    def undo_obstacle(self, kube: "KubeClient", seen: Manifest) -> str:
        return ""

    def undo(self, run: Run, seen: Manifest) -> None:
        raise NotImplementedError

    def cancel_requests(self, run: Run) -> None:
        """Delete any request that no controller has picked up, so that it does not take effect much later."""

    def clear_marks(self, run: Run, seen: Manifest) -> None:
        if has_stop_mark(run, seen):
            self.target.patch(run.kube, seen, {"metadata": {"annotations": NO_MARKS}})
        else:
            # A worker may have died between its last write and giving the fields back.
            give_back(run.kube, self.target.resource, seen, seen)


class SetField(StopStep, frozen=True, tag="set-field"):
    path: tuple[str, ...]
    # None means absent.
    before: Any
    after: Any
    parent_was_absent: bool = False
    remove_on_undo: tuple[str, ...] = ()

    @classmethod
    def on(cls, resource: Resource, manifest: Manifest, path: tuple[str, ...], value: Any, **more: Any) -> "SetField":
        no_parent = path[0] == "spec" and field_at(manifest, path[:-1]) is None
        return cls(Ref.to(resource, manifest), path, field_at(manifest, path), value, no_parent, **more)

    def describe(self) -> str:
        if self.path[0] == "metadata":
            return f"Add the annotation {self.path[-1]} to {self.target}"
        was = "unset" if self.before is None else json.dumps(self.before)
        return f"Set {'.'.join(self.path)} of {self.target} from {was} to {json.dumps(self.after)}"

    def changes(self) -> FieldChanges:
        return {str(self.target): {".".join(self.path): (self.before, self.after)}}

    def is_ready(self, seen: Manifest) -> bool:
        return field_at(seen, self.path) == self.before

    def was_sent(self, run: Run, seen: Manifest) -> bool:
        return has_stop_mark(run, seen)

    def apply(self, run: Run, seen: Manifest) -> None:
        value = timestamp(datetime.now(UTC)) if self.after == NOW else self.after
        # One patch, so that there is never a stop without its restore patch.
        self.target.patch(run.kube, seen, nested({self.path: value, **self._marks(run)}))

    def holds(self, seen: Manifest) -> bool:
        value = field_at(seen, self.path)
        return value is not None if self.after == NOW else value == self.after

    def undo(self, run: Run, seen: Manifest) -> None:
        parent_is_ours = self.parent_was_absent and len(field_at(seen, self.path[:-1])) == 1
        self.target.patch(run.kube, seen, self._undo_patch(self.path[:-1] if parent_is_ours else self.path))

    def clear_marks(self, run: Run, seen: Manifest) -> None:
        # Whoever removed the field meant to resume it.
        is_stuck = self._needs_false and field_at(seen, self.path) is None and has_condition(seen, RAY_SUSPENDED)
        if is_stuck and field_at(seen, annotation(STOPPED_BY)) in (None, run.action_id):
            self.undo(run, seen)
        else:
            super().clear_marks(run, seen)

    @property
    def _needs_false(self) -> bool:
        """KubeRay leaves a cluster suspended until `suspend` is false. Other controllers take unset for false."""
        return self.target.resource == RAY_CLUSTER

    def _marks(self, run: Run) -> dict[tuple[str, ...], str | None]:
        restore = json.dumps(self._undo_patch(self.path), separators=(",", ":"))
        return {annotation(key): text for key, text in stop_marks(run, restore).items()}

    def _undo_patch(self, path: tuple[str, ...]) -> Manifest:
        before = bool(self.before) if self._needs_false else self.before
        return nested({path: before} | {annotation(key): None for key in (*NO_MARKS, *self.remove_on_undo)})


class Delete(StopStep, frozen=True, tag="delete"):
    def describe(self) -> str:
        return f"Delete {self.target}"

    def changes(self) -> FieldChanges:
        return {str(self.target): {"exists": (True, False)}}

    def was_sent(self, run: Run, seen: Manifest) -> bool:
        return self.holds(seen)

    def apply(self, run: Run, seen: Manifest) -> None:
        target = self.target
        # By default Kubernetes leaves the pods of a deleted Job running.
        run.kube.delete(target.resource, target.name, target.namespace, uid=target.uid, propagationPolicy="Background")

    def holds(self, seen: Manifest) -> bool:
        return "deletionTimestamp" in seen["metadata"]
