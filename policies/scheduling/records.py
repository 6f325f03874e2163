"""Versions and audit entries. Each function runs inside its caller's transaction."""

from django.utils import timezone

from core.accounts.actor import Actor
from core.audit import services as audit
from core.audit.audited_edits import State
from policies.scheduling.models import POLICY_TYPE, PolicyVersion, SchedulingPolicy, Target

FIELDS = ("name", "cluster", "volcano_version", "namespace", "config")


def state(policy: SchedulingPolicy) -> State:
    return {field: getattr(policy, field) for field in FIELDS} | {"cluster": policy.cluster.name}


def subject(policy: SchedulingPolicy) -> audit.Subject:
    return audit.Subject(POLICY_TYPE, policy.uuid, policy.name, cluster=policy.cluster.name, namespace=policy.namespace)


def target_subject(target: Target) -> audit.Subject:
    """Events that change no policy use this subject, so that the policy's last entry stays revertible."""
    return audit.Subject(
        "scheduler-config", target.uuid, str(target), cluster=target.cluster.name, namespace=target.namespace
    )


def save_version(actor: Actor, policy: SchedulingPolicy, note: str) -> None:
    now = timezone.now()
    latest = policy.versions.values_list("version", flat=True).first() or 0
    policy.version = max(int(f"{now:%Y%m%d%H%M%S}{now.microsecond // 10_000:02}"), latest + 1)
    policy.save()
    PolicyVersion.objects.create(
        policy_uuid=policy.uuid,
        version=policy.version,
        created_at=now,
        author=actor.name,
        note=note,
        **{field: getattr(policy, field) for field in FIELDS if field != "cluster"},
    )


def save_edit(actor: Actor, policy: SchedulingPolicy, before: State, note: str, verb: str = "updated") -> None:
    after = state(policy)
    save_version(actor, policy, note)
    fields = ", ".join(field.replace("_", " ") for field in FIELDS if before[field] != after[field])
    summary = f"Changed {policy}: {fields}. It is now at version {policy.version}."
    audit.record(actor, verb, subject(policy), summary, before=before, after=after, comment=note, reversible=True)
