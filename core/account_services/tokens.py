import re
import secrets
from datetime import datetime

from django.core.exceptions import ValidationError
from django.utils import timezone

from core.accounts.actor import Actor, require
from core.accounts.authentication import hash_secret
from core.accounts.models import PlatformRole, Token, User
from core.audit import services as audit
from core.audit.audited_edits import Problems, State
from core.db.versioning import saving
from core.errors import Conflict

# Lets secret scanners recognise a leaked token.
PREFIX = "gpp_"
# Later dates overflow when they are shown in some time zones.
LAST_YEAR = 9998


@saving()
def create_token(
    actor: Actor,
    *,
    user: User | None = None,
    name: str,
    read_only: bool = False,
    apply_only: bool = False,
    expires_at: datetime | None = None,
    secret: str | None = None,
) -> tuple[Token, str]:
    """Return the token and its secret, which cannot be read again. Only start-up code passes a `secret`."""
    user = user or actor.user
    if user is None:
        raise ValidationError({"user": "Say whose token this is."})
    require(actor.is_admin or user == actor.user, "Only a platform admin may make a token for someone else.")
    secret = secret or PREFIX + secrets.token_urlsafe(32)
    access = {"read_only": read_only, "apply_only": apply_only}
    token = Token(user=user, name=name, expires_at=expires_at, secret_hash=hash_secret(secret), **access)
    problems = Problems()
    if apply_only and read_only:
        problems.add("apply_only", "A read-only token cannot apply. Choose one of the two.")
    elif apply_only and user.role != PlatformRole.ADMIN:
        problems.add("apply_only", f"Only a platform admin may diff and apply, and {user} is not one.")
    problems.check_model(token, exclude=["last_used_at"])
    problems.check("expires_at", _check_expiry, actor, expires_at)
    if not re.fullmatch(r"[!-~]+", secret):
        problems.add("secret", "A token is ASCII text without spaces.")
    problems.raise_any()
    token.save()
    audit.record(actor, "created", _subject(token), f"Created the token {name} for {user}.", after=_state(token))
    return token, secret


@saving()
def delete_token(actor: Actor, token: Token) -> None:
    require(actor.is_admin or token.user == actor.user, "Only a platform admin may revoke someone else's token.")
    if not Token.objects.filter(pk=token.pk).delete()[0]:
        raise Conflict(f"{token} has already been revoked.")
    audit.record(actor, "revoked", _subject(token), f"Revoked the token {token} of {token.user}.", before=_state(token))


def _check_expiry(actor: Actor, expires_at: datetime | None) -> None:
    if expires_at and (expires_at <= timezone.now() or expires_at.year > LAST_YEAR):
        raise ValidationError(f"Give a time in the future, up to the year {LAST_YEAR}.")
    limit = actor.token.expires_at if actor.token else None
    if limit and (expires_at is None or expires_at > limit):
        raise ValidationError(f"The token in use expires at {limit.isoformat()}, and cannot make one that outlives it.")


def _state(token: Token) -> State:
    return {
        "name": token.name,
        "user": token.user.username,
        "read_only": token.read_only,
        "apply_only": token.apply_only,
        "expires_at": token.expires_at,
    }


def _subject(token: Token) -> audit.Subject:
    return audit.Subject("token", token.uuid, token.name)
