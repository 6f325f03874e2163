from datetime import datetime
from typing import Self
from uuid import uuid4

from django.db import models

from clusters.connections.models import Cluster
from clusters.workloads.models import HoldsGpus, Workload, kind_title, workspace_and_project
from core.accounts.actor import Actor
from queues.jobs.diagnosis.causes import Code
from queues.jobs.listing import Status

STATUSES = tuple(member.value for member in Status)
STATUS_CHOICES = [(status, status.capitalize()) for status in STATUSES]
CAUSE_TITLES = {
    Code.SCHEDULER_MISSING: "No such scheduler",
    Code.SCHEDULER_DOWN: "Scheduler down",
    Code.NO_ALLOCATE: "Scheduler places nothing",
    Code.NO_POD_GROUP: "No PodGroup",
    Code.QUEUE_MISSING: "Queue missing",
    Code.QUEUE_CLOSED: "Queue closed",
    Code.QUEUE_NOT_READY: "Queue not ready",
    Code.QUEUE_TREE_INVALID: "Queue hierarchy invalid",
    Code.PRIORITY_CLASS_MISSING: "PriorityClass missing",
    Code.VOLUME_CLAIM_MISSING: "Volume claim missing",
    Code.PODS_REFUSED: "Pods refused",
    Code.NO_MATCHING_NODE: "No matching node",
    Code.NEVER_FITS: "Could never fit",
    Code.QUEUE_CAP: "Over the queue's cap",
    Code.NAMESPACE_QUOTA: "Over a namespace quota",
    Code.GANG_DOES_NOT_FIT: "No room on the nodes",
    Code.QUEUE_SHARE: "Over the queue's share",
    Code.HIGHER_PRIORITY: "Behind higher priority",
    Code.OVERCOMMITTED: "Cluster overcommitted",
    Code.TOO_FEW_PODS: "Too few pods",
    Code.CANNOT_START: "Cannot start",
    Code.STARTING: "Starting",
    Code.CONFIG_REJECTED: "Configuration rejected",
    Code.UNKNOWN: "Unknown cause",
}
CAUSE_CHOICES = [(code.value, CAUSE_TITLES[code]) for code in Code]


class JobQuerySet(models.QuerySet["Job"]):
    def visible_to(self, actor: Actor) -> Self:
        return (
            actor.restrict(self).select_related("cluster", "workload__owner_user").annotate(**workspace_and_project())
        )


class Job(HoldsGpus):
    """A Volcano Job, a PodGroup that none owns, or a waiting pod without a PodGroup, as the last pass saw it.

    The row is deleted with the object, or when the pod gets a node.
    """

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="jobs")
    workload = models.ForeignKey(Workload, models.SET_NULL, null=True, related_name="jobs")
    uid = models.TextField()
    api_version = models.TextField()
    kind = models.TextField()
    namespace = models.CharField(max_length=63)
    name = models.TextField()
    queue = models.TextField()
    status = models.CharField(max_length=10, choices=STATUS_CHOICES)
    phase = models.TextField(blank=True, help_text="Volcano's own word for its state.")
    gpus = models.PositiveBigIntegerField("GPUs", default=0)
    min_members = models.PositiveBigIntegerField(default=0, help_text="How many pods must start together.")
    priority_class = models.TextField(blank=True)
    priority_value = models.IntegerField(default=0)
    resumes_left = models.PositiveBigIntegerField(null=True, help_text="Null for a PodGroup.")
    created_at = models.DateTimeField(null=True)
    # The code of the main cause, while it waits.
    cause = models.CharField(max_length=30, choices=CAUSE_CHOICES, blank=True)
    place = models.PositiveIntegerField(null=True, help_text="In its queue's line, while it waits. The first is 1.")
    pods_waiting = models.PositiveIntegerField(default=0, help_text="Its pods without a node, created or not.")
    gpus_waiting = models.PositiveBigIntegerField("GPUs waiting", default=0, help_text="What those pods ask for.")
    # Holds other workspaces' names, so it is shown only through `explain`.
    diagnosis = models.JSONField(default=dict)
    # Set while its kind cannot be listed.
    unread_since = models.DateTimeField(null=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        ordering = ["namespace", "name", "id"]
        constraints = [models.UniqueConstraint(fields=["cluster", "uid"], name="one_job_per_uid")]
        indexes = [
            models.Index(fields=["cluster", "queue", "status"]),
            models.Index(fields=["namespace", "name", "id"], name="jobs_in_list_order"),
        ]

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def title(self) -> str:
        """The PodGroups that Volcano makes are named after a UID, and a pod stands for its whole workload."""
        return (
            self.workload.name
            if self.workload and (self.kind == "Pod" or self.name.startswith("podgroup-"))
            else self.name
        )

    @property
    def observed_at(self) -> datetime | None:
        return self.unread_since or self.cluster.observed_at

    @property
    def kind_title(self) -> str:
        return kind_title(self.api_version, self.kind)
