"""Users who sign in through the identity provider, and whose roles follow their groups there."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, count
from typing import TYPE_CHECKING

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.utils import timezone

from core.account_services import tokens, users
from core.accounts.actor import Actor
from core.accounts.models import GroupMapping, Identity, PlatformRole, User, Workspace, WorkspaceRole
from core.audit import services as audit
from core.audit.audited_edits import commit_edit
from core.db.versioning import locked, saving

if TYPE_CHECKING:
    from core.accounts.oidc import Person

ACTOR = Actor.system("single sign-on")
# GPUPORTAL_ADMIN_TOKEN goes to the user of this name.
RESERVED_NAME = "admin"
MAX_NAME_LENGTH = 140


@dataclass(frozen=True)
class Roles:
    platform: str
    workspaces: dict[Workspace, str]

    def __bool__(self) -> bool:
        return bool(self.platform or self.workspaces)


def roles_for(groups: Iterable[str], mappings: Iterable[GroupMapping]) -> Roles:
    """Where several groups give a role in the same place, the strongest counts."""
    own = set(groups)
    held = {(mapping.workspace, mapping.role) for mapping in mappings if mapping.group in own}
    if settings.OIDC_ADMIN_GROUP in own:
        held.add((None, PlatformRole.ADMIN))
    weakest_first = [*PlatformRole.values, *WorkspaceRole.values][::-1]
    strongest = dict(sorted(held, key=lambda pair: weakest_first.index(pair[1])))
    return Roles(strongest.get(None, ""), {place: role for place, role in strongest.items() if place})


@saving()
def sign_in_user(person: "Person") -> User | None:
    """Create or update the person's user from their groups. Without a role, return None and create no user."""
    # Changes of mappings hold the same lock, so a sign-in cannot put back a role that one is taking away.
    users.lock_admins()
    roles = roles_for(person.groups, GroupMapping.objects.select_related("workspace"))
    identity = Identity.objects.filter(issuer=person.issuer, subject=person.subject).first()
    if identity is None:
        return _create(person, roles) if roles else None
    identity.groups, identity.confirmed_at = person.groups, timezone.now()
    identity.verified_email = _verified_email(person)
    identity.save()
    user = apply_roles(ACTOR, identity.user, roles, _valid_email(person.email))
    return user if roles else None


def apply_roles(actor: Actor, user: User, roles: Roles, email: str | None = None) -> User:
    user = locked(user)
    before = users.state_of(user)
    user.email = user.email if email is None else email
    _give(user, roles)
    commit_edit(actor, user, users.subject_of(user), before, users.state_of(user))
    if not roles and (before["role"] or before["memberships"]):
        _end_sessions(actor, user)
    return user


def _create(person: "Person", roles: Roles) -> User:
    user = User.objects.create(
        username=_free_name(person.name),
        email=_valid_email(person.email),
        password=make_password(None),
        role=roles.platform,
    )
    _give(user, roles)
    identity = {"issuer": person.issuer, "subject": person.subject}
    Identity.objects.create(user=user, **identity, groups=person.groups, verified_email=_verified_email(person))
    after = users.state_of(user) | identity
    summary = f"Created the user {user} at their first sign-in."
    audit.record(ACTOR, "created", users.subject_of(user), summary, after=after)
    return user


def _give(user: User, roles: Roles) -> None:
    user.role = roles.platform
    users.grant(user, [{"workspace": workspace, "role": role} for workspace, role in roles.workspaces.items()])


def _end_sessions(actor: Actor, user: User) -> None:
    # A session is tied to the password's hash, and each unusable password is a new random one.
    user.set_unusable_password()
    user.save(update_fields=["password"])
    for token in user.tokens.all():
        tokens.delete_token(ACTOR, token)
    summary = f"Ended the sessions of {user}, who is no longer in a mapped group."
    audit.record(actor, "shut-out", users.subject_of(user), summary)


def _free_name(wanted: str) -> str:
    """Add a number to a name that another user already has."""
    base = re.sub(r"[^\w.@+-]+", "-", User.normalize_username(wanted))[:MAX_NAME_LENGTH]
    names = chain([base], (f"{base}-{number}" for number in count(2)))
    return next(
        name
        for name in names
        if name.lower() != RESERVED_NAME and not User.objects.filter(username__iexact=name).exists()
    )


def _verified_email(person: "Person") -> str:
    return _valid_email(person.email) if person.is_email_verified else ""


def _valid_email(email: str) -> str:
    try:
        return User._meta.get_field("email").clean(email, None)
    except ValidationError:
        return ""
