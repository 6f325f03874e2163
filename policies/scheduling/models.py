from typing import Self
from uuid import uuid4

from django.db import models
from django.urls import reverse

from clusters.connections.models import Cluster
from core.accounts.actor import Actor
from core.db.versioning import Editable, validate_dns_label

POLICY_TYPE = "scheduling-policy"


class PolicyQuerySet(models.QuerySet["SchedulingPolicy"]):
    def visible_to(self, actor: Actor) -> Self:
        trouble = models.Subquery(Target.objects.filter(policy=models.OuterRef("pk")).values("trouble"))
        return actor.restrict(self).select_related("cluster").annotate(trouble=trouble)


class SchedulingPolicy(Editable):
    """A named configuration of Volcano's scheduler, as of its newest version."""

    name = models.CharField(max_length=200, unique=True)
    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="+")
    volcano_version = models.CharField("Volcano version template", max_length=10)
    namespace = models.CharField(max_length=63, validators=[validate_dns_label])
    config = models.TextField()
    warnings = models.JSONField(default=list, editable=False)
    enabled = models.BooleanField(default=False, editable=False)
    version = models.PositiveBigIntegerField(default=0, editable=False)

    objects = PolicyQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        verbose_name_plural = "scheduling policies"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("scheduling-detail", args=[self.uuid])

    @property
    def versions(self) -> models.QuerySet["PolicyVersion"]:
        return PolicyVersion.objects.filter(policy_uuid=self.uuid)


class PolicyVersion(models.Model):
    """A saved version, which never changes. It outlives its policy, so reverting a deletion restores the history."""

    policy_uuid = models.UUIDField()
    # Its time in UTC, as YYYYMMDDhhmmss and hundredths: as many digits as JavaScript keeps exactly.
    version = models.PositiveBigIntegerField()
    created_at = models.DateTimeField()
    author = models.CharField(max_length=253)
    note = models.TextField(blank=True)
    name = models.CharField(max_length=200)
    volcano_version = models.CharField(max_length=10)
    namespace = models.CharField(max_length=63)
    config = models.TextField()

    class Meta:
        ordering = ["-version"]
        constraints = [models.UniqueConstraint(fields=["policy_uuid", "version"], name="one_version_per_number")]

    def __str__(self) -> str:
        return str(self.version)


class Load(models.TextChoices):
    LOADED = "loaded", "Loaded by the scheduler"
    REJECTED = "rejected", "Rejected by the scheduler"
    NOT_CONFIRMED = "not_confirmed", "Not confirmed"


class Trouble(models.TextChoices):
    DRIFTED = "drifted"
    LOST = "lost", "Scheduler missing"
    RESTARTED = "restarted", "Scheduler restarted"
    REJECTED = "rejected", "Rejected by the scheduler"


class Target(models.Model):
    """A ConfigMap key that the portal writes, and what it needs to put it back. A null text is an absent key."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    namespace = models.CharField(max_length=63)
    config_map = models.CharField(max_length=253)
    key = models.TextField()

    policy = models.OneToOneField(SchedulingPolicy, models.PROTECT, null=True, related_name="+")
    original = models.TextField(null=True)
    written = models.TextField(null=True)
    written_at = models.DateTimeField(null=True)

    # What workers have seen since the last write.
    load = models.CharField(max_length=20, choices=Load, default=Load.NOT_CONFIRMED)
    load_detail = models.TextField(blank=True)
    trouble = models.CharField(max_length=20, choices=Trouble, blank=True)

    class Meta:
        verbose_name = "scheduler configuration"
        constraints = [
            models.UniqueConstraint(fields=["cluster", "namespace", "config_map", "key"], name="one_target_per_key")
        ]

    def __str__(self) -> str:
        return f"{self.namespace}/{self.config_map}"
