"""Rebuilds a cluster's past workloads from what passes recorded."""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from typing import Any

from actions.plugins import REPLAY_ANNOTATORS
from actions.replay.engine.past import PastPod, PastWorkload
from clusters.adapters import ADAPTERS
from clusters.adapters.base import Loss, Stop, WorkloadType
from clusters.adapters.steps.base import Ref
from clusters.connections.connect import kube_for
from clusters.connections.models import Cluster
from clusters.kube import decoded_fields
from clusters.kube.resources import NODE, Manifest, Resource
from clusters.metrics.history import Usage
from clusters.nodes.models import Rate, gpu_hour_prices
from clusters.pods.pod import Gpus, Pod
from clusters.workloads import marks, models
from clusters.workloads.assemble import ALREADY_STOPPED
from clusters.workloads.snapshot import Attachment, BuiltIn, Snapshot, Status, Workload
from clusters.workloads.store import pods_between


def recorded_workloads(cluster: Cluster, since: datetime, until: datetime) -> list[PastWorkload]:
    """Return the workloads of that period, including ended ones, each with the pods that ran in it."""
    pods = defaultdict(list)
    for one in pods_between(models.PodRecord.objects.filter(workload__cluster=cluster), since, until):
        pods[one.workload_id].append(PastPod(one.pod, one.started_at, one.ended_at))

    # These reasons describe only the workload's last state, not the days before.
    passing = {ALREADY_STOPPED, marks.BEING_DELETED}
    passing |= set(cluster.actions.exclude(quiet_because="").order_by().values_list("quiet_because", flat=True))
    stored = list(cluster.workloads.exclude(ended_at__lte=since).defer("policies", "idle_reason", "matched_rules"))
    snapshot = Snapshot(cluster.name, until, tuple(_workload(row, passing) for row in stored), Usage(until))
    for annotator in REPLAY_ANNOTATORS.values():
        snapshot = annotator(cluster, snapshot)
    annotated = {workload.uid: workload for workload in snapshot.workloads}
    return [PastWorkload(annotated[row.uid], tuple(pods[row.pk])) for row in stored]


def present_nodes(cluster: Cluster) -> dict[str, Manifest]:
    """Return today's nodes, since past labels are not recorded. Raises Unreachable."""
    nodes: list[Any] = kube_for(cluster).list(NODE, shape=decoded_fields.NodeObject)
    return {node["metadata"]["name"]: node for node in nodes}


def rate_in(cluster: Cluster) -> Callable[[Pod], float | None]:
    """Return a function from a pod to today's price of its card. A removed node has no known price."""
    rates = gpu_hour_prices(cluster)

    def per_hour(pod: Pod) -> float | None:
        return rates.get(pod.node, Rate()).dollars_per_card_hour

    return per_hour


def _workload(row: models.Workload, passing: set[str]) -> Workload:
    known = (one for one in ADAPTERS if one.kind == row.kind and one.api_version == row.api_version)
    resource = next(known, None) or Resource(row.api_version, row.kind, plural="")
    spared_because = "" if row.spared_because in passing else row.spared_because
    if row.policy_name == BuiltIn.PROTECTED:
        spared_because = spared_because or "It is under the Protected policy."
    if row.exempt_until:
        spared_because = spared_because or "Its owner has exempted it."
    return Workload(
        Ref(resource, row.namespace, row.name, row.uid),
        WorkloadType(row.type),
        Status(row.status),
        (),
        Gpus(**row.gpu_kinds, fraction=row.gpu_fraction),
        Stop((), row.irreversible_because, Loss(tuple(row.losses), row.loss_may_be_scratch)),
        queue=row.queue,
        policy=Attachment(row.policy_name, row.policy_source),
        spared_because=spared_because,
    )
