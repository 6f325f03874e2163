"""Every change to a config policy. A change is first worked out as a draft, which a dry run shows."""

import json
from dataclasses import dataclass
from math import inf
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.utils.text import capfirst

from actions.admission.services import enforcement_warnings, policies_changed
from core.accounts.actor import Actor
from core.accounts.models import Workspace, WorkspaceRole
from core.audit import services as audit
from core.audit.audited_edits import State, reverting
from core.audit.models import Entry
from core.db.versioning import locked, saving
from core.documents.credentials import hide_for_storing
from core.documents.document import value_at
from core.documents.findings import dotted
from core.documents.findings_error import refusals_as_invalid
from core.errors import Conflict
from core.options.models import Options
from policies.config import engine
from policies.config.documents import as_stored, canonical, is_json, read_document
from policies.config.engine.limits import FORCED, MAX_SLOTS, PRIORITY_LIMIT
from policies.config.models import GLOBAL_SCOPE, POLICY_TYPE, ConfigPolicy, PolicyType, PolicyVersion
from policies.config.scopes import Slot
from priority.models import PriorityPolicy

# At each of these keys, a higher number or none gives a workspace more.
LIMITS = (MAX_SLOTS, PRIORITY_LIMIT, *((*FORCED, key) for key in ("max_slots", "slots_per_trial", "priority")))


@dataclass(frozen=True)
class Draft:
    slot: Slot
    # As it was before the change.
    policy: ConfigPolicy
    # Empty for a delete.
    text: str
    data: dict[str, Any]
    warnings: list[engine.Finding]


@dataclass(frozen=True)
class Saved:
    policy: ConfigPolicy
    warnings: list[str]
    changed: bool


def draft_policy(actor: Actor, slot: Slot, text: str | None, version: int | None = None) -> Draft:
    """Checks all that saving would, and saves nothing. A text of None deletes."""
    slot.require_writer(actor)
    if slot.workload_type not in PolicyType.values:
        raise ValidationError({"workload_type": "Choose experiments or tasks."})
    policy = slot.policy()
    if version is not None and version != policy.version:
        raise Conflict(
            f"The {slot} has changed since you read it: it is at version {policy.version}, not {version}. "
            "Load it again and repeat your edit."
        )
    if text is None:
        _guard_privileged_keys(actor, policy.data, {})
        _guard_limits(actor, slot, policy.data, {})
        return Draft(slot, policy, "", {}, [])
    document = read_document(text)
    _guard_privileged_keys(actor, policy.data, document.data)
    _guard_priority(actor, policy.data, document)
    _guard_limits(actor, slot, policy.data, document.data)
    if is_json(text):
        # JSON has no comments, so sending back what was read must not wipe them.
        is_same = policy.current and canonical(document.data) == canonical(policy.data)
        text = policy.text if is_same else as_stored(document.data)
    return Draft(
        slot,
        policy,
        text.removeprefix("\ufeff").replace("\r\n", "\n"),
        document.data,
        _check_against_others(slot, document),
    )


def set_policy(
    actor: Actor, workload_type: str, text: str, *, workspace: Workspace | None = None, version: int | None = None
) -> Saved:
    """`text` is YAML or JSON. `version` is the one that the editor saw, which is 0 before the first save."""
    return _announce(actor, store(actor, Slot(workload_type, workspace), text, version))


def delete_policy(actor: Actor, slot: Slot, *, version: int | None = None) -> Saved:
    return store(actor, slot, None, version)


def restore_version(actor: Actor, slot: Slot, number: int, *, version: int | None = None) -> Saved:
    """Saves an earlier version again, as a new one."""
    slot.require_writer(actor)
    return _announce(actor, store(actor, slot, text_of_version(slot, number), version, restored_from=number))


def text_of_version(slot: Slot, number: int) -> str | None:
    earlier = slot.versions().filter(number=number).first()
    if earlier is None:
        raise ValidationError({"number": f"The {slot} has no version {number}."})
    return earlier.text or None


def may_revert(actor: Actor, entry: Entry) -> bool:
    uuid = entry.workspace_uuid
    return actor.is_admin or (uuid is not None and actor.roles_by_workspace_uuid.get(uuid) == WorkspaceRole.ADMIN)


@reverting()
def revert_policy(actor: Actor, entry: Entry) -> None:
    slot = _slot_of(entry)
    if entry.workspace_uuid and slot.workspace is None:
        raise Conflict(f"The workspace {entry.workspace} has been deleted.")
    number, version = (entry.before or {})["version"], (entry.after or {})["version"]
    if number:
        restore_version(actor, slot, number, version=version)
    else:
        delete_policy(actor, slot, version=version)


