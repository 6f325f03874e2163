"""What a Prometheus knows about a cluster's GPUs, for the connection check."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from clusters.connections.prometheus import Prometheus
from clusters.metrics import rows
from clusters.metrics.collect import collect
from clusters.metrics.containers import Cpus, VirtualGpus
from clusters.metrics.history import BUCKET, peak
from clusters.metrics.names import Metrics, Signal, metrics_named, other_names
from clusters.metrics.readers import Reader
from clusters.pods.pod import Pod
from core.errors import Unreachable


@dataclass(frozen=True, slots=True)
class Survey:
    metrics_found: tuple[str, ...]
    # The labels of GPU metrics that were seen to name one of the GPU pods.
    pod_labels: tuple[str, ...]
    # Only running pods are counted, since no others have metrics.
    gpu_pods: int
    gpu_pods_with_metrics: int
    # For each safety check whose metric is missing, the consequence.
    guards_without_input: tuple[str, ...] = ()
    can_search_names: bool = True


def survey(prometheus: Prometheus, pods: Sequence[Pod], now: datetime) -> Survey:
    """Look at the last five minutes. Raises Unreachable."""
    gpu_pods = [pod for pod in pods if pod.gpus.total and pod.running_since]
    names = {(pod.namespace, pod.name) for pod in gpu_pods}
    source = rows.Source(Reader(prometheus), now, (*rows.POD_LABELS, *rows.NAMESPACE_LABELS))
    found, pod_labels = [], set()
    others = other_names(prometheus, now)
    metrics = metrics_named(others or ())
    for metric in (*(one for signal in Signal for one in metrics[signal]), *VirtualGpus.METRICS):
        if series := source.seen([replace(metric, above_zero=False)], BUCKET, None):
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
    guards = tuple(_guards(metrics, found))
    return Survey(tuple(found), tuple(sorted(pod_labels)), len(gpu_pods), measured, guards, others is not None)


def _guards(metrics: Metrics, found: list[str]) -> Iterator[str]:
    def has(names: Iterable[rows.Metric]) -> bool:
        return any(metric.name in found for metric in names)

    def missing(*signals: Signal) -> str:
        of_signals = [metric for signal in signals for metric in metrics[signal]]
        return "" if has(of_signals) else " or ".join(metrics[signal][0].name for signal in signals)

    if not missing(Signal.UTILIZATION, Signal.ENGINE):
        for signals, consequence in (
            ([Signal.UTILIZATION], "a profiler that sticks at 0 under load goes unseen"),
            ([Signal.ENGINE], "MIG instances are never found idle, and a false 0 of utilization goes unseen"),
            ([Signal.VIDEO], "work that only encodes or decodes video goes unseen"),
            ([Signal.USED], "policies with a memory threshold find nothing idle, and Sharing proposes nothing"),
            ([Signal.FREE], "policies with a memory threshold find nothing idle"),
            ([Signal.ENERGY, Signal.POWER], "a frozen exporter goes unseen"),
        ):
            if names := missing(*signals):
                yield f"No {names}: {consequence}."
    elif has(VirtualGpus.COMPUTE) and (names := missing(Signal.VIDEO)):
        yield f"No {names}: work on a vGPU that only encodes or decodes video goes unseen."
    if has(VirtualGpus.COMPUTE) and not has(VirtualGpus.LAST_KERNEL):
        yield f"No {VirtualGpus.LAST_KERNEL[0].name}: a vGPU's 0 may be false, so it is never found idle."
    if not has(Cpus.COMPUTE):
        yield f"No {Cpus.COMPUTE[0].name}: a workload with a pod that has no GPU is never found idle."
