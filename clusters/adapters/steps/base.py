"""A step is plain data that knows how to be applied, recognised and undone."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, ClassVar

import msgspec

from clusters.kube.field_ownership import give_back
from clusters.kube.manifests import annotation, field_at, has_condition, nested, timestamp
from clusters.kube.resources import RAY_CLUSTER, Manifest, Resource
from clusters.kube.writing import was_refused, with_preconditions
from core.errors import Unreachable

if TYPE_CHECKING:
    from clusters.kube.client import KubeClient

STOPPED_BY = "gpuportal/stopped-by"
# The way back, kept on the object so that it outlives the portal: a merge patch, or for Volcano a Command's action.
RESTORE = "gpuportal/restore"
WAKE_AT = "gpuportal/wake-at"
NO_MARKS = {STOPPED_BY: None, RESTORE: None, WAKE_AT: None}
# Stands for the time of the write, so that a step stays the same from one pass to the next.
NOW = "<time of the stop>"
RAY_SUSPENDED = "RayClusterSuspended"
# Controllers write status all the time, and each such write makes ours stale.
WRITE_ATTEMPTS = 6


class Ref(msgspec.Struct, frozen=True):
    resource: Resource
    namespace: str
    name: str
    uid: str

    @classmethod
    def to(cls, resource: Resource, manifest: Manifest) -> "Ref":
        metadata = manifest["metadata"]
        return cls(resource, metadata.get("namespace", ""), metadata["name"], metadata["uid"])

    def __str__(self) -> str:
        return f"{self.resource.kind} {self.namespace}{'/' if self.namespace else ''}{self.name}"

    def read(self, kube: "KubeClient") -> Manifest | None:
        """The object, unless it is gone or another has taken its name."""
        found = kube.get(self.resource, self.name, self.namespace)
        return found if found and found["metadata"]["uid"] == self.uid else None

    def patch(self, kube: "KubeClient", seen: Manifest, patch: Manifest, *, dry_run: bool = False) -> Manifest:
        """Fails with 409 unless the object is still exactly as it was `seen`. Its fields keep their managers."""
        guarded = with_preconditions({"metadata": seen["metadata"] | {"uid": self.uid}}, patch)
        written = kube.patch(self.resource, self.name, self.namespace, guarded, dry_run=dry_run)
        if not dry_run:
            give_back(kube, self.resource, seen, written)
        return written


def read_and_write(kube: "KubeClient", target: Ref, write: Callable[[Manifest], None]) -> bool:
    """Read the target and write to it, again if it changed in between. False if it is gone."""
    for attempts_left in reversed(range(WRITE_ATTEMPTS)):
        seen = target.read(kube)
        if seen is None:
            return False
        try:
            write(seen)
            break
        except Unreachable as error:
            if not was_refused(error, 409) or not attempts_left:
                raise
    return True


@dataclass(frozen=True)
class Writer:
    """A cluster, written to on behalf of one action."""

    kube: "KubeClient"
    action_id: str
    now: datetime
    wake_at: datetime | None = None

    def marks(self, restore: str) -> dict[str, str | None]:
        return {
            STOPPED_BY: self.action_id,
            RESTORE: restore,
            WAKE_AT: timestamp(self.wake_at) if self.wake_at else None,
        }

    def patch(self, target: Ref, seen: Manifest, patch: Manifest) -> None:
        target.patch(self.kube, seen, patch)

    def has_marked(self, seen: Manifest) -> bool:
        return field_at(seen, annotation(STOPPED_BY)) == self.action_id


class Step(msgspec.Struct, frozen=True, tag_field="type"):
    """Methods get the target as it was just read. `apply` and `undo` are safe to call again after a crash."""

    target: Ref
    # False where the steps before it change the workload themselves, so that its fingerprint no longer matches.
    needs_unchanged_workload: ClassVar[bool] = True

    def describe(self) -> str:
        raise NotImplementedError

    def change(self) -> tuple[str, Any, Any]:
        """For the audit log: what it changes, from what, and to what."""
        raise NotImplementedError

    def is_ready(self, seen: Manifest) -> bool:
        """Whether the target is still as it was when this step was planned."""
        return True

    def was_sent(self, writer: Writer, seen: Manifest) -> bool:
        raise NotImplementedError

    def apply(self, writer: Writer, seen: Manifest) -> None:
        raise NotImplementedError

    def holds(self, seen: Manifest) -> bool:
        """Whether the target shows this step's effect."""
        raise NotImplementedError

    def was_overridden(self, seen: Manifest) -> bool:
        """Once it has been sent: whether something has taken it back."""
        return not self.holds(seen)

    def override_remark(self, seen: Manifest) -> str:
        """What whoever took it back should know."""
        return ""

    def undo_obstacle(self, kube: "KubeClient", seen: Manifest) -> str:
        return ""

    def undo(self, writer: Writer, seen: Manifest) -> None:
        raise NotImplementedError

    def recall(self, writer: Writer) -> None:
        """Take back a request that no controller has picked up, lest it take effect much later."""

    def clear_marks(self, writer: Writer, seen: Manifest) -> None:
        if writer.has_marked(seen):
            writer.patch(self.target, seen, {"metadata": {"annotations": NO_MARKS}})
        else:
            # A worker may have died between its last write and giving the fields back.
            give_back(writer.kube, self.target.resource, seen, seen)


