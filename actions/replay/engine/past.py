"""Past workloads and pods, and the snapshot that a pass would have seen at the end of a bucket."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from clusters.kube.resources import NODE, Manifest
from clusters.metrics import bitsets
from clusters.metrics.history import Usage
from clusters.objects import Objects
from clusters.pods.pod import Gpus, Pod
from clusters.workloads.snapshot import Snapshot, Status, Workload


@dataclass(frozen=True, slots=True)
class PastPod:
    pod: Pod
    since: datetime
    until: datetime | None = None

    def moments(self, clock: Usage) -> range:
        """Return the buckets at whose end the pod was running."""
        return range(max(0, clock.bucket_at(self.until) + 1) if self.until else 0, clock.bucket_at(self.since) + 1)


@dataclass(frozen=True, slots=True)
class PastWorkload:
    # The workload as it was last seen. Its `pods` field is not used.
    workload: Workload
    pods: tuple[PastPod, ...]


@dataclass(frozen=True)
class Past:
    cluster: str
    usage: Usage
    nodes: Mapping[str, Manifest] = field(default_factory=dict)

    @property
    def moments(self) -> int:
        return bitsets.between(0, self.usage.buckets_since(self.usage.taken_at - self.usage.lookback))

    def snapshot(self, workloads: list[Workload]) -> Snapshot:
        names = {pod.node for workload in workloads for pod in workload.pods}
        objects = Objects({NODE: [self.nodes[name] for name in names if name in self.nodes]})
        return Snapshot(self.cluster, self.usage.taken_at, tuple(workloads), self.usage, objects)


def running(workload: Workload, pods: tuple[Pod, ...], resumed_at: datetime | None = None) -> Workload:
    gpus = Gpus.sum(pod.gpus for pod in pods)
    return replace(workload, status=Status.RUNNING, pods=pods, gpus=gpus, resumed_at=resumed_at)
