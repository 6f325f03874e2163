"""Every change to a queue: checked against the cluster as it is now, applied immediately, and audited."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError

from clusters.adapters.steps.base import Ref
from clusters.connections.models import Cluster
from clusters.kube.client import ApiError, KubeClient
from clusters.kube.resources import QUEUE
from clusters.kube.writing import was_refused
from clusters.writes.client import AuditedClient
from clusters.writes.intents import Intent
from core.accounts.actor import Actor
from core.accounts.models import Workspace
from core.audit.audited_edits import reverting
from core.audit.models import Entry
from core.db.trial import current_trial
from core.db.versioning import locked, saving
from core.errors import Conflict, Unreachable
from core.wording import some_of
from queues import commands, store, sync
from queues.drafts import Draft, changes_spec, draft, tree_of
from queues.installation import read_installation
from queues.intents import DeleteQueue, SaveQueue, overrule_pending
from queues.models import CLOSED_STATES, Queue, QueueState
from queues.spec import DEFAULT, ROOT, SPEC_FIELDS, Spec, amount, patch_between
from queues.tree_rules import children_of
from queues.users import QueueUsers

COMMAND_WAIT_SECONDS = 3.0
NAMED_FIELD = re.compile(rf"\b({'|'.join(SPEC_FIELDS)}|(?<=metadata\.)name)\b", re.IGNORECASE)


def create_queue(
    actor: Actor, *, cluster: Cluster, recorded_by: Callable[[SaveQueue], Intent] = lambda save: save, **fields: Any
) -> Queue:
    """`recorded_by` wraps the intent, for a caller that saves more in the transaction that records the queue."""
    actor.require_admin()
    with sync.writing(cluster) as kube:
        wanted = draft(cluster, None, fields, read_installation(kube))
        check_new_parent(QueueUsers(kube), cluster, wanted.spec, Spec())
        spec = {"weight": wanted.spec.weight, "reclaimable": wanted.spec.reclaimable} | wanted.spec.patch_from(Spec())
        manifest = {"metadata": {"name": wanted.name}, "spec": spec}
        with _refusals_at_their_fields():
            AuditedClient(actor, cluster, kube).create(QUEUE, manifest, recorded_by(SaveQueue.of(None, wanted)))
        return cluster.queues.get(name=wanted.name)


def update_queue(actor: Actor, queue: Queue, *, version: int | None = None, **changes: Any) -> Queue:
    actor.require_admin()
    cluster = queue.cluster
    if queue.name == ROOT:
        raise Conflict(why_not_editable(queue))
    if current_trial():
        # Of all that an edit can change, only switching Recyclable on hands work to the policies.
        queue = _current(queue, version)
        wanted = draft(cluster, queue, changes)
        return _save_edit(actor, queue, wanted) if wanted.recyclable > queue.recyclable else queue
    sync.before_listing(only=cluster)
    # What only the portal knows needs no cluster, so that Recyclable can always be switched off.
    with sync.exclusive(cluster):
        queue = _current(queue, version)
        if not changes_spec(queue, changes):
            return _save_edit(actor, queue, draft(cluster, queue, changes), given=changes)
    with sync.writing(cluster) as kube:
        queue = _current(queue, version)
        if why := why_not_editable(queue):
            raise Conflict(why)
        wanted = draft(cluster, queue, changes, read_installation(kube))
        check_new_parent(QueueUsers(kube), cluster, wanted.spec, queue.spec)
        if wanted.spec == queue.spec:
            return _save_edit(actor, queue, wanted)
        # No resource version: the scheduler keeps rewriting the status, and the patch names only what changes.
        seen = {"metadata": {"name": queue.name, "uid": queue.uid}}
        patch = patch_between(queue.spec, queue.overrides, wanted.spec, queue.overrides)
        with _refusals_at_their_fields():
            AuditedClient(actor, cluster, kube).patch(QUEUE, seen, patch, SaveQueue.of(queue, wanted))
        return _current(queue)


@saving()
def stop_recycling(actor: Actor, queue: Queue) -> None:
    """Unlike `update_queue`, it never calls the cluster, and so can be part of a larger transaction."""
    actor.require_admin()
    with sync.exclusive(queue.cluster):
        queue = _current(queue)
        _save_edit(actor, queue, draft(queue.cluster, queue, {"recyclable": False}), given=["recyclable"])


@reverting()
def revert_queue(actor: Actor, entry: Entry) -> None:
    queue = Queue.objects.filter(uuid=entry.object_uuid).first()
    if queue is None or store.audited(queue) != entry.after:
        raise Conflict(f"{entry.object_name} has changed since.")
    update_queue(actor, queue, version=queue.version, **entry.before or {})


def delete_queue(actor: Actor, queue: Queue) -> None:
    actor.require_admin()
    with sync.writing(queue.cluster) as kube:
        queue = _current(queue)
        if why := why_not_deletable(QueueUsers(kube), queue):
            raise Conflict(why)
        try:
            commands.recall(kube, queue)
            AuditedClient(actor, queue.cluster, kube).delete(Ref(QUEUE, "", queue.name, queue.uid), DeleteQueue())
        except ApiError as error:
            if _is_objection(error):
                raise Conflict(f"The cluster refused: {error.message}") from None
            raise


def set_open(actor: Actor, queue: Queue, *, is_open: bool) -> bool:
    """Ask Volcano's controller to open or close it. Returns whether it has done so within a few seconds.

    Raises Conflict if it has refused by then. Otherwise a later pass logs the outcome.
    """
    actor.require_admin()
    verb = "open" if is_open else "close"
    wanted = commands.GOALS[verb]
    with sync.writing(queue.cluster) as kube:
        queue = _current(queue)
        if queue.name == ROOT:
            raise Conflict("Volcano keeps root open.")
        parent = queue.cluster.queues.filter(name=queue.spec.parent, state__in=CLOSED_STATES).first()
        if is_open and parent:
            raise Conflict(f"{queue} is under {parent}, which is {parent.state}. Open that one first.")
        commands.recall(kube, queue)
        if queue.state in wanted:
            return True
        commands.send(actor, kube, queue, verb)
    reached = _reaches(kube, queue, wanted)
    sync.sync([queue.cluster], sync.LIST_LIMIT_SECONDS)
    with suppress(Unreachable, Queue.DoesNotExist):
        queue.refresh_from_db()
        if (failure := commands.settle(kube, queue)) and not reached:
            raise Conflict(failure)
    return reached


def why_not_editable(queue: Queue) -> str:
    if queue.name == ROOT:
        return "root is the top of Volcano's tree, and Volcano manages it."
    if queue.is_frozen:
        return (
            f"Volcano refuses edits while the state of {queue} is {queue.get_state_display()}. "
            "Reopen it to change more than its alias, its workspaces and Recyclable."
        )
    return ""


def why_not_deletable(users: QueueUsers, queue: Queue) -> str:
    """Volcano's job counters and the state Closed both say nothing about what runs, so the jobs are listed."""
    if queue.name == ROOT:
        return "root is the top of Volcano's tree, and cannot be deleted."
    instead = "" if queue.state in CLOSED_STATES else " Close it instead, so that it takes no new jobs."
    if queue.name == DEFAULT:
        return f"default takes the jobs that name no queue, and cannot be deleted.{instead}"
    if children := children_of(tree_of(queue.cluster), queue.name):
        return f"{queue} is the parent of {some_of(children)}. Move or delete those first.{instead}"
    if teams := _default_of(queue.name):
        return f"{queue} is the default queue of {teams}. Change that setting of the workspace first."
    if work := users.of([queue.name]):
        return f"{queue} has unfinished work, which could never be scheduled again: {some_of(work)}.{instead}"
    return ""


