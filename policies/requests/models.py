"""A request. Its times alone say whether it applies, so no standing value is changed and nothing must be undone."""

from datetime import datetime
from typing import Self
from uuid import uuid4

from django.db import models
from django.utils import timezone

from clusters.connections.models import Cluster
from core.accounts.actor import Actor
from core.accounts.models import PlatformRole, User, Workspace, WorkspaceRole


class RequestState(models.TextChoices):
    PENDING = "pending", "Waiting for approval"
    APPROVED = "approved", "Approved"
    ACTIVE = "active"
    ENDED = "ended"
    REJECTED = "rejected"
    REVOKED = "revoked"
    # Nobody decided before its end.
    EXPIRED = "expired"


GRANTED = (RequestState.APPROVED, RequestState.ACTIVE)
OPEN = (RequestState.PENDING, *GRANTED)


class RequestQuerySet(models.QuerySet["Request"]):
    def visible_to(self, actor: Actor) -> Self:
        rows = self.select_related("workspace", "cluster")
        return rows if actor.reads_everything else rows.filter(workspace__in=actor.workspace_roles)

    def in_effect(self, now: datetime) -> Self:
        return self.filter(granted_from__lte=now, granted_until__gt=now)


class Request(models.Model):
    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    # The name of one of REQUEST_KINDS.
    kind = models.CharField(max_length=30)
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="requests")
    title = models.TextField()
    reason = models.TextField()
    starts_at = models.DateTimeField(null=True)
    ends_at = models.DateTimeField()

    # Each kind uses some of these. A queue and a workload have no foreign key, because the request outlives them.
    cluster = models.ForeignKey(Cluster, models.CASCADE, null=True, related_name="+")
    queue = models.CharField(max_length=253, blank=True)
    resource = models.CharField(max_length=253, blank=True)
    gpus = models.PositiveIntegerField(null=True)
    workload = models.UUIDField(null=True)

    requester = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    requested_by = models.CharField(max_length=253)
    created_at = models.DateTimeField(auto_now_add=True)

    # A worker moves it on after the times below, and tells the workspace.
    state = models.CharField(max_length=10, choices=RequestState, default=RequestState.PENDING, db_index=True)
    decided_by = models.CharField(max_length=253, blank=True)
    comment = models.TextField(blank=True)
    # Both are null unless it is approved. A revocation moves the second one forward.
    granted_from = models.DateTimeField(null=True)
    granted_until = models.DateTimeField(null=True, db_index=True)

    objects = RequestQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title

    @property
    def is_open(self) -> bool:
        return self.state in OPEN and self.ends_at > timezone.now()

    @property
    def is_waiting(self) -> bool:
        return self.is_open and self.state == RequestState.PENDING

    def is_from(self, actor: Actor) -> bool:
        """The name counts too, since a user can be deleted and created again."""
        return actor.name == self.requested_by or (actor.user is not None and actor.user.pk == self.requester_id)

    def may_be_revoked_by(self, actor: Actor) -> bool:
        is_its_admin = actor.workspace_roles.get(self.workspace_id) == WorkspaceRole.ADMIN
        return may_decide(actor) or is_its_admin or self.is_from(actor)


def may_decide(actor: Actor) -> bool:
    """A workspace's admin may not, because a request lifts a limit that was put on the workspace."""
    return actor.role in (PlatformRole.ADMIN, PlatformRole.APPROVER)


def workspaces_to_ask_for(actor: Actor) -> models.QuerySet[Workspace]:
    return Workspace.objects.all() if actor.is_admin else Workspace.objects.filter(pk__in=actor.workspace_roles)
