"""A step is plain data that knows how to be applied, recognised and undone."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, ClassVar

import msgspec

from core.clusters.manifests import annotation, field_at, nested, timestamp
from core.clusters.resources import Manifest, Resource

if TYPE_CHECKING:
    from core.clusters.kube import KubeClient

STOPPED_BY = "gpuportal/stopped-by"
# The way back, kept on the object so that it outlives the portal: a merge patch, or for Volcano a Command's action.
RESTORE = "gpuportal/restore"
WAKE_AT = "gpuportal/wake-at"
NO_MARKS = {STOPPED_BY: None, RESTORE: None, WAKE_AT: None}
# Stands for the time of the write, so that a step stays the same from one pass to the next.
NOW = "<time of the stop>"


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

    def patch(self, kube: "KubeClient", seen: Manifest, patch: Manifest) -> None:
        """Fails with 409 unless the object is still exactly as it was `seen`."""
        preconditions = {"uid": self.uid, "resourceVersion": seen["metadata"]["resourceVersion"]}
        guarded = {**patch, "metadata": {**patch.get("metadata", {}), **preconditions}}
        kube.patch(self.resource, self.name, self.namespace, guarded)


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

    def _marks(self, writer: Writer) -> dict[tuple[str, ...], str | None]:
        restore = json.dumps(self._undo_patch(self.path), separators=(",", ":"))
        return {annotation(key): text for key, text in writer.marks(restore).items()}

    def _undo_patch(self, path: tuple[str, ...]) -> Manifest:
        return nested({path: self.before} | {annotation(key): None for key in (*NO_MARKS, *self.remove_on_undo)})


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
