"""What a Prometheus knows about a cluster's GPUs, for the connection check."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from core.clusters.prometheus import Prometheus
from core.errors import Unreachable
from core.workloads.pods import Pod
from core.workloads.usage import dcgm, rows
from core.workloads.usage.collect import collect
from core.workloads.usage.containers import Cpus, VirtualGpus
from core.workloads.usage.history import BUCKET, peak
from core.workloads.usage.readers import Reader

_GPU_METRICS = (*dcgm.METRICS, *VirtualGpus.METRICS)


@dataclass(frozen=True, slots=True)
class Survey:
    metrics_found: tuple[str, ...]
    # The labels of GPU metrics that were seen to name one of the GPU pods.
    pod_labels: tuple[str, ...]
    # Running ones only, since no other can have metrics.
    gpu_pods: int
    gpu_pods_with_metrics: int


def survey(prometheus: Prometheus, pods: Sequence[Pod], now: datetime) -> Survey:
    """Look at the last five minutes. Raises Unreachable."""
    gpu_pods = [pod for pod in pods if pod.gpus.total and pod.running_since]
    names = {(pod.namespace, pod.name) for pod in gpu_pods}
    source = rows.Source(Reader(prometheus), now, (*rows.POD_LABELS, *rows.NAMESPACE_LABELS))
    found, pod_labels = [], set()
    for metric in _GPU_METRICS:
        if series := source.seen([metric], BUCKET, None):
            found.append(metric.name)
        for labels in series:
            if rows.owner(labels) in names:
                pod_labels.add(next(label for label in rows.POD_LABELS if labels.get(label)))
    in_total = replace(source, labels=())
    found += [metric.name for metric in Cpus.METRICS if in_total.seen([metric], BUCKET, None)]

    usage = collect(prometheus, gpu_pods, now=now, lookback=BUCKET)
    if usage.error:
        raise Unreachable(usage.error)
    measured = sum(any(peak(device.compute[:1]) is not None for device in usage.of(pod)) for pod in gpu_pods)
    return Survey(tuple(found), tuple(sorted(pod_labels)), len(gpu_pods), measured)
