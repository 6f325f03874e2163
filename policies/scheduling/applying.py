"""Enables, disables and reapplies policies by writing the scheduler's ConfigMap. Never call it in a transaction."""

import hashlib
from dataclasses import dataclass
from typing import Any

from clusters.connections.connect import kube_for
from clusters.volcano.scheduler_config import live_config
from clusters.volcano.schedulers import Scheduler
from clusters.writes.client import settle
from core.accounts.actor import Actor, require
from core.accounts.visibility import text_for
from core.audit import services as audit
from core.audit.audited_edits import invalid_as_conflict
from core.db.versioning import locked, saving
from core.errors import Conflict
from core.ui.line_diff import Diff, compare
from policies.scheduling import checks, config_map, records, schedulers
from policies.scheduling.config_map import BUSY, Live, pending_for
from policies.scheduling.models import SchedulingPolicy, Target

SUB_PATH = "The scheduler mounts this file with subPath, so it sees a change only once its pod is restarted."
LEAVE = "You can still disable the policy without restoring anything."


@dataclass(frozen=True)
class Plan:
    """What enabling would do now."""

    scheduler: Scheduler
    other_namespaces: list[str]
    question: str
    replaces: SchedulingPolicy | None
    diff: Diff
    warnings: list[str]
    fingerprint: str


def fingerprint_of(place: object, text: str | None) -> str:
    """Ties a confirmation to the ConfigMap and the text that were shown."""
    return hashlib.sha256(repr((str(place), text)).encode()).hexdigest()[:32]


def plan_enabling(actor: Actor, policy: SchedulingPolicy) -> Plan:
    require(actor.reads_everything, "Only platform roles may see what enabling would do.")
    kube = kube_for(policy.cluster)
    choice = schedulers.choose(kube, policy.namespace)
    scheduler = choice.scheduler
    if not scheduler.config_map:
        raise Conflict(f"The scheduler {scheduler} is not configured by a ConfigMap, so there is nothing to write.")
    with invalid_as_conflict(f"{policy} cannot be enabled."):
        warnings = checks.check_for_scheduler(policy.config, policy.volcano_version, scheduler)
    live = live_config(kube, scheduler)
    warnings += checks.change_warnings(live.text, policy.config, policy.volcano_version)
    warnings += [text for text in (live.problem, SUB_PATH if scheduler.mounts_sub_path else "") if text]
    target = Target.objects.filter(**_place(policy, scheduler)).first()
    return Plan(
        scheduler,
        choice.other_namespaces,
        choice.question,
        replaces=target.policy if target else None,
        diff=compare(text_for(actor, live.text), text_for(actor, policy.config)),
        warnings=list(dict.fromkeys([*policy.warnings, *warnings])),
        fingerprint=fingerprint_of(f"{scheduler.namespace}/{scheduler.config_map}", live.text),
    )


def enable_policy(
    actor: Actor,
    policy: SchedulingPolicy,
    *,
    confirm: bool = False,
    version: int | None = None,
    fingerprint: str = "",
    must_change: bool = False,
) -> SchedulingPolicy:
    """With `must_change`, it is a conflict if the policy is already enabled."""
    actor.require_admin()
    policy = current(policy, version)
    if policy.enabled and must_change:
        raise Conflict(f"{policy} is already enabled, so nothing was written.")
    if policy.enabled:
        _require_no_drift(*_in_force(policy))
        return policy
    plan = plan_enabling(actor, policy)
    if plan.question and not confirm:
        raise Conflict(f"{plan.question} Confirm to go ahead.")
    target = _settled(Target.objects.get_or_create(**_place(policy, plan.scheduler))[0])
    live = config_map.read(target)
    if not live.resource_version:
        raise Conflict(f"The scheduler's ConfigMap {target} does not exist. Repair Volcano's installation first.")
    if target.policy:
        _require_no_drift(target, live)
    _require_seen(target, live, fingerprint)
    original = target.original if target.policy else live.text
    return config_map.write(actor, target, policy, live, "enabled", policy.config, original=original)


def disable_policy(
    actor: Actor, policy: SchedulingPolicy, *, restore: bool = True, must_change: bool = False
) -> SchedulingPolicy:
    """Without `restore` the cluster is not called. Use that when the cluster or its Volcano no longer exists."""
    actor.require_admin()
    if not restore:
        return _disable_without_restoring(actor, policy, must_change)
    policy = current(policy)
    if not policy.enabled:
        return _already_disabled(policy, must_change)
    target, live = _in_force(policy)
    _require_no_drift(target, live)
    return config_map.write(actor, target, policy, live, "disabled", target.original, original=None)


def apply_edit(
    actor: Actor, policy: SchedulingPolicy, edited: SchedulingPolicy, note: str, verb: str
) -> SchedulingPolicy:
    target, live = _in_force(policy)
    _require_no_drift(target, live)
    edited.warnings += checks.check_for_scheduler(edited.config, edited.volcano_version, _reader(target))
    changes = {name: getattr(edited, name) for name in ("name", "volcano_version", "config", "warnings")}
    return config_map.write(
        actor, target, policy, live, verb, edited.config, original=target.original, changes=changes, note=note
    )


