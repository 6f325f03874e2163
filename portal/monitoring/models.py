from datetime import timedelta

from django.db import models
from django.utils import timezone

from clusters.connections.models import Cluster

HEARTBEAT_TIMEOUT = timedelta(minutes=1)


class Role(models.TextChoices):
    WORKER = "worker"
    BEAT = "beat"


class Heartbeat(models.Model):
    """The last time that a worker or beat reported that it is running."""

    role = models.CharField(max_length=10, choices=Role)
    # Its host and process id.
    name = models.TextField()
    started_at = models.DateTimeField()
    seen_at = models.DateTimeField()

    class Meta:
        ordering = ["role", "-started_at"]
        constraints = [models.UniqueConstraint(fields=["role", "name"], name="one_heartbeat_per_process")]

    @property
    def is_alive(self) -> bool:
        return timezone.now() - self.seen_at <= HEARTBEAT_TIMEOUT


class Part(models.TextChoices):
    PASSES = "passes"
    METRICS = "metrics"


class Outage(models.Model):
    """A part that is failing now. The row is deleted when it works again."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    part = models.CharField(max_length=10, choices=Part)
    since = models.DateTimeField()
    is_announced = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cluster", "part"], name="one_outage_per_part")]
