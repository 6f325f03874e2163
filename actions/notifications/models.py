from typing import Self
from uuid import uuid4

from django.db import models
from django.utils import timezone

from actions.models import Action
from core.accounts.actor import Actor
from core.accounts.models import Workspace
from core.db.versioning import Editable, validate_dns_label


class Channel(Editable):
    """An address for notifications. It belongs to a workspace, or to the approvers if it has none."""

    name = models.CharField(max_length=63, unique=True, validators=[validate_dns_label])
    workspace = models.ForeignKey(Workspace, models.PROTECT, null=True, blank=True, related_name="channels")
    enabled = models.BooleanField(default=True)
    encrypted_url = models.TextField(editable=False)
    # Such as "Slack". It is all that is ever shown of the URL.
    service = models.CharField(max_length=40, editable=False)

    # The sender updates the fields below without increasing the version.
    last_sent_at = models.DateTimeField(null=True, editable=False)
    error = models.TextField(blank=True, editable=False)
    failures_in_a_row = models.PositiveIntegerField(default=0, editable=False)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def audience(self) -> str:
        return f"The workspace {self.workspace}" if self.workspace else "Approvers"

    @property
    def standing(self) -> tuple[str, str]:
        """Return the badge's label and tone."""
        if not self.enabled:
            return "Off", "neutral"
        if self.error:
            return "Failing", "danger"
        return ("Working", "success") if self.last_sent_at else ("Not tried yet", "info")


class Topic(models.TextChoices):
    NOTICE = "notice"
    STOPPED = "stopped"
    STUCK = "stuck"
    PUT_BACK = "put_back", "Put back"
    WAITING = "waiting", "Waiting for approval"
    FAILURE = "failure"
    ALARM = "alarm"
    REQUEST = "request"
    BUDGET = "budget"
    TEST = "test"


class Progress(models.TextChoices):
    QUEUED = "queued"
    SENT = "sent"
    FAILED = "failed"
    DROPPED = "dropped"


PROGRESS_TONES = {"queued": "info", "sent": "success", "failed": "danger", "dropped": "neutral"}


class DeliveryQuerySet(models.QuerySet["Delivery"]):
    def visible_to(self, actor: Actor) -> Self:
        rows = self.select_related("channel")
        return rows if actor.reads_everything else rows.filter(channel__workspace__in=actor.workspaces())

    def queued(self) -> Self:
        return self.filter(state=Progress.QUEUED)

    def due(self) -> Self:
        return self.queued().filter(next_attempt_at__lte=timezone.now())


class Delivery(models.Model):
    """One message for one channel. It is saved with the change that it reports, and sent afterwards."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    # With a constraint, deleting a channel could fail a concurrent change that adds a delivery to it.
    channel = models.ForeignKey(Channel, models.CASCADE, related_name="deliveries", db_constraint=False)
    actions = models.ManyToManyField(Action, related_name="deliveries")
    topic = models.CharField(max_length=10, choices=Topic)
    title = models.TextField()
    body = models.TextField()
    state = models.CharField(max_length=10, choices=Progress, default=Progress.QUEUED)
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    next_attempt_at = models.DateTimeField(default=timezone.now, null=True)
    sent_at = models.DateTimeField(null=True)

    objects = DeliveryQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "deliveries"
        indexes = [models.Index(fields=["state", "next_attempt_at"])]

    def __str__(self) -> str:
        return self.title

    @property
    def tone(self) -> str:
        return "warning" if self.state == Progress.QUEUED and self.error else PROGRESS_TONES[self.state]


class SenderLease(models.Model):
    """There is one row. Only its holder sends, so sending never occupies more than one worker process."""

    lease_id = models.UUIDField(null=True)
    lease_until = models.DateTimeField(default=timezone.now)