def _current(queue: Queue, version: int | None = None) -> Queue:
    with saving():
        return locked(queue, version)


@saving()
def _save_edit(actor: Actor, queue: Queue, wanted: Draft, *, given: Iterable[str] = ()) -> Queue:
    overrule_pending(queue, given)
    return SaveQueue.of(queue, wanted).save_edit(actor, locked(queue))


def check_new_parent(users: QueueUsers, cluster: Cluster, spec: Spec, old: Spec) -> None:
    """Only a leaf takes jobs, and a job left in a parent can stop scheduling for the whole cluster."""
    if not spec.parent or spec.parent == old.parent or children_of(tree_of(cluster), spec.parent):
        return
    if teams := _default_of(spec.parent):
        raise ValidationError({"parent": f"A parent cannot hold jobs, and {spec.parent} is the default of {teams}."})
    if jobs := users.of([spec.parent]):
        raise ValidationError({"parent": f"A parent cannot hold jobs, and {spec.parent} has {some_of(jobs)}."})
    if amount(cluster.queues.get(name=spec.parent).allocated, "pods"):
        raise ValidationError({"parent": f"A parent cannot hold jobs, and {spec.parent} has pods allocated."})


def _default_of(name: str) -> str:
    return some_of(Workspace.objects.filter(default_queue=name).values_list("name", flat=True))


def _reaches(kube: KubeClient, queue: Queue, states: tuple[QueueState, ...]) -> bool:
    deadline = time.monotonic() + COMMAND_WAIT_SECONDS
    # The Command has been sent, so a failure here only leaves its outcome unknown.
    with suppress(Unreachable):
        while time.monotonic() < deadline:
            if store.state_of(kube.get(QUEUE, queue.name) or {}) in states:
                return True
            time.sleep(0.1)
    return False


def _is_objection(error: ApiError) -> bool:
    """Whether the refusal is about what was sent, and not about the portal's account or the server."""
    return was_refused(error, 400, 422) or (was_refused(error, 403) and "denied" in error.message)


@contextmanager
def _refusals_at_their_fields() -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if was_refused(error, 404):
            raise Conflict("Volcano is not installed in this cluster, so it has no queues.") from None
        if not _is_objection(error):
            raise
        causes = [
            ": ".join(filter(None, [cause.get("field"), cause.get("message")]))
            for cause in error.details.get("causes") or ()
        ]
        by_field: dict[str, list[str]] = {}
        for text in causes or [error.message]:
            named = NAMED_FIELD.search(text.rpartition("denied")[2])
            by_field.setdefault(named[1].lower() if named else NON_FIELD_ERRORS, []).append(
                f"The cluster refused: {text}"
            )
        raise ValidationError(by_field) from None
