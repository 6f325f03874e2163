"""A request that no policy acts on a workspace's workloads, or on one of them."""

from dataclasses import replace
from datetime import datetime

from django.core.exceptions import ValidationError
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery, Sum
from django.utils import timezone

from actions.passes import request_all_passes
from actions.records import when
from clusters.connections.models import Cluster
from clusters.workloads import snapshot as seen
from clusters.workloads.models import IdleState, Workload
from core.accounts.actor import Actor
from policies.requests.kinds import Kind, Preview
from policies.requests.models import Request


class Exemption(Kind):
    name = "exemption"
    label = "Exemption"
    description = "No recycling strategy or GPU policy stops the workspace's workloads, or one of them."
    optional = ("workload",)
    end_has_impact = True

    def check(self, actor: Actor, request: Request) -> str:
        if request.workload is None:
            return "An exemption for all workloads"
        if (workload := _covered(request).first()) is None:
            message = f"The workspace {request.workspace} has no such workload. It may have ended."
            raise ValidationError({"workload": message})
        request.cluster = workload.cluster
        return f"An exemption for {workload}"

    def preview(self, actor: Actor, request: Request) -> Preview:
        running = _covered(request).filter(status=seen.Status.RUNNING)
        idle = Sum("gpus", filter=Q(idle_state=IdleState.IDLE), default=0)
        found = running.aggregate(count=Count("pk"), total=Sum("gpus", default=0), idle=idle)
        effects = [
            f"Running workloads that it covers: {found['count']:,}, with {found['total']:,} GPUs. "
            f"Idle workloads hold {found['idle']:,} of those GPUs.",
            "Their waiting stops are withdrawn. Workloads that are stopped already stay stopped.",
        ]
        return Preview(effects if request.workload else [*effects, "It also covers workloads that start later."])

    def on_change(self) -> None:
        request_all_passes()


def spare_exempted(cluster: Cluster, snapshot: seen.Snapshot) -> seen.Snapshot:
    """An annotator. The last check before a stop runs it too."""
    uid = Subquery(cluster.workloads.filter(uuid=OuterRef("workload")).values("uid").order_by()[:1])
    requests = Request.objects.in_effect(timezone.now()).filter(kind=Exemption.name).order_by("ends_at")
    rows = requests.annotate(uid=uid).values_list("workspace__name", "workload", "uid", "ends_at")
    # By workspace and UID. An empty UID stands for all of its workloads.
    ends: dict[tuple[str, str], datetime] = {
        (workspace, uid or ""): ends_at for workspace, workload, uid, ends_at in rows if uid or not workload
    }

    def marked(workload: seen.Workload) -> seen.Workload:
        until = max(filter(None, (ends.get((workload.workspace, uid)) for uid in ("", workload.uid))), default=None)
        if until is None:
            return workload
        why = workload.spared_because or f"An approved request exempts it until {when(until)}."
        return replace(workload, exempt_until=max(until, workload.exempt_until or until), spared_because=why)

    return replace(snapshot, workloads=tuple(map(marked, snapshot.workloads))) if ends else snapshot


def _covered(request: Request) -> QuerySet[Workload]:
    own = Workload.objects.present().filter(namespace__in=request.workspace.namespaces.values("name"))
    return own.filter(uuid=request.workload) if request.workload else own
