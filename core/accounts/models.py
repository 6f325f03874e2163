import json
from datetime import timedelta
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone

from core.db.encryption import decrypt_json, encrypt
from core.db.versioning import Editable, validate_dns_label
from core.documents.credentials import hide_credentials

MAX_BUDGET_HOURS = 1_000_000_000
MAX_WEIGHT = 65535


class PlatformRole(models.TextChoices):
    ADMIN = "platform_admin", "Platform admin"
    APPROVER = "approver", "Approver"
    VIEWER = "viewer", "Viewer"


class WorkspaceRole(models.TextChoices):
    ADMIN = "workspace_admin", "Workspace admin"
    MEMBER = "workspace_member", "Workspace member"


# Each list has its strongest role first.
ROLE_CHOICES = [*PlatformRole.choices, *WorkspaceRole.choices]


def validate_budget(hours: float) -> None:
    if not 0 < hours <= MAX_BUDGET_HOURS:
        raise ValidationError(f"Give a number of GPU-hours above 0 and up to {MAX_BUDGET_HOURS:,}, or no budget.")


def validate_weight(weight: int) -> None:
    if not 1 <= weight <= MAX_WEIGHT:
        raise ValidationError(f"Give a whole number from 1 to {MAX_WEIGHT:,}.")


class User(AbstractBaseUser, Editable):
    username = models.CharField(max_length=150, unique=True, validators=[UnicodeUsernameValidator()])
    email = models.EmailField(blank=True)
    role = models.CharField("platform role", max_length=20, choices=PlatformRole, blank=True)
    is_active = models.BooleanField("active", default=True)
    # Increasing this ends all of the user's sessions.
    session_number = models.PositiveIntegerField(default=0, editable=False)

    objects = BaseUserManager["User"]()

    USERNAME_FIELD = "username"

    class Meta:
        ordering = ["username"]

    def get_session_auth_hash(self) -> str:
        return super().get_session_auth_hash() + (f"-{self.session_number}" if self.session_number else "")

    @property
    def has_identity(self) -> bool:
        """Say whether the user signs in through single sign-on."""
        return hasattr(self, "identity")


class Workspace(Editable):
    """One team's namespaces and members."""

    name = models.CharField(max_length=63, unique=True, validators=[validate_dns_label])
    # The checkpoint storage is kept twice: encrypted, and with its credentials hidden in case the key is lost.
    encrypted_storage = models.TextField(blank=True, editable=False)
    shown_storage = models.JSONField(null=True, blank=True, editable=False)
    default_queue = models.CharField(
        max_length=253, blank=True, help_text="The queue for work that names none, in each cluster that has it."
    )
    require_queue = models.BooleanField(
        default=False, help_text="Send all GPU work through Volcano into the default queue, and refuse other queues."
    )
    gpu_hours_per_month = models.FloatField(
        null=True, blank=True, validators=[validate_budget], help_text="Its budget, over all clusters."
    )
    over_budget_weight = models.IntegerField(
        null=True,
        blank=True,
        validators=[validate_weight],
        help_text="The default queue's weight from when the budget is spent until the month ends.",
    )

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def checkpoint_storage(self) -> Any:
        return decrypt_json(self.encrypted_storage, f"the workspace {self}") or self.shown_storage

    @checkpoint_storage.setter
    def checkpoint_storage(self, storage: Any) -> None:
        self.shown_storage = hide_credentials(storage)
        self.encrypted_storage = "" if self.shown_storage == storage else encrypt(json.dumps(storage))


class Project(Editable):
    name = models.CharField(max_length=63, validators=[validate_dns_label])
    workspace = models.ForeignKey(Workspace, models.PROTECT, related_name="projects")

    class Meta:
        ordering = ["workspace__name", "name"]
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_project_name_per_workspace")]

    def __str__(self) -> str:
        return self.name


class Namespace(models.Model):
    """Gives the namespaces of this name, in every cluster, to a workspace and perhaps to one of its projects."""

    name = models.CharField(max_length=63, unique=True, validators=[validate_dns_label])
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="namespaces")
    project = models.ForeignKey(Project, models.SET_NULL, null=True, blank=True, related_name="namespaces")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Membership(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=WorkspaceRole)

    class Meta:
        ordering = ["workspace__name"]
        constraints = [models.UniqueConstraint(fields=["user", "workspace"], name="one_role_per_workspace")]


class Token(models.Model):
    """An API token. Only the hash of its secret is kept."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    secret_hash = models.CharField(max_length=64, unique=True, editable=False)
    read_only = models.BooleanField(default=False)
    apply_only = models.BooleanField(default=False, help_text="For a pipeline: it can only diff and apply files.")
    expires_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name

    @property
    def access(self) -> str:
        return "Read-only" if self.read_only else "Diff and apply" if self.apply_only else "Read and write"

    @property
    def is_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class Identity(models.Model):
    """Who a user is at the identity provider, and their groups there when they last signed in."""

    user = models.OneToOneField(User, models.CASCADE, related_name="identity")
    issuer = models.TextField()
    subject = models.CharField(max_length=255)
    groups = models.JSONField(default=list)
    # At some providers people can type any address, so only one that the provider has verified identifies them.
    verified_email = models.EmailField(blank=True, default="")
    confirmed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_user_per_identity")]

    @property
    def is_stale(self) -> bool:
        return timezone.now() - self.confirmed_at > timedelta(days=settings.OIDC_TOKEN_DAYS)


class GroupMapping(Editable):
    """Gives a group's members a platform role, or a role in one workspace."""

    group = models.CharField(max_length=255)
    role = models.CharField(max_length=20, choices=ROLE_CHOICES)
    workspace = models.ForeignKey(Workspace, models.PROTECT, null=True, blank=True, related_name="group_mappings")

    class Meta:
        ordering = ["group", "id"]
        constraints = [
            models.UniqueConstraint(fields=["group", "workspace"], name="one_role_per_group_and_workspace"),
            models.UniqueConstraint(
                fields=["group"], condition=models.Q(workspace=None), name="one_platform_role_per_group"
            ),
        ]

    def __str__(self) -> str:
        return self.group

    @property
    def grants(self) -> str:
        return self.get_role_display().lower() + (f" in {self.workspace}" if self.workspace else "")


class Attempt(models.Model):
    """A wrong password, or one that is being checked, counted against one limit."""

    key = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(db_index=True)
