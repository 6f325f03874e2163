"""Group mappings give roles to the identity provider's groups. A change applies to known members at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID, uuid4

from core.account_services import identities, users
from core.account_services.workspaces import workspace_named
from core.accounts.actor import Actor
from core.accounts.models import GroupMapping, Identity, PlatformRole, WorkspaceRole
from core.audit import services as audit
from core.audit.audited_edits import Problems, State, assign, commit_edit, reverting, to_revert
from core.audit.models import Entry
from core.db.versioning import locked, saving
from core.errors import Conflict

FIELDS = ("group", "role", "workspace")


def create_group_mapping(actor: Actor, *, uuid: UUID | None = None, **fields: Any) -> GroupMapping:
    with _changing(actor) as touched:
        mapping = GroupMapping(uuid=uuid or uuid4())
        assign(mapping, fields, FIELDS)
        _validate(mapping)
        mapping.save()
        summary = f"Gave the group {mapping} the role {mapping.grants}."
        audit.record(actor, "created", _subject(mapping), summary, after=_state(mapping), reversible=True)
        touched.add(mapping.group)
    return mapping


def update_group_mapping(
    actor: Actor, mapping: GroupMapping, *, version: int | None = None, **changes: Any
) -> GroupMapping:
    with _changing(actor) as touched:
        mapping = locked(mapping, version)
        before = _state(mapping)
        assign(mapping, changes, FIELDS)
        _validate(mapping)
        commit_edit(actor, mapping, _subject(mapping), before, _state(mapping), reversible=True)
        touched.update((before["group"], mapping.group))
    return mapping


def delete_group_mapping(actor: Actor, mapping: GroupMapping) -> None:
    with _changing(actor) as touched:
        mapping = locked(mapping)
        mapping.delete()
        summary = f"Took the role {mapping.grants} from the group {mapping}."
        audit.record(actor, "deleted", _subject(mapping), summary, before=_state(mapping), reversible=True)
        touched.add(mapping.group)


@saving()
@reverting()
def revert_group_mapping(actor: Actor, entry: Entry) -> None:
    users.lock_admins()
    mapping, before = to_revert(entry, GroupMapping, _state)
    if name := before.get("workspace"):
        before = before | {"workspace": workspace_named(name)}
    if mapping is None:
        create_group_mapping(actor, uuid=entry.object_uuid, **before)
    elif before:
        update_group_mapping(actor, mapping, **before)
    else:
        delete_group_mapping(actor, mapping)


def members_of(*groups: str) -> list[Identity]:
    """Return who was in these groups at their last sign-in. SQLite cannot search a JSON list, so Python does."""
    everyone = Identity.objects.select_related("user").order_by("user__username")
    return [identity for identity in everyone if not set(groups).isdisjoint(identity.groups)]


@contextmanager
def _changing(actor: Actor) -> Iterator[set[str]]:
    """Yield a set. After the block, update the roles of the members of each group that was added to it."""
    actor.require_admin()
    touched: set[str] = set()
    with saving():
        admins = users.lock_admins()
        yield touched
        mappings = list(GroupMapping.objects.select_related("workspace"))
        for identity in members_of(*touched):
            identities.apply_roles(actor, identity.user, identities.roles_for(identity.groups, mappings))
        if admins and not users.lock_admins():
            raise Conflict("This would leave no active platform admin. Make someone else one first.")


def _validate(mapping: GroupMapping) -> None:
    problems = Problems()
    problems.check_model(mapping)
    if not mapping.group.isprintable():
        problems.add("group", "A group's name is one line of text.")
    if mapping.role in WorkspaceRole.values and not mapping.workspace:
        problems.add("workspace", "Say which workspace the role is in.")
    if mapping.role in PlatformRole.values and mapping.workspace:
        problems.add("workspace", "A platform role applies to all workspaces. Leave the workspace out.")
    problems.raise_any()
    others = GroupMapping.objects.filter(group=mapping.group, workspace=mapping.workspace).exclude(uuid=mapping.uuid)
    if other := others.first():
        problems.add("group", f"{other} already has the role {other.grants}. Edit that mapping.")
    problems.raise_any()


def _state(mapping: GroupMapping) -> State:
    return {"group": mapping.group, "role": mapping.role, "workspace": mapping.workspace and mapping.workspace.name}


def _subject(mapping: GroupMapping) -> audit.Subject:
    return audit.Subject("group-mapping", mapping.uuid, mapping.group)
