from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from core.db.versioning import Editable


class DefaultMode(models.TextChoices):
    RECOMMEND = "Recommend"
    APPROVE = "Approve"
    AUTOMATIC = "Automatic"


class Options(Editable):
    """The platform-wide settings that admins change in the portal. There is one row."""

    automation_paused = models.BooleanField(
        "pause automation everywhere",
        default=False,
        help_text="Nothing is stopped in any cluster, approved or not. Reverts still run.",
    )
    max_automatic_stops = models.PositiveIntegerField(
        "automatic stops per 15 minutes",
        default=10,
        validators=[MaxValueValidator(10_000)],
        help_text="For each cluster. The longest idle go first, and the rest wait.",
    )
    alarm_above_percent = models.PositiveIntegerField(
        "raise the alarm above (%)",
        default=50,
        validators=[MinValueValidator(1), MaxValueValidator(100)],
        help_text="When more than this share of a cluster's GPU workloads turn idle within an hour, broken metrics "
        "are the likelier cause, so stops need approval until an admin clears the alarm. 100 turns it off.",
    )
    alarm_min_workloads = models.PositiveIntegerField(
        "fewest workloads for the alarm",
        default=5,
        validators=[MinValueValidator(1), MaxValueValidator(1_000_000)],
        help_text="A cluster with fewer GPU workloads never raises it.",
    )
    ignore_user_exemptions = models.BooleanField(
        "ignore users' own exemptions",
        default=False,
        help_text="Disregard gpuportal/exempt-until, gpuportal/policy and gpuportal/type on workloads.",
    )
    workspaces_may_tighten_limits = models.BooleanField(
        "workspaces may tighten limits",
        default=False,
        help_text="Where both set a limit, the stricter one holds. Otherwise the global one does, even when looser.",
    )
    config_policy_exempt_namespaces = models.JSONField(
        "namespaces exempt from config policies",
        default=list,
        blank=True,
        help_text="Nothing is limited or forced in these, in any cluster.",
    )
    default_mode = models.CharField(
        max_length=10,
        choices=DefaultMode,
        default=DefaultMode.RECOMMEND.value,
        help_text="For GPU policies that name no mode of their own.",
    )

    class Meta:
        verbose_name_plural = "options"

    def __str__(self) -> str:
        return "Platform settings"

    @classmethod
    def current(cls) -> "Options":
        return cls.objects.get_or_create(pk=1)[0]
