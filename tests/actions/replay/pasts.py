"""Pasts made by hand. Times are in hours before `NOW`."""

from datetime import timedelta

from actions.replay.engine.past import Past, PastPod, PastWorkload
from clusters.metrics.history import MISSING, Device, Usage
from clusters.pods.pod import Gpus, Pod
from recycling.planner import Reach, RecyclingPlanner
from tests.support import snapshots
from tests.support.snapshots import NOW

HOURS = 48


def ago(hours):
    return NOW - timedelta(hours=hours)


def pod(name="job", since=HOURS, until=None, gpus=1, node="gpu-0"):
    return PastPod(Pod(name, "ml", name, node, ago(since), Gpus(whole=gpus)), ago(since), until and ago(until))


def row(*stretches):
    """Quiet, but for stretches of `(from, to, percent)`."""
    values = [0.0] * (12 * HOURS)
    for since, until, percent in stretches:
        values[round(12 * until) : round(12 * since)] = [MISSING if percent is None else percent] * round(
            12 * (since - until)
        )
    return values


def past_of(rows, *pods, **fields):
    """One workload, and a row of compute for each of its pods."""
    pods = pods or (pod(),)
    devices = {
        one.pod.uid: (Device(compute=compute, memory=row()),) * one.pod.gpus.total
        for one, compute in zip(pods, rows, strict=True)
    }
    return Past("default", Usage(NOW, devices, timedelta(hours=HOURS))), PastWorkload(
        snapshots.workload("job", **fields), pods
    )


def recycling(policy):
    return RecyclingPlanner({Reach("training_job"): policy})
