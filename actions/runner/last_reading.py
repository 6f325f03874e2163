"""The newest readings, taken as the last thing before a write.

Planning again can take minutes when Prometheus is slow, and sees only what happened before it began.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from django.utils import timezone

from actions.proposals.nodes import Change
from actions.proposals.stops import Decision
from actions.proposals.stuck import pods_that_may_work
from clusters.connections.connect import prometheus_for
from clusters.connections.models import Cluster
from clusters.connections.prometheus import RepeatingPrometheus
from clusters.metrics.history import BUCKET, INVALID, LATELY, MISSING, Usage, has_reading
from clusters.metrics.idle import evaluate
from clusters.pods.pod import Pod
from clusters.workloads.services import observe, usage_from
from clusters.workloads.snapshot import Snapshot, Workload
from core.errors import Conflict, Unreachable

MAX_AGE = timedelta(seconds=30)
# A check that took longer than this was slow, and its readings are taken again all at once.
_SLOW = timedelta(seconds=5)
_LOOKBACK = timedelta(hours=1)
_TOO_OLD = (
    f"The newest readings were more than {MAX_AGE.seconds} seconds old, so nothing was changed. "
    "It is tried again. Check how fast Prometheus answers."
)


def confirm_idle(cluster: Cluster, proposal: Decision, checked_at: datetime, pods: Sequence[Pod] = ()) -> datetime:
    """When it was last seen idle. Raises Conflict if it has worked since the check, and Unreachable on any doubt."""
    workload, rule = proposal.workload, proposal.policy.rule
    pods = pods or workload.pods
    require_same_pods = partial(confirm_same_pods, cluster, workload)
    usage = _read(cluster, pods, checked_at, with_cpu=rule.judge_cpu, if_slow=require_same_pods)
    since_check = replace(rule, duration=max(usage.taken_at - checked_at, min(rule.duration, BUCKET)))
    verdict = evaluate(pods, usage, since_check, usage.taken_at, resumed_at=workload.resumed_at)
    if verdict.state == "unknown":
        raise Unreachable(verdict.reason)
    if verdict.state != "idle":
        raise Conflict(f"It got back to work just before its stop. {verdict.reason}")
    _require_recent_samples(pods, usage)
    return usage.taken_at


def confirm_stuck(cluster: Cluster, proposal: Decision, snapshot: Snapshot) -> datetime:
    """Return when it was last seen stuck: no pod has been placed or has started, and no GPU has computed since."""
    read_at = confirm_same_pods(cluster, proposal.workload)
    pods = pods_that_may_work(proposal.workload, snapshot)
    return confirm_idle(cluster, proposal, snapshot.taken_at, pods) if any(pod.gpus.total for pod in pods) else read_at


def confirm_same_pods(cluster: Cluster, workload: Workload) -> datetime:
    """Return when its pods were read again. Raises Unreachable if one has started or ended since the check."""
    snapshot = observe(cluster, workload.ref.namespace)
    if _starts(pod for one in snapshot.workloads if one.uid == workload.uid for pod in one.pods) != _starts(
        workload.pods
    ):
        raise Unreachable("Its pods changed while it was being checked. It is checked again.")
    return snapshot.taken_at


def confirm_peaks(cluster: Cluster, change: Change, snapshot: Snapshot) -> None:
    """Raises Unreachable unless the workloads that it resizes have stayed within the peaks that it was planned for."""
    peaks = dict(change.memory_peaks_mib)
    sized = [(pod, peaks[one.uid]) for one in snapshot.workloads if one.uid in peaks for pod in one.pods]
    if not sized:
        return
    usage = _read(cluster, [pod for pod, _ in sized], snapshot.taken_at)
    buckets = usage.buckets_since(snapshot.taken_at) + 1
    for pod, planned in sized:
        newest = max((mib for device in usage.of(pod) for mib in device.memory_mib[:buckets]), default=MISSING)
        if newest in (MISSING, INVALID):
            raise Unreachable(f"Pod {pod.name} has no recent readings of its GPU's memory. It is checked again.")
        # Rows hold single precision.
        if newest > planned + 1:
            raise Unreachable(f"Pod {pod.name} has just used more GPU memory than was planned. It is checked again.")


def require_fresh(read_at: datetime) -> None:
    if abs(timezone.now() - read_at) > MAX_AGE:
        raise Unreachable(_TOO_OLD)


def _require_recent_samples(pods: Sequence[Pod], usage: Usage) -> None:
    """One sample fills the newest bucket, and may be almost five minutes old."""
    for pod in (pod for pod in pods if pod.running_since):
        # A device without a reading in that bucket was held by an earlier pod of the same name.
        if any(has_reading((device.compute or device.cores)[:1]) and not device.reporting for device in usage.of(pod)):
            raise Unreachable(
                f"A device of pod {pod.name} has no sample of the last {LATELY.seconds // 60} minutes. "
                "It is checked again. Check the exporter, and how often Prometheus scrapes it."
            )


def _read(
    cluster: Cluster,
    pods: Sequence[Pod],
    checked_at: datetime,
    *,
    with_cpu: bool = False,
    if_slow: Callable[[], object] = lambda: None,
) -> Usage:
    prometheus = RepeatingPrometheus(**vars(prometheus_for(cluster).synchronized()))

    def read(now: datetime) -> Usage:
        usage = usage_from(prometheus, pods, now, lookback=_LOOKBACK, with_cpu=with_cpu, only_these_pods=True)
        if usage.error:
            raise Unreachable(usage.error)
        return usage

    # In whole seconds, so that the times of the repeated queries are exactly those that the reader asks for.
    usage = read(timezone.now().replace(microsecond=0) + timedelta(seconds=1))
    if timezone.now() - checked_at > _SLOW:
        if_slow()
        seconds = (timezone.now() - usage.taken_at) // timedelta(seconds=1) + 1
        prometheus.repeat(seconds_later=seconds)
        usage = read(usage.taken_at + timedelta(seconds=seconds))
    if usage.taken_at - checked_at > _LOOKBACK:
        raise Unreachable(_TOO_OLD)
    require_fresh(usage.taken_at)
    return usage


def _starts(pods: Iterable[Pod]) -> set[tuple[str, str, datetime | None]]:
    return {(pod.uid, pod.node, pod.running_since) for pod in pods}
