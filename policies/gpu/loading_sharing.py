"""Builds the Sharing planner from the stored policies, and reads the peaks that it needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from actions.admission.services import why_not_enforced
from actions.planning.gpu_operator import read_gpu_operator
from clusters.connections.connect import kube_for, prometheus_for
from clusters.connections.models import Cluster
from clusters.kube import decoded_fields
from clusters.kube.client import ApiError, KubeClient
from clusters.kube.resources import POD_AUTOSCALER
from clusters.nodes.fleet import Fleet
from clusters.peaks.measurable import Peak, why_unmeasurable
from clusters.peaks.reading import read_peaks
from clusters.workloads.snapshot import Snapshot, Workload
from core.db.trial import outside_trial
from core.errors import Unreachable
from policies.gpu.loading import grant_of, scope_of
from policies.gpu.models import GpuPolicy, PolicyKind
from policies.gpu.planners.sharing.planner import SharingPlanner
from policies.gpu.planners.sharing.policies import Sharing, find_in_scope

PEAKS_KEPT = timedelta(minutes=30)
FAILURES_KEPT = timedelta(minutes=5)
MOST_CLUSTERS_KEPT = 64


@dataclass(frozen=True, slots=True)
class _Reading:
    taken_at: datetime
    pod_uids: frozenset[str]
    peak: Peak | str

    def holds_for(self, workload: Workload, now: datetime) -> bool:
        kept = PEAKS_KEPT if isinstance(self.peak, Peak) else FAILURES_KEPT
        return timedelta() <= now - self.taken_at < kept and self.pod_uids == _pod_uids(workload)


# This worker's cache of the latest pass's peaks, by cluster and its Prometheus, and then by workload.
_readings: dict[tuple[str, str, str], dict[str, _Reading]] = {}


def planner_for(cluster: Cluster, snapshot: Snapshot, fleet: Fleet) -> SharingPlanner | None:
    policies = [sharing_of(row, cluster) for row in GpuPolicy.objects.filter(kind=PolicyKind.SHARING).oldest_first()]
    if all(policy.dormant for policy in policies):
        return None
    workloads = [workload for in_scope in find_in_scope(policies, snapshot, fleet) for workload in in_scope.workloads]
    key = ("peaks", cluster.name, frozenset(workload.uid for workload in workloads))
    peaks = outside_trial(key, lambda: _peaks(cluster, workloads, snapshot.taken_at, fresh=fleet.is_last_check))
    bursts = (row for row in GpuPolicy.objects.filter(kind=PolicyKind.BURST) if row.is_for(cluster))
    taints = frozenset(row.parsed.spec.workloads.tolerate for row in bursts)
    kube = kube_for(cluster)
    operator, autoscalers = read_gpu_operator(kube), _autoscalers(kube)
    return SharingPlanner(policies, peaks, operator, why_not_enforced(cluster), taints, autoscalers)


def sharing_of(row: GpuPolicy, cluster: Cluster) -> Sharing:
    spec = row.parsed.spec
    return Sharing(
        grant_of(row, spec),
        scope_of(spec),
        frozenset(spec.mig.allowed_profiles),
        spec.mig.headroom or 0.0,
        frozenset(spec.time_slicing.namespaces),
        spec.time_slicing.max_replicas,
        spec.window,
        dormant=row.paused or not row.is_for(cluster),
    )


def _autoscalers(kube: KubeClient) -> list[Any] | None:
    try:
        return kube.list(POD_AUTOSCALER, shape=decoded_fields.Object)
    except ApiError as error:
        if error.status not in (403, 404):
            raise
        return None if error.status == 403 else []


def _peaks(cluster: Cluster, workloads: Sequence[Workload], now: datetime, *, fresh: bool) -> dict[str, Peak | str]:
    peaks: dict[str, Peak | str] = {item.uid: why for item in workloads if (why := why_unmeasurable(item, now))}
    measurable = [item for item in workloads if item.uid not in peaks]
    key = (cluster.name, cluster.prometheus_url, cluster.prometheus_selector)
    earlier = _readings.pop(key, {})
    kept = {
        item.uid: earlier[item.uid]
        for item in measurable
        if not fresh and item.uid in earlier and earlier[item.uid].holds_for(item, now)
    }
    if unread := [item for item in measurable if item.uid not in kept]:
        try:
            prometheus = prometheus_for(cluster).synchronized()
            found = read_peaks(prometheus, unread, now + prometheus.clock_lead, quick=not fresh)
            kept |= {item.uid: _Reading(now, _pod_uids(item), found[item.uid]) for item in unread}
        except Unreachable:
            # Fail during an outage, since a plan without peaks would withdraw approved actions.
            if cluster.prometheus_url:
                raise
            peaks |= {item.uid: "Its history could not be read from Prometheus." for item in unread}
    _readings[key] = kept
    for oldest in list(_readings)[:-MOST_CLUSTERS_KEPT]:
        _readings.pop(oldest, None)
    return peaks | {uid: reading.peak for uid, reading in kept.items()}


def _pod_uids(workload: Workload) -> frozenset[str]:
    return frozenset(pod.uid for pod in workload.pods)