@saving()
def store(
    actor: Actor, slot: Slot, text: str | None, version: int | None = None, restored_from: int | None = None
) -> Saved:
    """This is the part of a save that calls no cluster."""
    # One save at a time, since a workspace's policy is checked against the global one, and the reverse.
    locked(Options.current())
    if slot.workspace:
        locked(slot.workspace)
    draft = draft_policy(actor, slot, text, version)
    policy, before = draft.policy, _state(draft.policy)
    warnings = list(map(str, draft.warnings))
    if draft.text == policy.text:
        return Saved(policy, warnings, changed=False)
    verb = "deleted" if text is None else "restored" if restored_from else "updated" if policy.current else "created"
    policy.version += 1
    policy.save()
    added = PolicyVersion.objects.create(
        policy=policy,
        number=policy.version,
        author=actor.name,
        by_admin=actor.is_admin,
        restored_from=restored_from,
        **PolicyVersion.columns_for(draft.text, draft.data),
    )
    policy.current, policy.workspace = (None, None) if added.deleted else (added, slot.workspace)
    policy.save()
    subject = audit.Subject(POLICY_TYPE, policy.uuid, capfirst(str(slot)), slot.workspace)
    summary = f"{verb.capitalize()} the {slot}" + (f" to version {restored_from}." if verb == "restored" else ".")
    audit.record(actor, verb, subject, summary, before=before, after=_state(policy), reversible=True)
    return Saved(policy, warnings, changed=True)


def _announce(actor: Actor, saved: Saved) -> Saved:
    trouble = policies_changed()
    if trouble and not actor.reads_everything:
        trouble = ["A cluster's priority classes are not up to date yet. A platform admin can see why."]
    unenforced = enforcement_warnings(actor) if saved.policy.current else []
    return Saved(saved.policy, [*saved.warnings, *trouble, *unenforced], saved.changed)


@refusals_as_invalid()
def _check_against_others(slot: Slot, document: engine.Document) -> list[engine.Finding]:
    in_force = ConfigPolicy.objects.filter(workload_type=slot.workload_type).exclude(current=None)
    # A workspace is checked against the global policy alone, so its warnings can name no other.
    others = in_force.filter(scope=GLOBAL_SCOPE) if slot.workspace else in_force.exclude(scope=GLOBAL_SCOPE)
    by_name = {str(one.workspace or ""): one.data for one in others.select_related("current", "workspace")}
    return engine.check_saving(
        document,
        scope_is_global=slot.workspace is None,
        global_policy=by_name.pop("", None),
        workspace_policies=by_name,
        may_tighten=Options.current().workspaces_may_tighten_limits,
        workload_type=slot.workload_type,
    )


def _guard_privileged_keys(actor: Actor, old: dict[str, Any], new: dict[str, Any]) -> None:
    if actor.is_admin:
        return
    keys = {*engine.privileged_keys(old), *engine.privileged_keys(new)}
    if changed := sorted(key for key in keys if canonical(_value_at(old, key)) != canonical(_value_at(new, key))):
        raise PermissionDenied(
            f"Only a platform admin may set, change or remove {', '.join(changed)}, which can reach beyond a workspace."
        )


def _guard_limits(actor: Actor, slot: Slot, old: dict[str, Any], new: dict[str, Any]) -> None:
    """A workspace admin may tighten a platform admin's limit, and loosen it again up to that limit."""
    if actor.is_admin:
        return
    for at, most in _limits_by_admins(slot).items():
        if _limit_at(new, at) > max(most, _limit_at(old, at)):
            raise PermissionDenied(
                f"A platform admin set {dotted(at)} to {most}. You may lower it, but not raise or remove it."
            )


def _limits_by_admins(slot: Slot) -> dict[tuple[str, ...], float]:
    """A number belongs to whoever put it at its key. An admin's edit of another key does not adopt it."""
    found: dict[tuple[str, ...], float] = dict.fromkeys(LIMITS, inf)
    earlier: dict[str, Any] = {}
    for by_admin, text in slot.versions().order_by("number").values_list("by_admin", "data_json"):
        data = json.loads(text)
        for at in LIMITS if by_admin else ():
            if (value := _limit_at(data, at)) != _limit_at(earlier, at) or value > found[at]:
                found[at] = value
        earlier = data
    return found


def _limit_at(data: dict[str, Any], at: tuple[str, ...]) -> float:
    value: int | None = value_at(data, *at)
    return inf if value is None else value


@refusals_as_invalid()
def _guard_priority(actor: Actor, old: dict[str, Any], document: engine.Document) -> None:
    """A priority lets work evict other teams' work."""
    at = (*FORCED, "priority")
    value = value_at(document.data, *at)
    if actor.is_admin or value in (None, value_at(old, *at)):
        return
    if value > (ceiling := PriorityPolicy.current().workspace_ceiling):
        allowed = (
            f"more than {ceiling}, the upper priority level" if ceiling else "a priority while GPU priority is off"
        )
        document.written.refuse([(at, f"It is {value}, and only a platform admin may force {allowed}.")])


def _value_at(data: Any, key: str) -> Any:
    return value_at(data, *key.split("."))


def _slot_of(entry: Entry) -> Slot:
    workspace = Workspace.objects.filter(uuid=entry.workspace_uuid).first() if entry.workspace_uuid else None
    return Slot((entry.after or {})["workload_type"], workspace)


def _state(policy: ConfigPolicy) -> State:
    return {"workload_type": policy.workload_type, "version": policy.version, **hide_for_storing(policy.data)}
