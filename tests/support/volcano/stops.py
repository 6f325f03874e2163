"""Scenes in which a recycling strategy with `only_when_needed` stops something."""

from dataclasses import replace
from datetime import timedelta
from random import Random
from typing import NamedTuple

from clusters.adapters.base import WorkloadType
from clusters.metrics.history import Device, Usage
from clusters.placement.capacity import read_capacity
from clusters.workloads.assemble import assemble
from clusters.workloads.snapshot import Snapshot
from recycling.planner import Reach, RecyclingPlanner
from tests.support.snapshots import BUCKETS, NOW, policy
from tests.support.volcano.drawing import draw_scene
from tests.support.volcano.scene import Scene

PLANNER = RecyclingPlanner({Reach(WorkloadType.TRAINING_JOB): policy(only_when_needed=True)})
IDLE, BUSY = (Device(compute=[percent] * BUCKETS, memory=[percent] * BUCKETS) for percent in (0.0, 90.0))


class Stops(NamedTuple):
    scene: Scene
    stopped: list[str]
    # The waiting jobs that the planner names as its reasons.
    needed_by: set[str]


def draw_stops(seed, version):
    """What could start by itself has started, and about half of the jobs are idle. None if nothing is stopped."""
    earlier = draw_scene(seed, version).predict()
    if earlier.evictions:
        return None
    scene = draw_scene(seed, version, earlier)
    due = [decision for decision in PLANNER.plan(_snapshot(scene, Random(seed)), NOW) if decision.stop_from]
    stopped = sorted(decision.workload.uid for decision in due)
    return Stops(scene, stopped, {decision.needed_by[1] for decision in due}) if due else None


def _snapshot(scene, random):
    objects, workloads, devices = scene.listed(), [], {}
    for workload in assemble(objects, NOW, system_namespaces=(), trust_users=True):
        use = random.choice((IDLE, BUSY))
        pods = tuple(replace(pod, running_since=NOW - timedelta(days=1)) if pod.node else pod for pod in workload.pods)
        devices |= {pod.uid: (use,) * pod.gpus.total for pod in pods if pod.node}
        workloads.append(replace(workload, pods=pods))
    capacity = read_capacity(objects, {pod.uid: workload.uid for workload in workloads for pod in workload.pods})
    usage, configs = Usage(NOW, devices, timedelta(minutes=5 * BUCKETS)), (scene.live_config(),)
    return Snapshot("default", NOW, tuple(workloads), usage, objects, capacity, scheduler_configs=configs)
