"""The pods that passes recorded, for reports and replays."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import QuerySet

from clusters.pods.pod import Gpus, Pod
from clusters.workloads.models import PodRecord


class RecordedPod(NamedTuple):
    pod: Pod
    started_at: datetime
    ended_at: datetime | None
    workload_id: int
    queue: str


def pods_between(records: QuerySet[PodRecord], since: datetime, until: datetime) -> list[RecordedPod]:
    """Returns each pod once. A pod that was recorded under two owners belongs to the later one."""
    running = records.filter(running_since__lt=until).exclude(ended_at__lte=since).order_by("pk")
    rows = running.values_list(
        *("uid", "workload__namespace", "name", "node", "running_since", "gpu_kinds", "gpu_fraction"),
        *("cpu_request_cores", "memory_request_bytes", "shares_card", "unmeasured_device"),
        *("ended_at", "workload_id", "workload__queue"),
    )
    found: dict[str, RecordedPod] = {}
    for uid, namespace, name, node, started_at, kinds, fraction, cpu, memory, shares_card, unmeasured, *rest in rows:
        # A later record starts at its containers' latest restart.
        started_at = found[uid].started_at if uid in found else started_at
        pod = Pod(
            uid,
            namespace,
            name,
            node,
            started_at,
            Gpus(**kinds, fraction=fraction),
            cpu,
            memory,
            shares_card,
            unmeasured,
        )
        found[uid] = RecordedPod(pod, started_at, *rest)
    return list(found.values())
