"""Who is acting, and what their roles allow. Every service takes an Actor and asks it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self, TypeVar
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from core.accounts.models import Namespace, PlatformRole, Token, User, Workspace, WorkspaceRole

Rows = TypeVar("Rows", bound=QuerySet[Any])
ActorKind = Literal["user", "token", "policy", "system"]


@dataclass(frozen=True)
class Actor:
    name: str
    kind: ActorKind
    user: User | None = None
    token: Token | None = None

    @classmethod
    def person(cls, user: User, token: Token | None = None) -> Self:
        return cls(user.username, "token" if token else "user", user, token)

    @classmethod
    def policy(cls, name: str) -> Self:
        return cls(name, "policy")

    @classmethod
    def system(cls, name: str = "portal") -> Self:
        return cls(name, "system")

    @classmethod
    def of(cls, request: Any) -> "Actor":
        """Return the actor of a signed-in request. It is cached on the request, so its roles are read once."""
        if "_actor" not in vars(request):
            request._actor = cls.person(request.user, getattr(request, "auth", None))
        return request._actor

    @property
    def role(self) -> str:
        return self.user.role if self.user else PlatformRole.ADMIN

    @property
    def is_admin(self) -> bool:
        return self.role == PlatformRole.ADMIN

    @property
    def reads_everything(self) -> bool:
        return bool(self.role)

    @property
    def has_access(self) -> bool:
        """Say whether it has any role. Without one it sees no queue or cluster."""
        return self.reads_everything or bool(self.workspace_roles)

    @property
    def is_workspace_admin(self) -> bool:
        return WorkspaceRole.ADMIN in self.workspace_roles.values()

    @cached_property
    def workspace_roles(self) -> dict[int, str]:
        return dict(self.user.memberships.values_list("workspace_id", "role")) if self.user else {}

    @cached_property
    def namespace_roles(self) -> dict[str, str]:
        mapped = Namespace.objects.filter(workspace__in=self.workspace_roles).values_list("name", "workspace_id")
        return {name: self.workspace_roles[workspace_id] for name, workspace_id in mapped}

    @cached_property
    def roles_by_workspace_uuid(self) -> dict[UUID, str]:
        """Audit entries name a workspace by its UUID, because they remain after it is deleted."""
        return dict(self.user.memberships.values_list("workspace__uuid", "role")) if self.user else {}

    def can_decide(self, namespace: str) -> bool:
        """Say whether this actor may approve, reject and revert actions in the namespace."""
        return (
            self.role in (PlatformRole.ADMIN, PlatformRole.APPROVER)
            or self.namespace_roles.get(namespace) == WorkspaceRole.ADMIN
        )

    def can_keep_running(self, namespace: str) -> bool:
        """Say whether this actor may snooze stops and resume workloads in the namespace."""
        return self.can_decide(namespace) or namespace in self.namespace_roles

    def workspaces(self) -> QuerySet[Workspace]:
        everything = Workspace.objects.all()
        return everything if self.reads_everything else everything.filter(pk__in=self.workspace_roles)

    def restrict(self, rows: Rows) -> Rows:
        """Keep the rows in namespaces that this actor may see."""
        return rows if self.reads_everything else rows.filter(namespace__in=self.namespace_roles)

    def require_admin(self) -> None:
        require(self.is_admin, "Only a platform admin may do this.")


def require(allowed: bool, message: str) -> None:
    if not allowed:
        raise PermissionDenied(message)
