"""Reads and writes the scheduler's ConfigMap, and saves what each write means for the policies."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Q

from clusters.connections.connect import kube_for
from clusters.kube.manifests import field_at
from clusters.kube.resources import CONFIG_MAP, Manifest
from clusters.kube.writing import was_refused
from clusters.writes.client import AuditedClient
from clusters.writes.intents import INTERRUPTED, Intent
from clusters.writes.models import PendingWrite, PendingWriteQuerySet
from core.accounts.actor import Actor
from core.audit import services as audit
from core.audit.models import Outcome
from core.db.versioning import locked
from core.errors import Conflict, Unreachable
from policies.scheduling import records
from policies.scheduling.models import Load, SchedulingPolicy, Target

BUSY = "Another change to this scheduler's configuration is being written. Try again in a moment."


@dataclass(frozen=True)
class Live:
    text: str | None
    # Both are empty when the ConfigMap does not exist.
    uid: str = ""
    resource_version: str = ""


class ConfigChange(Intent, frozen=True, tag="scheduler-config"):
    target_id: int
    policy_id: int
    # The audit log's: enabled, disabled, updated, rolled_back, adopted or reapplied.
    verb: str
    found: str | None
    text: str | None
    # What disabling will restore.
    original: str | None
    # The policy's fields that change with the write.
    changes: dict[str, Any] = {}
    note: str = ""

    def has_arrived(self, write: PendingWrite, live: Manifest | None) -> bool:
        text = field_at(live or {}, ("data", Target.objects.get(pk=self.target_id).key))
        # A third text hides whether the write arrived. This choice keeps the original, and shows that text as drift.
        return text == self.text or (write.is_expired and text != self.found and self.verb != "disabled")

    def record(self, write: PendingWrite, live: Manifest | None) -> None:
        actor, target = write.actor, Target.objects.select_for_update().get(pk=self.target_id)
        policy = SchedulingPolicy.objects.select_for_update().get(pk=self.policy_id)
        if self.verb == "enabled":
            replaced = locked(target.policy) if target.policy else None
            if replaced:
                self._switch(actor, replaced, target, f"Disabled {replaced}, since {policy} took its place.")
            self._switch(actor, policy, target, f"Enabled {policy} in the ConfigMap {target}.", replaced)
        elif self.verb == "disabled":
            self._switch(actor, policy, target, f"Disabled {policy}, and restored the ConfigMap {target}.")
        elif self.changes:
            self._edit(actor, policy)
        else:
            summary = f"{self.verb.capitalize()} {policy} after the ConfigMap {target} was changed outside the portal."
            before, after = {"live": self.found}, {"live": self.text}
            audit.record(actor, self.verb, records.subject(policy), summary, before=before, after=after)
        Target.objects.filter(pk=target.pk).update(
            policy=None if self.verb == "disabled" else policy,
            original=self.original,
            written=self.text,
            # After a crash, this is long before now.
            written_at=write.created_at,
            load=Load.NOT_CONFIRMED,
            load_detail="",
            trouble="",
        )

    def record_failure(self, write: PendingWrite, refusal: Unreachable | None) -> None:
        target = Target.objects.get(pk=self.target_id)
        summary = f"Could not write the ConfigMap {target}. {refusal or INTERRUPTED}"
        audit.record(write.actor, "write_failed", records.target_subject(target), summary, outcome=Outcome.FAILED)

    def _switch(
        self,
        actor: Actor,
        policy: SchedulingPolicy,
        target: Target,
        summary: str,
        replaced: SchedulingPolicy | None = None,
    ) -> None:
        before = {"enabled": policy.enabled, "config_map": str(target), "live": self.found}
        policy.enabled = not policy.enabled
        policy.save(update_fields=["enabled", "updated_at"])
        after = before | {"enabled": policy.enabled, "live": self.text}
        if replaced:
            before |= {"replaced": str(replaced.uuid), "replaced_version": replaced.version}
        verb = "enabled" if policy.enabled else "disabled"
        audit.record(actor, verb, records.subject(policy), summary, before=before, after=after, reversible=True)

    def _edit(self, actor: Actor, policy: SchedulingPolicy) -> None:
        before = records.state(policy)
        for name, value in self.changes.items():
            # The write has happened, so a name that was taken meanwhile must not keep it from being recorded.
            if name != "name" or not SchedulingPolicy.objects.filter(name=value).exists():
                setattr(policy, name, value)
        records.save_edit(actor, policy, before, self.note, self.verb)


def pending_for(owner: Target | SchedulingPolicy) -> PendingWriteQuerySet:
    field = "target_id" if isinstance(owner, Target) else "policy_id"
    return PendingWrite.objects.filter(intent__type="scheduler-config", **{f"intent__{field}": owner.pk})


def target_of(policy: SchedulingPolicy) -> Target | None:
    """The target in which the policy is in effect, or to which it is being written."""
    write = pending_for(policy).first()
    return Target.objects.filter(Q(pk=write.intent["target_id"]) if write else Q(policy=policy)).first()


def read(target: Target) -> Live:
    found = kube_for(target.cluster).get(CONFIG_MAP, target.config_map, target.namespace)
    if found is None:
        return Live(None)
    return Live(field_at(found, ("data", target.key)), found["metadata"]["uid"], found["metadata"]["resourceVersion"])


def write(
    actor: Actor, target: Target, policy: SchedulingPolicy, live: Live, verb: str, text: str | None, **more: Any
) -> SchedulingPolicy:
    """It is a conflict if the target, the policy or the ConfigMap has changed since the caller read them."""
    # PostgreSQL cannot store it, so the text could not be put back.
    if "\0" in (live.text or ""):
        raise Conflict(f"The ConfigMap {target} holds a NUL character, which YAML does not allow. Remove it first.")

    def require_unchanged() -> None:
        if locked(policy, policy.version).enabled != policy.enabled:
            raise Conflict(f"{policy} was enabled or disabled a moment ago. Load it again.")
        if not Target.objects.filter(pk=target.pk, policy=target.policy, written_at=target.written_at).exists():
            raise Conflict(BUSY)

    client = AuditedClient(actor, target.cluster, kube_for(target.cluster), require_unchanged)
    place = {"namespace": target.namespace, "name": target.config_map}
    seen = {"metadata": place | {"uid": live.uid, "resourceVersion": live.resource_version}}
    intent = ConfigChange(target.pk, policy.pk, verb, live.text, text, **more)
    try:
        client.patch(CONFIG_MAP, seen, {"data": {target.key: text}}, intent)
    except Unreachable as error:
        if was_refused(error):
            raise Unreachable(f"The ConfigMap {target} was not written, so nothing was saved. {error}") from None
        raise
    return SchedulingPolicy.objects.get(pk=policy.pk)
