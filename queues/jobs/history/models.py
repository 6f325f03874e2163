from datetime import timedelta
from typing import Self

from django.db import models

from clusters.connections.models import Cluster
from clusters.workloads.models import kind_title, workspace_and_project
from core.accounts.actor import Actor
from core.wording import counted, time_span
from queues.jobs.history.timeline import BY_HAND, Happened, Stage

STAGE_CHOICES = [(member.value, member.capitalize()) for member in Stage]
HAPPENED_CHOICES = [(member.value, member.capitalize()) for member in Happened]
MOST_SHOWN = 200
_UNNAMED = "Volcano does not record which job."
EVICTED_BY = {
    "preempt": f"Volcano's preempt action evicted {{}} for a job of the same queue. {_UNNAMED}",
    "reclaim": f"Volcano's reclaim action evicted {{}} for a job of another queue. {_UNNAMED}",
    "shuffle": "Volcano's shuffle action evicted {}.",
    "kubernetes_preempt": "Kubernetes' scheduler evicted {} for a pod of higher priority.",
    "kubelet": "The kubelet evicted {}, as it does when a node runs short or a pod uses too much disk.",
    "taint": "Kubernetes evicted {} because of a taint on the node, as when a node is not ready.",
    "drain": "The portal evicted {} to drain or change a node.",
    "unknown": "Volcano evicted {}. The cause is unknown.",
}
ENDINGS = {
    "completed": "It completed.",
    "failed": "It failed.",
    "terminated": "It was terminated.",
    "deleted": "It was deleted. Whether it had finished is unknown.",
}


class JobHistoryQuerySet(models.QuerySet["JobHistory"]):
    def visible_to(self, actor: Actor) -> Self:
        return actor.restrict(self).select_related("cluster").defer("pod_uids").annotate(**workspace_and_project())


class JobHistory(models.Model):
    """One job, from when a pass first saw it until `KEEP_DAYS["jobs"]` after it was deleted."""

    # The same as the job's.
    uuid = models.UUIDField(unique=True, editable=False)
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="job_histories")
    uid = models.TextField()
    api_version = models.TextField()
    kind = models.TextField()
    namespace = models.CharField(max_length=63, db_index=True)
    name = models.TextField()
    queue = models.TextField()
    gpus = models.PositiveBigIntegerField("GPUs", default=0)
    stage = models.CharField(max_length=10, choices=STAGE_CHOICES)
    submitted_at = models.DateTimeField(db_index=True)
    started_at = models.DateTimeField(null=True, help_text="Its first known start.")
    deleted_at = models.DateTimeField(null=True, db_index=True, help_text="When a pass first missed it.")
    workload_uid = models.TextField(blank=True)
    # Its pods at the last pass. Events name only the pod, which is gone by the time that they are read.
    pod_uids = models.JSONField(default=list)

    objects = JobHistoryQuerySet.as_manager()

    class Meta:
        ordering = ["-submitted_at", "-id"]
        constraints = [models.UniqueConstraint(fields=["cluster", "uid"], name="one_history_per_job")]
        verbose_name_plural = "job histories"

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def kind_title(self) -> str:
        return kind_title(self.api_version, self.kind)

    @property
    def latest_entries(self) -> list["HistoryEntry"]:
        """Oldest first."""
        return list(self.entries.order_by("-at", "-id")[:MOST_SHOWN])[::-1]


class HistoryEntry(models.Model):
    """Its fields are those of `timeline.Entry`."""

    job = models.ForeignKey(JobHistory, models.CASCADE, related_name="entries")
    kind = models.CharField(max_length=12, choices=HAPPENED_CHOICES)
    at = models.DateTimeField()
    cause = models.CharField(max_length=20, blank=True)
    pods = models.PositiveIntegerField(default=0, help_text="How many were evicted.")
    policy_name = models.TextField(blank=True)
    waited_seconds = models.BigIntegerField(null=True, help_text="From its submission to its first start, if known.")

    class Meta:
        indexes = [models.Index(fields=["kind", "at"])]
        verbose_name_plural = "history entries"

    def __str__(self) -> str:
        return f"{self.kind} at {self.at}"

    @property
    def text(self) -> str:
        match self.kind:
            case Happened.STARTED if self.waited_seconds is not None:
                return f"It waited {time_span(timedelta(seconds=self.waited_seconds))}."
            case Happened.EVICTED:
                return EVICTED_BY[self.cause].format(counted(self.pods, "pod"))
            case Happened.INTERRUPTED:
                return "It lost pods and waited again. The cause is unknown: no Event reports an eviction."
            case Happened.STOPPED if self.cause == BY_HAND:
                return "By hand, in the portal."
            case Happened.STOPPED:
                return f"By the policy {self.policy_name}." if self.policy_name else "By whom is unknown."
            case Happened.ENDED:
                return ENDINGS[self.cause]
        return ""
