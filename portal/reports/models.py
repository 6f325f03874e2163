from typing import Any, Self

from django.db import models
from django.db.models.signals import post_save, pre_delete, pre_save
from django.dispatch import receiver

from clusters.connections.models import Cluster
from core.accounts.actor import Actor, require
from core.accounts.models import Project, User, Workspace, WorkspaceRole


def may_see_owners(actor: Actor) -> bool:
    return actor.reads_everything or bool(_administered(actor))


def _administered(actor: Actor) -> list[int]:
    return [pk for pk, role in actor.workspace_roles.items() if role == WorkspaceRole.ADMIN]


class UsageQuerySet(models.QuerySet["UsageDay"]):
    def visible_to(self, actor: Actor) -> Self:
        return self.all() if actor.reads_everything else self.filter(workspace_ref__in=actor.workspace_roles)

    def with_owners_visible_to(self, actor: Actor) -> Self:
        """What each person used is for their workspace's admins and for platform roles, not for teammates."""
        require(may_see_owners(actor), "Only workspace admins and platform roles may see reports by owner.")
        return self.all() if actor.reads_everything else self.filter(workspace_ref__in=_administered(actor))


class UsageDay(models.Model):
    """One day's GPU-hours for one set of names. Names are text, so that it outlives what they named."""

    day = models.DateField(db_index=True)
    cluster = models.CharField(max_length=63)
    workspace_ref = models.ForeignKey(Workspace, models.SET_NULL, null=True, related_name="+", db_column="owner_id")
    # The UUID of a deleted workspace. A revert gets these rows back, and a new workspace of that name does not.
    deleted_workspace = models.UUIDField(null=True, db_column="deleted_owner")
    workspace = models.TextField(blank=True)
    project = models.TextField(blank=True)
    queue = models.TextField(blank=True)
    gpu_model = models.TextField(blank=True)
    # As on `Workload`.
    owner = models.TextField(blank=True, default="")
    owner_user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")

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
def remember_workspace(instance: Workspace, **_: Any) -> None:
    UsageDay.objects.filter(workspace_ref=instance).update(deleted_workspace=instance.uuid, workspace=instance.name)


@receiver(post_save, sender=Workspace)
def give_back_to_workspace(instance: Workspace, created: bool, **_: Any) -> None:
    if created:
        its_own = UsageDay.objects.filter(workspace_ref=None, deleted_workspace=instance.uuid)
        its_own.update(workspace_ref=instance, deleted_workspace=None)


@receiver(pre_save, sender=Project)
def follow_project_name(instance: Project, **_: Any) -> None:
    if old := _former_name(instance):
        UsageDay.objects.filter(workspace_ref=instance.workspace_id, project=old).update(project=instance.name)


@receiver(pre_save, sender=Cluster)
def follow_cluster_name(instance: Cluster, **_: Any) -> None:
    if old := _former_name(instance):
        UsageDay.objects.filter(cluster=old).update(cluster=instance.name)


def _former_name(saved: Project | Cluster) -> str | None:
    renamed = type(saved).objects.filter(pk=saved.pk).exclude(name=saved.name)
    return renamed.values_list("name", flat=True).first() if saved.pk else None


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


class SummaryWeek(models.Model):
    """A week whose summaries have been queued, so that they are sent once."""

    start = models.DateField(unique=True)
