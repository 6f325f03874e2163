from typing import Any, Self

from django.db import models
from django.db.models.signals import post_save, pre_delete
from django.dispatch import receiver

from clusters.connections.models import Cluster
from core.accounts.actor import Actor
from core.accounts.models import Workspace


class UsageQuerySet(models.QuerySet["UsageDay"]):
    def visible_to(self, actor: Actor) -> Self:
        return self.all() if actor.reads_everything else self.filter(owner__in=actor.workspace_roles)


class UsageDay(models.Model):
    """One day's GPU-hours for one set of names. Names are text, so that it outlives what they named."""

    day = models.DateField(db_index=True)
    cluster = models.CharField(max_length=63)
    owner = models.ForeignKey(Workspace, models.SET_NULL, null=True, related_name="+")
    # The UUID of a deleted workspace. A revert gets these rows back, and a new workspace of that name does not.
    deleted_owner = models.UUIDField(null=True)
    workspace = models.TextField(blank=True)
    project = models.TextField(blank=True)
    queue = models.TextField(blank=True)
    gpu_model = models.TextField(blank=True)

    used_hours = models.FloatField(default=0)
    idle_hours = models.FloatField(default=0)
    unknown_hours = models.FloatField(default=0)
    reclaimed_hours = models.FloatField(default=0)
    # Costs use the prices of that day, and cover only the hours that had a price.
    used_dollars = models.FloatField(default=0)
    idle_dollars = models.FloatField(default=0)
    unknown_dollars = models.FloatField(default=0)
    reclaimed_dollars = models.FloatField(default=0)
    unpriced_hours = models.FloatField(default=0)
    unpriced_reclaimed_hours = models.FloatField(default=0)

    objects = UsageQuerySet.as_manager()


@receiver(pre_delete, sender=Workspace)
def remember_owner(instance: Workspace, **_: Any) -> None:
    UsageDay.objects.filter(owner=instance).update(deleted_owner=instance.uuid)


@receiver(post_save, sender=Workspace)
def give_back_to_owner(instance: Workspace, created: bool, **_: Any) -> None:
    if created:
        UsageDay.objects.filter(owner=None, deleted_owner=instance.uuid).update(owner=instance, deleted_owner=None)


class Survey(models.Model):
    """The state of the periodic task that updates a cluster's reports and findings."""

    cluster = models.OneToOneField(Cluster, models.CASCADE, related_name="+")
    due_at = models.DateTimeField()
    # Hours before this are in `UsageDay`.
    counted_until = models.DateTimeField(null=True)
    failing_since = models.DateTimeField(null=True)
    # By node name, a `Rate`'s fields. A node that has gone is kept while a stop still names it.
    rates = models.JSONField(default=dict)
    scheduler_risks = models.JSONField(default=list)
