"""A step is one part of an action. It is plain data, so an action can store it and any worker can run it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

import msgspec

from clusters.kube.field_ownership import give_back
from clusters.kube.resources import Manifest, Resource
from clusters.kube.writing import was_refused, with_preconditions
from core.errors import Unreachable

if TYPE_CHECKING:
    from clusters.kube.client import KubeClient
    from clusters.nodes.fleet import Host

# Controllers write status all the time, and each such write makes ours stale.
WRITE_ATTEMPTS = 6

# For each object and each of its fields, the value before and the value after.
FieldChanges = dict[str, dict[str, tuple[Any, Any]]]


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


def _needs_runner(*_: Any) -> NoReturn:
    raise RuntimeError("This step can only be run by the runner.")


@dataclass(frozen=True)
class Run:
    """What a step can use while it runs. Outside the runner, only the first two fields are given."""

    action_id: str
    kube: "KubeClient"
    # Returns another connected cluster, by name.
    kube_of: Callable[[str], "KubeClient"] = _needs_runner
    # Reads the node of that name again.
    read_host: Callable[[str], "Host | None"] = _needs_runner
    # What this action's steps have stored, as JSON. `remember` commits immediately, so a value survives a crash.
    memory: Mapping[str, Any] = field(default_factory=dict)
    remember: Callable[[str, Any], None] = _needs_runner
    # A stop calls this just before each write, with the target as it was read. It raises if the write is not safe.
    allow_stop: Callable[[Any, Manifest], None] = _needs_runner
    is_approved: bool = False
    # Whether an undo was requested. Otherwise an undo is the rollback of a failure.
    is_revert: bool = False
    # What the action says that it loses, and the workloads that it moves.
    losses: Collection[str] = ()
    workload_uids: Collection[str] = ()
    wake_at: datetime | None = None


class Step(msgspec.Struct, frozen=True, tag_field="type"):
    """A step that raises Conflict, or passes its deadline, fails its action. A 409 or an outage is retried."""

    deadline: ClassVar[timedelta] = timedelta(minutes=5)
    # False if it leaves nothing to undo but a cordon, which is removed however the action ends.
    is_lasting: ClassVar[bool] = True

    def describe(self) -> str:
        raise NotImplementedError

    def changes(self) -> FieldChanges:
        """Return what the step changes, for the audit log."""
        return {}

    def advance(self, run: Run) -> str:
        """Read, and write what is missing. Return what the step waits for, or nothing once it is done.

        It is called again and again, also after a crash at any point, and must have its effect only once.
        """
        raise NotImplementedError

    def time_out(self, run: Run, waiting: str) -> str:
        """Return the failure to report when the deadline has passed."""
        return f"It gave up after {self.deadline // timedelta(minutes=1)} minutes. {waiting}"

    def may_have_lasted(self, memory: Mapping[str, Any]) -> bool:
        """Return whether this step, which has been begun, may have left a change in the cluster."""
        return self.is_lasting

    def abandon(self, run: Run) -> None:
        """Remove whatever the step had only prepared, because its action has failed at this step."""

    def obstacle(self, run: Run) -> str:
        """Return why a revert that includes this step is refused, such as a field that has changed. It only reads."""
        return ""
