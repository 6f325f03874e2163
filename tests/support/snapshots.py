"""Snapshots made by hand, for planners."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4

from actions.proposals.stops import Policy
from clusters.adapters.base import WorkloadType
from clusters.adapters.steps.base import Ref
from clusters.kube import resources
from clusters.metrics.history import Device, Usage
from clusters.metrics.idle import IdleRule
from clusters.pods.pod import Gpus, Pod
from clusters.workloads.snapshot import Snapshot, Status, Workload
from core.options.modes import Mode

NOW = datetime(2030, 1, 15, 12, tzinfo=UTC)
BUCKETS = 60


def workload(name, *, gpus=1, node="gpu-0", type=WorkloadType.TRAINING_JOB, **fields):
    pod = Pod(name, "ml", name, node, NOW - timedelta(days=1), Gpus(whole=gpus))
    return Workload(Ref(resources.JOB, "ml", name, name), type, Status.RUNNING, (pod,), pod.gpus, **fields)


def snapshot(*workloads, quiet_minutes=None, memory=0, **fields):
    """`quiet_minutes` is by name; the others have always been quiet."""

    def devices(item):
        quiet = min(BUCKETS, (quiet_minutes or {}).get(item.uid, 10**6) // 5)
        compute = [0.0] * quiet + [90.0] * (BUCKETS - quiet)
        return (Device(compute=compute, memory=[memory] * BUCKETS),) * item.gpus.total

    usage = Usage(NOW, {item.uid: devices(item) for item in workloads}, timedelta(minutes=5 * BUCKETS))
    return Snapshot("default", NOW, workloads, usage, **fields)


def policy(name="policy", *, hours=1, notice=0, mode=Mode.AUTOMATIC, memory_below=10, only_when_needed=False):
    rule = IdleRule(5, memory_below, timedelta(hours=hours))
    return Policy("recycle-strategy", uuid4(), name, 1, mode, rule, timedelta(minutes=notice), only_when_needed)