def adopt_drift(actor: Actor, policy: SchedulingPolicy, *, note: str = "", fingerprint: str = "") -> SchedulingPolicy:
    actor.require_admin()
    policy = current(policy)
    target, live = _in_force(policy)
    _require_drift(target, live, fingerprint)
    if live.text is None:
        raise Conflict(f"The key {target.key} has been removed, so there is nothing to adopt. Reapply instead.")
    with invalid_as_conflict("The live configuration cannot be adopted."):
        config, warnings = checks.checked(live.text, policy.volcano_version, policy.config)
        warnings += checks.check_for_scheduler(config, policy.volcano_version, _reader(target))
    # The text stays as its author wrote it, unless the checks corrected something.
    text = live.text if checks.same_meaning(live.text, config) else config
    changes = {"config": config, "warnings": warnings} if config != policy.config else {}
    note = note or "Adopted from the cluster."
    return config_map.write(
        actor, target, policy, live, "adopted", text, original=target.original, changes=changes, note=note
    )


def reapply_policy(actor: Actor, policy: SchedulingPolicy, *, fingerprint: str = "") -> SchedulingPolicy:
    actor.require_admin()
    policy = current(policy)
    target, live = _in_force(policy)
    _require_drift(target, live, fingerprint)
    # The drift may be an upgrade of Volcano.
    with invalid_as_conflict(f"{policy} cannot be reapplied."):
        checks.check_for_scheduler(policy.config, policy.volcano_version, _reader(target))
    return config_map.write(actor, target, policy, live, "reapplied", policy.config, original=live.text)


def require_in_step(policy: SchedulingPolicy) -> None:
    """Raise Conflict if the ConfigMap no longer contains what the portal wrote for this policy."""
    for target in Target.objects.filter(policy=policy):
        _require_no_drift(target, config_map.read(target))


def current(policy: SchedulingPolicy, version: int | None = None) -> SchedulingPolicy:
    """Read it again, after settling any write for it that was interrupted."""
    settle(pending_for(policy))
    with saving():
        return locked_at_rest(policy, version)


def locked_at_rest(policy: SchedulingPolicy, version: int | None = None) -> SchedulingPolicy:
    policy = locked(policy, version)
    if pending_for(policy).exists():
        raise Conflict(BUSY)
    return policy


def _already_disabled(policy: SchedulingPolicy, must_change: bool) -> SchedulingPolicy:
    if must_change:
        raise Conflict(f"{policy} is already disabled, so nothing was changed.")
    return policy


@saving()
def _disable_without_restoring(actor: Actor, policy: SchedulingPolicy, must_change: bool) -> SchedulingPolicy:
    target = config_map.target_of(policy)
    if target is None:
        return _already_disabled(locked(policy), must_change)
    # A write that can no longer arrive is given up, and its intent is kept in the audit entry.
    unfinished = pending_for(target).expired().first()
    pending_for(target).expired().delete()
    target, policy = Target.objects.select_for_update().get(pk=target.pk), locked(policy)
    if pending_for(target).exists():
        raise Conflict(BUSY)
    if target.policy != policy and not unfinished:
        return _already_disabled(policy, must_change)
    before = {"enabled": policy.enabled, "config_map": str(target), "original": target.original}
    if unfinished:
        before["unfinished_write"] = unfinished.intent
    Target.objects.filter(policy=policy).update(policy=None, trouble="")
    policy.enabled = False
    policy.save(update_fields=["enabled", "updated_at"])
    summary = f"Disabled {policy}, and left the ConfigMap {target} as it is. This entry holds its original text."
    audit.record(actor, "disabled", records.subject(policy), summary, before=before, after={"enabled": False})
    return policy


def _in_force(policy: SchedulingPolicy) -> tuple[Target, Live]:
    target = Target.objects.filter(policy=policy).first()
    if target is None or _settled(target).policy != policy:
        raise Conflict(f"{policy} is not enabled.")
    live = config_map.read(target)
    if not live.resource_version:
        raise Conflict(f"The ConfigMap {target} no longer exists. {LEAVE}")
    return target, live


def _settled(target: Target) -> Target:
    """Read the target again, after settling its pending write. It is a conflict if that write may still arrive."""
    settle(pending_for(target))
    if pending_for(target).exists():
        raise Conflict(BUSY)
    target.refresh_from_db()
    return target


def _reader(target: Target) -> Scheduler:
    scheduler = schedulers.reader_of(kube_for(target.cluster), target)
    if scheduler is None:
        raise Conflict(f"No scheduler reads the ConfigMap {target} any more. Disable the policy first.")
    return scheduler


def _require_no_drift(target: Target, live: Live) -> None:
    if live.text != target.written:
        raise Conflict(
            f"The ConfigMap {target} was changed outside the portal. "
            f"On the page of {target.policy}, adopt that change or reapply the policy first."
        )


def _require_drift(target: Target, live: Live, fingerprint: str) -> None:
    if live.text == target.written:
        raise Conflict(f"The ConfigMap {target} has not drifted: it holds what the portal wrote.")
    _require_seen(target, live, fingerprint)


def _require_seen(target: Target, live: Live, fingerprint: str) -> None:
    if fingerprint and fingerprint != fingerprint_of(target, live.text):
        raise Conflict(f"The ConfigMap {target} has changed since. Look at what it holds now before you go on.")


def _place(policy: SchedulingPolicy, scheduler: Scheduler) -> dict[str, Any]:
    return {
        "cluster": policy.cluster,
        "namespace": scheduler.namespace,
        "config_map": scheduler.config_map,
        "key": scheduler.config_key,
    }
