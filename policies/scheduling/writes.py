"""The one way to write a scheduler's ConfigMap: take the lease, commit the intent, write, commit the outcome.

Whoever finds an intent that a crash left behind reads the ConfigMap, and completes or drops it.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from typing import Any
from uuid import uuid4

from django.db.models import Q, QuerySet
from django.utils import timezone

from clusters.connections.connect import kube_for
from clusters.kube.client import ApiError
from clusters.kube.field_ownership import give_back
from clusters.kube.resources import CONFIG_MAP
from core.accounts.actor import Actor
from core.accounts.models import Token
from core.audit import services as audit
from core.audit.models import Outcome
from core.db.versioning import locked, saving
from core.errors import Conflict, Unreachable
from policies.scheduling import records
from policies.scheduling.models import Load, SchedulingPolicy, Target

# Longer than the minute for which an API server works on a request, so no write can arrive after its lease.
LEASE = timedelta(minutes=2)
BUSY = "Another change to this scheduler's configuration is being written. Try again in a moment."
FREE: dict[str, Any] = {"lease": None, "lease_until": None, "intent": None, "intent_policy": None}


@dataclass(frozen=True)
class Live:
    text: str | None
    # Empty when the ConfigMap does not exist.
    resource_version: str


@dataclass(frozen=True)
class Intent:
    # The audit log's: enabled, disabled, updated, rolled_back, adopted or reapplied.
    verb: str
    found: str | None
    text: str | None
    # What disabling will restore.
    original: str | None
    changes: dict[str, Any] = field(default_factory=dict)
    note: str = ""


def read(target: Target) -> Live:
    config_map = kube_for(target.cluster).get(CONFIG_MAP, target.config_map, target.namespace)
    if config_map is None:
        return Live(None, "")
    return Live((config_map.get("data") or {}).get(target.key), config_map["metadata"]["resourceVersion"])


@contextmanager
def leased(target: Target) -> Iterator[Target]:
    """Gives the target as it is now, with every other writer kept out."""
    settle(target)
    now, lease = timezone.now(), uuid4()
    row = Target.objects.filter(pk=target.pk)
    free = row.filter(Q(lease=None) | Q(lease_until__lt=now), intent_policy=None)
    if not free.update(lease=lease, lease_until=now + LEASE):
        raise Conflict(BUSY)
    try:
        yield row.get()
    finally:
        # An intent whose outcome is unknown keeps the lease.
        row.filter(lease=lease, intent_policy=None).update(**FREE)


def write(actor: Actor, target: Target, policy: SchedulingPolicy, live: Live, intent: Intent) -> SchedulingPolicy:
    """For a leased target, and the policy as it was when the intent was worked out."""
    # PostgreSQL cannot store it, so the text could not be put back.
    if "\0" in (live.text or ""):
        raise Conflict(f"The ConfigMap {target} holds a NUL character, which YAML does not allow. Remove it first.")
    stored = {"intent": asdict(intent), "actor": [actor.name, actor.kind, actor.token.name if actor.token else ""]}
    with saving():
        if not _held(target).update(lease_until=timezone.now() + LEASE):
            raise Conflict(BUSY)
        if locked(policy, policy.version).enabled != policy.enabled:
            raise Conflict(f"{policy} was enabled or disabled a moment ago. Load it again.")
        _held(target).update(intent=stored, intent_policy=policy)
    if intent.text != live.text:
        _patch(actor, target, live, intent)
    _complete(target)
    return SchedulingPolicy.objects.get(pk=policy.pk)


def settle(stale: Target) -> None:
    target = Target.objects.filter(pk=stale.pk).exclude(intent_policy=None).first()
    if target is None:
        return
    actor, intent = _stored(target)
    text = read(target).text
    expired = not is_leased(target)
    # A third text hides whether the write arrived. Take the way that keeps the original, and shows that text as drift.
    if text == intent.text or (expired and text != intent.found and intent.verb != "disabled"):
        _complete(target)
    elif expired:
        _drop(actor, target, "It was interrupted, and the ConfigMap does not hold it.")


def is_leased(target: Target) -> bool:
    return target.lease_until is not None and target.lease_until >= timezone.now()


def _patch(actor: Actor, target: Target, live: Live, intent: Intent) -> None:
    patch = {"metadata": {"resourceVersion": live.resource_version}, "data": {target.key: intent.text}}
    try:
        kube = kube_for(target.cluster)
        give_back(kube, CONFIG_MAP, {}, kube.patch(CONFIG_MAP, target.config_map, target.namespace, patch))
    except Unreachable as error:
        if isinstance(error, ApiError) and error.status < 500:
            _drop(actor, target, str(error))
            if error.status in (404, 409):
                raise Conflict(f"The ConfigMap {target} changed at the same moment, so nothing was saved.") from None
            raise Unreachable(f"The ConfigMap {target} was not written, so nothing was saved. {error}") from None
        with suppress(Unreachable):
            if read(target).text == intent.text:
                return
        raise Unreachable(
            f"{error} Nothing is saved yet. If the write turns out to have arrived, the portal will record it; "
            "otherwise you can try again in two minutes."
        ) from None


@saving()
def _drop(actor: Actor, target: Target, why: str) -> None:
    if _held(target).update(**FREE):
        summary = f"Could not write the ConfigMap {target}. {why}"
        audit.record(actor, "write_failed", records.target_subject(target), summary, outcome=Outcome.FAILED)


@saving()
def _complete(stale: Target) -> None:
    target = _held(stale).select_for_update().first()
    if target is None or target.intent_policy is None:
        return
    actor, intent = _stored(target)
    policy = locked(target.intent_policy)
    if intent.verb == "enabled":
        replaced = locked(target.policy) if target.policy else None
        if replaced:
            _switch(actor, replaced, target, intent, f"Disabled {replaced}, since {policy} took its place.")
        _switch(actor, policy, target, intent, f"Enabled {policy} in the ConfigMap {target}.", replaced)
    elif intent.verb == "disabled":
        _switch(actor, policy, target, intent, f"Disabled {policy}, and restored the ConfigMap {target}.")
    elif intent.changes:
        _edit(actor, policy, intent)
    else:
        summary = f"{intent.verb.capitalize()} {policy} after the ConfigMap {target} was changed outside the portal."
        before, after = {"live": intent.found}, {"live": intent.text}
        audit.record(actor, intent.verb, records.subject(policy), summary, before=before, after=after)
    _held(target).update(
        **FREE,
        policy=None if intent.verb == "disabled" else policy,
        original=intent.original,
        written=intent.text,
        # When the intent was committed, which after a crash is long before now.
        written_at=(target.lease_until or timezone.now()) - LEASE,
        load=Load.NOT_CONFIRMED,
        load_detail="",
        trouble="",
    )


def _switch(
    actor: Actor,
    policy: SchedulingPolicy,
    target: Target,
    intent: Intent,
    summary: str,
    replaced: SchedulingPolicy | None = None,
) -> None:
    before = {"enabled": policy.enabled, "config_map": str(target), "live": intent.found}
    policy.enabled = not policy.enabled
    policy.save(update_fields=["enabled", "updated_at"])
    after = before | {"enabled": policy.enabled, "live": intent.text}
    if replaced:
        before |= {"replaced": str(replaced.uuid), "replaced_version": replaced.version}
    verb = "enabled" if policy.enabled else "disabled"
    audit.record(actor, verb, records.subject(policy), summary, before=before, after=after, reversible=True)


def _edit(actor: Actor, policy: SchedulingPolicy, intent: Intent) -> None:
    before = records.state(policy)
    for name, value in intent.changes.items():
        # The write has happened, so a name that was taken meanwhile must not keep it from being recorded.
        if name != "name" or not SchedulingPolicy.objects.filter(name=value).exists():
            setattr(policy, name, value)
    records.save_edit(actor, policy, before, intent.note, intent.verb)


def _held(target: Target) -> QuerySet[Target]:
    return Target.objects.filter(pk=target.pk, lease=target.lease)


def _stored(target: Target) -> tuple[Actor, Intent]:
    stored: dict[str, Any] = target.intent or {}
    name, kind, token = stored["actor"]
    return Actor(name, kind, token=Token(name=token) if token else None), Intent(**stored["intent"])
