"""What the portal saves about a queue once the cluster has accepted a change to it."""

from collections.abc import Iterable
from typing import Any

from django.utils import timezone

from actions.passes import request_pass
from clusters.kube.resources import Manifest
from clusters.writes.intents import Intent, is_deleted
from clusters.writes.models import PendingWrite
from core.accounts.actor import Actor
from core.accounts.models import Workspace
from core.audit import services as audit
from core.audit.audited_edits import commit_edit
from queues import store
from queues.drafts import Draft
from queues.models import Queue
from queues.spec import AMOUNT_FIELDS, Spec, amount


class SaveQueue(Intent, frozen=True, tag="save-queue"):
    """Creates or edits a queue. Both mappings hold only the fields that change."""

    spec: dict[str, Any]
    # What only the portal knows: alias, recyclable, and the IDs of the workspaces.
    portal_fields: dict[str, Any]

    @classmethod
    def of(cls, queue: Queue | None, wanted: Draft) -> "SaveQueue":
        new = {"alias": wanted.alias, "recyclable": wanted.recyclable, "workspaces": _ids(wanted.workspaces)}
        old = queue and {
            "alias": queue.alias,
            "recyclable": queue.recyclable,
            "workspaces": _ids(queue.workspaces.all()),
        }
        return cls(
            {name: getattr(wanted.spec, name) for name in wanted.spec.changed_from(queue.spec if queue else Spec())},
            {name: value for name, value in new.items() if not old or old[name] != value},
        )

    def has_arrived(self, write: PendingWrite, live: Manifest | None) -> bool:
        return live is not None and _in_numbers(self.spec).items() <= _in_numbers(Spec.of(live).as_dict()).items()

    def record(self, write: PendingWrite, live: Manifest | None) -> None:
        if write.target.uid:
            self.save_edit(write.actor, stored_queue(write), live)
            return
        write.cluster.deleted_queues.filter(name=write.target.name).delete()
        queue = self._save(Queue(cluster=write.cluster, creator=write.actor.name), live)
        summary = f"Created the queue {queue}."
        audit.record(write.actor, "created", store.subject(queue), summary, after=store.audited(queue))

    def save_edit(self, actor: Actor, queue: Queue, live: Manifest | None = None) -> Queue:
        """Call it in a transaction. An edit of only the portal's fields has no `live`."""
        before = store.audited(queue)
        self._save(queue, live)
        commit_edit(actor, queue, store.subject(queue), before, store.audited(queue), reversible=True)
        if queue.recyclable != before["recyclable"]:
            request_pass(actor, queue.cluster)
        return queue

    def _save(self, queue: Queue, live: Manifest | None) -> Queue:
        fields = self.portal_fields
        queue.alias, queue.recyclable = fields.get("alias", queue.alias), fields.get("recyclable", queue.recyclable)
        if "workspaces" in fields:
            queue.workspaces_changed_at = timezone.now()
        (store.take(queue, live) if live else queue).save()
        if "workspaces" in fields:
            queue.workspaces.set(Workspace.objects.filter(pk__in=fields["workspaces"]))
        store.outdate_listings(queue.cluster)
        return queue


class DeleteQueue(Intent, frozen=True, tag="delete-queue"):
    def has_arrived(self, write: PendingWrite, live: Manifest | None) -> bool:
        return is_deleted(live)

    def record(self, write: PendingWrite, live: Manifest | None) -> None:
        queue = stored_queue(write)
        summary = f"Deleted the queue {queue}."
        audit.record(write.actor, "deleted", store.subject(queue), summary, before=store.audited(queue))
        store.delete(queue)
        store.outdate_listings(write.cluster)


def stored_queue(write: PendingWrite) -> Queue:
    """The row exists, since a sync skips a queue while a write to it is pending."""
    return Queue.objects.select_for_update().get(cluster=write.cluster, uid=write.target.uid)


def overrule_pending(queue: Queue, names: Iterable[str]) -> None:
    """An earlier edit whose answer was lost must not set these portal fields when it is recorded later."""
    pending = PendingWrite.objects.filter(cluster=queue.cluster, stored_target__uid=queue.uid)
    for write in pending.filter(intent__type="save-queue").select_for_update():
        for name in names:
            write.intent["portal_fields"].pop(name, None)
        write.save(update_fields=["intent"])


def _ids(workspaces: Any) -> list[int]:
    return sorted(workspace.pk for workspace in workspaces)


def _in_numbers(spec: dict[str, Any]) -> dict[str, Any]:
    """Volcano may respell an amount, such as 1000m as 1."""
    return spec | {name: {one: amount(spec[name], one) for one in spec[name]} for name in AMOUNT_FIELDS if name in spec}
