from datetime import timedelta
from functools import cached_property
from typing import Self
from uuid import uuid4

import msgspec
from django.db import models

from actions.replay.engine.results import Result
from core.accounts.actor import Actor

PERIOD_CHOICES = [(7, "7 days"), (14, "14 days")]
KEPT = timedelta(days=30)


class ReplayState(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


UNFINISHED = (ReplayState.QUEUED, ReplayState.RUNNING)


class ReplayQuerySet(models.QuerySet["Replay"]):
    def visible_to(self, actor: Actor) -> Self:
        """Only platform roles see replays, since they list every workspace's workloads."""
        return self.all() if actor.reads_everything else self.none()


class Replay(models.Model):
    """A request to run a policy over the past, and its result."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    policy_type = models.CharField(max_length=40)
    policy_name = models.TextField()
    # Both are empty for a policy that was never saved.
    policy_uuid = models.UUIDField(null=True)
    policy_version = models.PositiveIntegerField(null=True)
    definition = models.JSONField()
    days = models.PositiveSmallIntegerField(choices=PERIOD_CHOICES)
    # Every threshold is tried with every duration.
    thresholds = models.JSONField()
    durations_hours = models.JSONField()

    state = models.CharField(max_length=10, choices=ReplayState, default=ReplayState.QUEUED)
    progress_percent = models.PositiveSmallIntegerField(default=0)
    stage = models.TextField(blank=True)
    error = models.TextField(blank=True)
    result = models.JSONField(null=True)

    # A worker also uses this to check that it still has the lease.
    attempts = models.PositiveSmallIntegerField(default=0)
    lease_until = models.DateTimeField(null=True)
    requested_by = models.CharField(max_length=150)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    finished_at = models.DateTimeField(null=True)

    objects = ReplayQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        constraints = [
            # Replays then never take more than one worker away from passes and stops.
            models.UniqueConstraint(fields=["state"], condition=models.Q(state="running"), name="one_running_replay")
        ]

    def __str__(self) -> str:
        return f"Replay of {self.policy_name}"

    @property
    def is_unfinished(self) -> bool:
        return self.state in UNFINISHED

    @property
    def settings(self) -> list[tuple[float, float]]:
        return [(threshold, hours) for threshold in self.thresholds for hours in self.durations_hours]

    @cached_property
    def found(self) -> Result | None:
        return msgspec.convert(self.result, Result) if self.result else None
