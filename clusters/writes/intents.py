"""An intent is plain data that is saved before a write. It lets any process recognise the write and record it."""

from typing import Any
from uuid import UUID, uuid5

import msgspec

from clusters.kube.resources import Manifest
from clusters.kube.writing import contains
from clusters.writes.models import PendingWrite, lock_name
from core.accounts.models import Workspace
from core.audit import services as audit
from core.audit.models import Outcome
from core.errors import Unreachable
from core.registry import Registry

INTERRUPTED = "The write was interrupted, and the cluster does not hold the change."


class Intent(msgspec.Struct, frozen=True):
    """Add each subclass to `INTENTS`, with a `tag` that is stored and must never change.

    In its methods, `live` is the object as the cluster has it, or None if it is gone.
    """

    def has_arrived(self, write: PendingWrite, live: Manifest | None) -> bool:
        """Whether the cluster holds the change. This is asked only when the API server's answer was lost."""
        raise NotImplementedError

    def record(self, write: PendingWrite, live: Manifest | None) -> None:
        """Save the portal's side of the change, and its audit entry. This runs once, in a transaction."""
        raise NotImplementedError

    def record_failure(self, write: PendingWrite, refusal: Unreachable | None) -> None:
        """The write changed nothing. Without a `refusal` it was interrupted, and its author may not know that."""
        # The portal's own writes are repeated by every pass, and would fill the log.
        if refusal is None and write.actor.kind != "system":
            # Under the UUID of the portal's own row, this entry would block the revert of that row's last edit.
            uuid = uuid5(write.cluster.uuid, lock_name(write.target))
            subject = _subject(write, "cluster-object", uuid, write.target.name)
            summary = f"Could not change the {write.target}. {INTERRUPTED}"
            audit.record(write.actor, "write_failed", subject, summary, outcome=Outcome.FAILED)


INTENTS: Registry[Any, type[Intent]] = Registry(lambda kind: kind.__struct_config__.tag)


class LogEntry(Intent, frozen=True, tag="log-entry"):
    """A write that changes nothing in the portal, and only needs its audit entry."""

    object_type: str
    object_uuid: UUID
    object_name: str
    verb: str
    summary: str
    # Fields that the object has after the write and not before it. None means that the write deletes the object.
    expected: Manifest | None
    before: Any = None
    after: Any = None
    comment: str = ""
    reversible: bool = False

    def has_arrived(self, write: PendingWrite, live: Manifest | None) -> bool:
        return is_deleted(live) if self.expected is None else live is not None and contains(live, self.expected)

    def record(self, write: PendingWrite, live: Manifest | None) -> None:
        audit.record(
            write.actor,
            self.verb,
            _subject(write, self.object_type, self.object_uuid, self.object_name),
            self.summary,
            before=self.before,
            after=self.after,
            comment=self.comment,
            reversible=self.reversible,
        )


def is_deleted(live: Manifest | None) -> bool:
    return live is None or "deletionTimestamp" in live["metadata"]


def _subject(write: PendingWrite, object_type: str, uuid: UUID, name: str) -> audit.Subject:
    """The workspace that has the object's namespace sees the entry."""
    namespace = write.target.namespace
    workspace = Workspace.objects.filter(namespaces__name=namespace).first() if namespace else None
    return audit.Subject(object_type, uuid, name, workspace, write.cluster.name, namespace)
