from datetime import timedelta
from typing import Any, Self

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator
from django.db import models
from django.db.models.functions import Coalesce

from actions.models import MODE_CHOICES, Action, State
from actions.proposals.stops import Policy
from clusters.adapters.base import WorkloadType
from clusters.metrics.idle import IdleRule
from clusters.workloads.models import CARDS
from core.accounts.actor import Actor
from core.accounts.models import Project, Workspace
from core.db.versioning import Editable
from core.options.modes import Mode
from recycling.planner import Reach

POLICY_TYPE = "recycle-strategy"
SCOPE_CHOICES = [(member.value, member.label) for member in WorkloadType if member != WorkloadType.CUSTOM_SERVICE]
# Prometheus keeps 15 days unless told otherwise.
MAX_DURATION_HOURS = 14 * 24
MIN_DURATION_HOURS = 0.001
MAX_RUN_HOURS = 366 * 24


def validate_threshold(percent: float) -> None:
    if not 0 < percent <= 100:
        raise ValidationError("Give a percentage above 0 and up to 100.")


def validate_duration(hours: float) -> None:
    if not MIN_DURATION_HOURS <= hours <= MAX_DURATION_HOURS:
        raise ValidationError(f"Give from {MIN_DURATION_HOURS} to {MAX_DURATION_HOURS} hours (14 days).")


def validate_run_time(hours: float) -> None:
    if not MIN_DURATION_HOURS <= hours <= MAX_RUN_HOURS:
        raise ValidationError(f"Give from {MIN_DURATION_HOURS} to {MAX_RUN_HOURS:,} hours (a year), or no limit.")


def validate_snooze_total(hours: float) -> None:
    if not 0 <= hours <= MAX_DURATION_HOURS:
        raise ValidationError(f"Give from 0 to {MAX_DURATION_HOURS} hours (14 days), or no limit.")


class Level(models.TextChoices):
    PLATFORM = "platform"
    WORKSPACE = "workspace"
    PROJECT = "project"


class StrategyQuerySet(models.QuerySet["Strategy"]):
    def visible_to(self, actor: Actor) -> Self:
        """Each strategy is annotated with what it has reclaimed, as far as the actor may see it."""
        stops = actor.restrict(Action.objects.all()).filter(
            models.Q(state__in=[State.DONE, State.REVERTED]) | models.Q(in_effect=True),
            policy_uuid=models.OuterRef("uuid"),
        )

        def total(aggregate: models.Aggregate, field: "models.Field[Any, Any]") -> Coalesce:
            summed = stops.order_by().values("policy_uuid").annotate(total=aggregate).values("total")
            return Coalesce(models.Subquery(summed), 0, output_field=field)

        own = self.filter(models.Q(workspace=None) | models.Q(workspace__in=actor.workspaces()))
        return own.select_related("workspace", "project").annotate(
            stops=total(models.Count("id"), models.BigIntegerField()),
            gpus_reclaimed=total(models.Sum(CARDS), models.FloatField()),
        )


class Strategy(Editable):
    """When idle workloads of one type are stopped, across the platform or in one workspace or project."""

    name = models.CharField(max_length=200, unique=True, blank=True)
    type = models.CharField(max_length=10, choices=Level)
    workspace = models.ForeignKey(Workspace, models.PROTECT, null=True, blank=True, related_name="+")
    project = models.ForeignKey(Project, models.PROTECT, null=True, blank=True, related_name="+")
    scope = models.CharField(max_length=20, choices=SCOPE_CHOICES)
    compute_below = models.FloatField(validators=[validate_threshold])
    memory_below = models.FloatField(null=True, blank=True, validators=[validate_threshold])
    duration_hours = models.FloatField(validators=[validate_duration])
    max_run_hours = models.FloatField(null=True, blank=True, validators=[validate_run_time])
    mode = models.CharField(max_length=10, choices=MODE_CHOICES, default=Mode.AUTOMATIC.value)
    notice_minutes = models.PositiveIntegerField(default=30, validators=[MaxValueValidator(7 * 24 * 60)])
    max_snooze_hours = models.FloatField(null=True, blank=True, validators=[validate_snooze_total])
    include_cpu_workloads = models.BooleanField(default=False)
    only_when_needed = models.BooleanField(default=False)
    local_data_is_scratch = models.BooleanField(default=False)
    enabled = models.BooleanField(default=True)

    objects = StrategyQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        verbose_name = "recycling strategy"
        verbose_name_plural = "recycling strategies"
        constraints = [
            models.UniqueConstraint(
                "scope",
                Coalesce("workspace", 0, output_field=models.BigIntegerField()),
                Coalesce("project", 0, output_field=models.BigIntegerField()),
                name="one_strategy_per_scope",
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def place(self) -> str:
        return " / ".join(str(parent) for parent in (self.workspace, self.project) if parent)

    @property
    def reach(self) -> Reach:
        return Reach(self.scope, str(self.workspace or ""), str(self.project or ""))

    @property
    def policy(self) -> Policy:
        duration = timedelta(hours=self.duration_hours)
        rule = IdleRule(self.compute_below, self.memory_below, duration, self.include_cpu_workloads)
        notice = timedelta(minutes=self.notice_minutes)
        return Policy(
            POLICY_TYPE,
            self.uuid,
            self.name,
            self.version,
            Mode(self.mode),
            rule,
            notice,
            self.only_when_needed,
            local_data_is_scratch=self.local_data_is_scratch,
            max_run=timedelta(hours=self.max_run_hours) if self.max_run_hours else None,
            max_snooze=None if self.max_snooze_hours is None else timedelta(hours=self.max_snooze_hours),
        )
