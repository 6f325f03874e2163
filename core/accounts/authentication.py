"""Bearer tokens for the REST API, and the permissions that its views share."""

import hashlib
from datetime import timedelta
from typing import Any

from django.utils import timezone
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from core.accounts.actor import Actor
from core.accounts.models import Token, User
from core.db.write_lock import skip_if_database_busy

# A token's last use is saved at most this often, so that most API reads write nothing.
LAST_USE_PRECISION = timedelta(minutes=1)


def hash_secret(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        token = Token.objects.select_related("user__identity").filter(secret_hash=hash_secret(secret.strip())).first()
        if token is None or token.is_expired or not token.user.is_active:
            raise AuthenticationFailed("This token is unknown, revoked or expired.")
        if token.user.has_identity and token.user.identity.is_stale:
            raise AuthenticationFailed(
                f"{token.user} has not signed in for a while. This token works again once they have, in a browser."
            )
        # This is checked here, and not in a permission class, so that no view can leave it out.
        view = getattr(request, "parser_context", {}).get("view")
        if token.apply_only and not getattr(view, "allows_apply_only", False):
            raise PermissionDenied("This token can only diff and apply. Use another token for this.")
        now = timezone.now()
        if token.last_used_at is None or now - token.last_used_at > LAST_USE_PRECISION:
            with skip_if_database_busy():
                Token.objects.filter(pk=token.pk).update(last_used_at=now)
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerAuthentication
    name = "bearerAuth"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class TokenAllows(BasePermission):
    message = "This token is read-only."

    def has_permission(self, request: Request, view: Any) -> bool:
        return isinstance(request.auth, Token) and (request.method in SAFE_METHODS or not request.auth.read_only)


class AdminWrites(BasePermission):
    """Refuses before the body is parsed, so that a validation error cannot reveal other workspaces' names."""

    message = "Only a platform admin may do this."

    def has_permission(self, request: Request, view: Any) -> bool:
        return request.method in SAFE_METHODS or Actor.of(request).is_admin
