"""Updates the stored queues to match a listing of the cluster's. Only what differs is written."""

from dataclasses import dataclass
from typing import Any

from django.db.models import F

from clusters.connections.models import Cluster
from clusters.kube.resources import QUEUE, Manifest
from clusters.writes.models import PendingWrite
from core.accounts.actor import Actor
from core.audit import services as audit
from core.audit.audited_edits import State
from core.db.bulk_write import Changes
from queues.models import DeletedQueue, Queue, QueueSource, QueueState
from queues.spec import Spec, overrides_of

OBJECT_TYPE = "queue"
STATES = {"": QueueState.NOT_READY} | {state.label: state for state in QueueState}


@dataclass(frozen=True)
class Difference:
    new: list[Manifest]
    changed: list[tuple[Queue, Manifest]]
    gone: list[Queue]

    def __bool__(self) -> bool:
        return bool(self.new or self.changed or self.gone)


def compare(cluster: Cluster, manifests: list[Manifest]) -> Difference:
    """Compare by UID, so that a queue that was created again under its old name is a new one."""
    # A pending write would look like a change made elsewhere, and a new queue would be stored without its workspaces.
    pending = {write.target.name for write in PendingWrite.objects.to(cluster, QUEUE)}
    rows = {row.uid: row for row in cluster.queues.exclude(name__in=pending)}
    live = {item["metadata"]["uid"]: item for item in manifests if item["metadata"]["name"] not in pending}
    return Difference(
        new=[manifest for uid, manifest in live.items() if uid not in rows],
        changed=[(row, live[uid]) for uid, row in rows.items() if uid in live and _differs(row, live[uid])],
        gone=[row for uid, row in rows.items() if uid not in live],
    )


def apply(cluster: Cluster, difference: Difference) -> None:
    """Store what happened outside the portal. Call it in a transaction."""
    if not difference:
        return
    portal = Actor.system()
    for row in difference.gone:
        summary = f"The queue {row} was deleted outside the portal."
        audit.record(portal, "deleted-elsewhere", subject(row), summary, before=audited(row))
        delete(row)
    changes = Changes()
    for row, manifest in difference.changed:
        if fields := Spec.of(manifest).changed_from(row.spec):
            before = audited(row)
            summary = f"The queue {row} was changed outside the portal: {', '.join(fields)}."
            after = before | Spec.of(manifest).as_dict()
            audit.record(portal, "changed-elsewhere", subject(row), summary, before=before, after=after)
            row.version += 1
            take(row, manifest).save()
        else:
            # What a queue has allocated changes with every pod that starts in it.
            changes.set(row, _copied(manifest))
    changes.save()
    _create(cluster, difference.new)
    outdate_listings(cluster)


def delete(row: Queue) -> None:
    """Delete the row, but keep what protects the queue, in case a tool such as Helm creates it again."""
    kept = {name: getattr(row, name) for name in ("alias", "recyclable", "workspaces_changed_at")}
    deleted, _ = DeletedQueue.objects.update_or_create(cluster=row.cluster, name=row.name, defaults=kept)
    deleted.workspaces.set(row.workspaces.all())
    row.delete()


def _create(cluster: Cluster, manifests: list[Manifest]) -> None:
    rows = Queue.objects.bulk_create(
        take(Queue(cluster=cluster, recyclable=Spec.of(manifest).reclaimable), manifest) for manifest in manifests
    )
    by_name = {row.name: row for row in rows}
    for deleted in cluster.deleted_queues.filter(name__in=by_name):
        row = by_name[deleted.name]
        row.alias, row.workspaces_changed_at = deleted.alias, deleted.workspaces_changed_at
        row.recyclable = row.recyclable and deleted.recyclable
        row.save()
        row.workspaces.set(deleted.workspaces.all())
        deleted.delete()
        summary = f"The queue {row} was created again outside the portal, and keeps its workspaces and Recyclable."
        audit.record(Actor.system(), "created-elsewhere", subject(row), summary, after=audited(row))


def take(row: Queue, manifest: Manifest) -> Queue:
    for name, value in _copied(manifest).items():
        setattr(row, name, value)
    return row


def outdate_listings(cluster: Cluster) -> None:
    QueueSource.objects.filter(cluster=cluster).update(revision=F("revision") + 1)


def state_of(manifest: Manifest) -> QueueState:
    return STATES.get((manifest.get("status") or {}).get("state") or "", QueueState.UNKNOWN)


def audited(row: Queue) -> State:
    workspaces = sorted(row.grants.values_list("workspace__name", flat=True))
    return {
        "name": row.name,
        "alias": row.alias,
        "recyclable": row.recyclable,
        "workspaces": workspaces,
        **row.settings,
    }


def subject(row: Queue) -> audit.Subject:
    # An entry may name several workspaces, so it is for platform roles only.
    return audit.Subject(OBJECT_TYPE, row.uuid, row.name, cluster=row.cluster.name)


def _differs(row: Queue, manifest: Manifest) -> bool:
    return any(getattr(row, name) != value for name, value in _copied(manifest).items())


def _copied(manifest: Manifest) -> dict[str, Any]:
    spec = Spec.of(manifest)
    return {
        "name": manifest["metadata"]["name"],
        "uid": manifest["metadata"]["uid"],
        "settings": spec.as_dict(),
        "weight": spec.weight,
        "overrides": overrides_of(manifest),
        "state": state_of(manifest),
        "allocated": (manifest.get("status") or {}).get("allocated") or {},
    }
