from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from django.contrib.auth.hashers import make_password
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import PermissionDenied, ValidationError

from core.account_services.tokens import delete_token
from core.account_services.workspaces import workspace_named
from core.accounts import throttle
from core.accounts.actor import Actor
from core.accounts.models import Membership, PlatformRole, User, WorkspaceRole
from core.audit import services as audit
from core.audit.audited_edits import Problems, State, assign, commit_edit, delete_unless_used, reverting, to_revert
from core.audit.models import Entry
from core.db.versioning import locked, saving
from core.errors import Conflict

FIELDS = ("username", "email", "role", "is_active")
MAX_PASSWORD_LENGTH = 1024

Memberships = Iterable[Mapping[str, Any]]


def create_user(
    actor: Actor, *, username: str, password: str = "", memberships: Memberships = (), **fields: Any
) -> User:
    """Without a password the user cannot sign in, and can use only the tokens that an admin makes."""
    actor.require_admin()
    # Hashing is slow on purpose, so it happens before the transaction.
    user = User(username=username, password=make_password(password or None))
    assign(user, fields, FIELDS)
    roles = list(memberships)
    with saving():
        _validate(actor, user, password, roles)
        user.save()
        grant(user, roles)
        audit.record(actor, "created", subject_of(user), f"Created the user {user}.", after=state_of(user))
    return user


def update_user(actor: Actor, user: User, *, version: int | None = None, password: str = "", **changes: Any) -> User:
    """An empty password keeps the present one."""
    actor.require_admin()
    password_hash = make_password(password) if password else ""
    roles = list(changes.pop("memberships")) if "memberships" in changes else None
    with saving():
        admins = lock_admins()
        user = locked(user, version)
        before = state_of(user)
        assign(user, changes, FIELDS)
        _validate(actor, user, password, roles or [])
        if user.has_identity:
            _refuse_edits_managed_by_sso(user, before, password, roles)
        if not (user.is_active and user.role == PlatformRole.ADMIN):
            _refuse_if_last(user, admins)
        if roles is not None:
            grant(user, roles)
        if before["is_active"] and not user.is_active:
            # Whoever holds an old cookie or token must not get in when the user is let back in.
            user.session_number += 1
            for token in user.tokens.all():
                delete_token(actor, token)
        user.password = password_hash or user.password
        secrets = ["password"] if password else []
        commit_edit(actor, user, subject_of(user), before, state_of(user), secrets=secrets, reversible=not secrets)
    return user


@saving()
@reverting()
def revert_user(actor: Actor, entry: Entry) -> None:
    lock_admins()
    user, before = to_revert(entry, User, state_of)
    assert user
    roles = [{"workspace": workspace_named(name), "role": role} for name, role in before["memberships"].items()]
    update_user(actor, user, memberships=roles, **{field: before[field] for field in FIELDS})


@saving()
def delete_user(actor: Actor, user: User) -> None:
    actor.require_admin()
    admins = lock_admins()
    user = locked(user)
    _refuse_if_last(user, admins)
    before = state_of(user)
    delete_unless_used(user)
    audit.record(actor, "deleted", subject_of(user), f"Deleted the user {user}, with their tokens.", before=before)


def change_own_password(actor: Actor, *, current_password: str, new_password: str) -> User:
    if actor.user is None:
        raise PermissionDenied("Only people have passwords.")
    if actor.user.has_identity:
        raise Conflict("You use single sign-on, and have no password here.")
    problems = Problems()
    problems.check("current_password", _check_current_password, actor.user, current_password)
    problems.check("new_password", _check_password, new_password)
    problems.raise_any()
    password_hash = make_password(new_password)
    with saving():
        # A page's user is a lazy proxy, not a model.
        user = locked(User(pk=actor.user.pk, username=actor.name), actor.user.version)
        user.password = password_hash
        commit_edit(actor, user, subject_of(user), {}, {}, secrets=["password"])
    return user


def _validate(actor: Actor, user: User, password: str, roles: list[Mapping[str, Any]]) -> None:
    problems = Problems()
    problems.check_model(user)
    namesakes = User.objects.filter(username__iexact=user.username).exclude(uuid=user.uuid)
    if "username" not in problems.by_field and (namesake := namesakes.first()):
        problems.add("username", f"This differs from the user {namesake} only in case.")
    # A password that the operator sets at start-up is not checked for strength.
    if password and actor.kind != "system":
        problems.check("password", _check_password, password)
    for workspace, count in Counter(role["workspace"] for role in roles).items():
        if count > 1:
            problems.add("memberships", f"Give one role for {workspace}, not {count}.")
    if any(role["role"] not in WorkspaceRole.values for role in roles):
        problems.add("memberships", f"A role in a workspace is {' or '.join(WorkspaceRole.values)}.")
    problems.raise_any()


def _refuse_edits_managed_by_sso(
    user: User, before: State, password: str, roles: list[Mapping[str, Any]] | None
) -> None:
    problems = Problems()
    by_groups = f"The roles of {user} follow their groups. Change those, or the group mappings."
    if password:
        problems.add("password", f"{user} uses single sign-on, and cannot have a password.")
    if user.role != before["role"]:
        problems.add("role", by_groups)
    if roles is not None and {role["workspace"].name: role["role"] for role in roles} != before["memberships"]:
        problems.add("memberships", by_groups)
    problems.raise_any()


def _check_current_password(user: User, password: str) -> None:
    with throttle.counting_failures(throttle.for_password_change(user)):
        if not user.check_password(password):
            raise ValidationError("This is not your current password.")


def _check_password(password: str) -> None:
    if len(password) > MAX_PASSWORD_LENGTH:
        raise ValidationError(f"A password has at most {MAX_PASSWORD_LENGTH:,} characters.")
    validate_password(password)


def grant(user: User, roles: list[Mapping[str, Any]]) -> None:
    user.memberships.all().delete()
    Membership.objects.bulk_create(Membership(user=user, **role) for role in roles)


def lock_admins() -> list[User]:
    """Lock the platform admins' rows, so that two admins cannot remove each other at the same time."""
    return list(User.objects.select_for_update().filter(role=PlatformRole.ADMIN, is_active=True).order_by("pk"))


def _refuse_if_last(user: User, admins: list[User]) -> None:
    if admins == [user]:
        raise Conflict(f"{admins[0]} is the last active platform admin. Make someone else one first.")


def state_of(user: User) -> State:
    roles = dict(user.memberships.values_list("workspace__name", "role"))
    return {**{field: getattr(user, field) for field in FIELDS}, "memberships": roles}


def subject_of(user: User) -> audit.Subject:
    return audit.Subject("user", user.uuid, user.username)
