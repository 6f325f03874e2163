"""A stored diagnosis, limited to what one viewer may see."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.urls import reverse

from clusters.workloads.models import Workload
from core.accounts.actor import Actor
from queues.jobs.models import Job


@dataclass(frozen=True)
class Explanation:
    waiting: bool
    observed_at: datetime | None
    scheduling_policy_url: str
    summary: str
    cause: str | None = None
    remedy: str = ""
    resource: str = ""
    numbers: dict[str, float] = field(default_factory=dict)
    other_causes: list[dict[str, Any]] = field(default_factory=list)
    idle_workloads: list[Workload] = field(default_factory=list)
    hidden_idle_workloads: int = 0
    idle_is_enough: bool = False
    jobs_ahead: list[Job] = field(default_factory=list)
    volcano_messages: list[str] = field(default_factory=list)


def explain(actor: Actor, job: Job) -> Explanation:
    policy_url = reverse("scheduling-in-force", query={"cluster": job.cluster.name})
    if not (stored := job.diagnosis):
        return Explanation(False, job.observed_at, policy_url, f"It is not waiting: its status is {job.status}.")
    main, *others = stored["causes"]
    idle = actor.restrict(job.cluster.workloads.filter(uid__in=stored["idle"])).order_by("-gpus", "name")
    return Explanation(
        True,
        job.observed_at,
        policy_url,
        **main,
        other_causes=others,
        idle_workloads=list(idle),
        hidden_idle_workloads=len(stored["idle"]) - len(idle),
        idle_is_enough=stored["idle_is_enough"],
        jobs_ahead=list(actor.restrict(Job.objects.filter(cluster=job.cluster, uid__in=stored["ahead"]))),
        volcano_messages=stored["messages" if actor.reads_everything else "messages_for_tenants"],
    )
