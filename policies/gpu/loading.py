"""Builds the ScaleToZero planner from the stored policies, with helpers that the other GPU planners share."""

from collections.abc import Iterable
from dataclasses import replace

from actions.proposals.stops import Policy
from clusters.connections.models import Cluster
from clusters.metrics.idle import IdleRule
from clusters.nodes.fleet import Grant
from core.options.models import Options
from core.options.modes import Mode
from policies.gpu.format import Spec
from policies.gpu.models import POLICY_TYPE, GpuPolicy, PolicyKind
from policies.gpu.planners.scale_to_zero import ScaleToZero, ScaleToZeroPlanner
from policies.gpu.planners.scope import Scope


def planner_for(cluster: Cluster) -> ScaleToZeroPlanner:
    policies = GpuPolicy.objects.filter(kind=PolicyKind.SCALE_TO_ZERO).oldest_first()
    return with_pools(planner_of(policies, cluster), cluster)


def planner_of(policies: Iterable[GpuPolicy], cluster: Cluster) -> ScaleToZeroPlanner:
    return ScaleToZeroPlanner([_scale_to_zero(policy, cluster) for policy in policies])


def with_pools(planner: ScaleToZeroPlanner, cluster: Cluster) -> ScaleToZeroPlanner:
    is_needed = any(item.scope.node_pools for item in planner.policies)
    return replace(planner, pools=pools_in(cluster)) if is_needed else planner


def pools_in(cluster: Cluster) -> dict[str, str]:
    """Return each node's pool, as the Nodes page shows it."""
    return dict(cluster.nodes.order_by().values_list("name", "pool"))


def mode_of(spec: Spec) -> str:
    return spec.mode or Options.current().default_mode


def grant_of(policy: GpuPolicy, spec: Spec) -> Grant:
    mode = Mode(mode_of(spec).lower())
    return Grant(POLICY_TYPE, policy.uuid, policy.name, policy.version, mode, spec.local_data_is_scratch)


def scope_of(spec: Spec) -> Scope:
    return Scope(frozenset(spec.namespaces), frozenset(spec.node_pools), spec.node_selector)


def policy_of(row: GpuPolicy) -> Policy:
    spec = row.parsed.spec
    if spec.idle is None:
        raise ValueError(f"{row} is not a ScaleToZero policy.")
    return Policy(
        POLICY_TYPE,
        row.uuid,
        row.name,
        row.version,
        Mode(mode_of(spec).lower()),
        IdleRule(spec.idle.below_percent, None, spec.idle.duration),
        notice=spec.idle.notice,
        max_snooze=spec.idle.max_snooze,
        window=spec.window,
        wake=spec.wake.schedule,
        local_data_is_scratch=spec.local_data_is_scratch,
    )


def _scale_to_zero(row: GpuPolicy, cluster: Cluster) -> ScaleToZero:
    return ScaleToZero(policy_of(row), scope_of(row.parsed.spec), dormant=row.paused or not row.is_for(cluster))