class SetField(Step, frozen=True, tag="set-field"):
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

    def change(self) -> tuple[str, Any, Any]:
        return ".".join(self.path), self.before, self.after

    def is_ready(self, seen: Manifest) -> bool:
        return field_at(seen, self.path) == self.before

    def was_sent(self, writer: Writer, seen: Manifest) -> bool:
        return writer.has_marked(seen)

    def apply(self, writer: Writer, seen: Manifest) -> None:
        value = timestamp(writer.now) if self.after == NOW else self.after
        # One patch, so that there is never a stop without its way back.
        writer.patch(self.target, seen, nested({self.path: value, **self._marks(writer)}))

    def holds(self, seen: Manifest) -> bool:
        value = field_at(seen, self.path)
        return value is not None if self.after == NOW else value == self.after

    def undo(self, writer: Writer, seen: Manifest) -> None:
        parent_is_ours = self.parent_was_absent and len(field_at(seen, self.path[:-1])) == 1
        writer.patch(self.target, seen, self._undo_patch(self.path[:-1] if parent_is_ours else self.path))

    def clear_marks(self, writer: Writer, seen: Manifest) -> None:
        # Whoever removed the field meant to resume it.
        is_stuck = self._needs_false and field_at(seen, self.path) is None and has_condition(seen, RAY_SUSPENDED)
        if is_stuck and field_at(seen, annotation(STOPPED_BY)) in (None, writer.action_id):
            self.undo(writer, seen)
        else:
            super().clear_marks(writer, seen)

    @property
    def _needs_false(self) -> bool:
        """KubeRay leaves a cluster suspended until `suspend` is false. Other controllers take unset for false."""
        return self.target.resource == RAY_CLUSTER

    def _marks(self, writer: Writer) -> dict[tuple[str, ...], str | None]:
        restore = json.dumps(self._undo_patch(self.path), separators=(",", ":"))
        return {annotation(key): text for key, text in writer.marks(restore).items()}

    def _undo_patch(self, path: tuple[str, ...]) -> Manifest:
        before = bool(self.before) if self._needs_false else self.before
        return nested({path: before} | {annotation(key): None for key in (*NO_MARKS, *self.remove_on_undo)})


class Delete(Step, frozen=True, tag="delete"):
    def describe(self) -> str:
        return f"Delete {self.target}"

    def change(self) -> tuple[str, Any, Any]:
        return "exists", True, False

    def was_sent(self, writer: Writer, seen: Manifest) -> bool:
        return self.holds(seen)

    def apply(self, writer: Writer, seen: Manifest) -> None:
        writer.kube.delete(self.target.resource, self.target.name, self.target.namespace, uid=self.target.uid)

    def holds(self, seen: Manifest) -> bool:
        return "deletionTimestamp" in seen["metadata"]
