"""Builds the planner that adds and removes nodes from the stored policies."""

from collections.abc import Iterable
from decimal import Decimal

from clusters.connections.models import Cluster
from clusters.nodes.fleet import CapacityType, Fleet
from clusters.workloads.snapshot import Snapshot
from policies.gpu.format import Spec
from policies.gpu.loading import grant_of, scope_of
from policies.gpu.models import GpuPolicy, PolicyKind
from policies.gpu.planners.scaling.planner import ScalingPlanner
from policies.gpu.planners.scaling.policies import Autoscaling, Burst, Limits, NodePolicy, RemoveEmptyNodes


def planner_for(cluster: Cluster, snapshot: Snapshot, fleet: Fleet) -> ScalingPlanner | None:
    return planner_of([row for row in GpuPolicy.objects.oldest_first() if row.is_for(cluster)], fleet)


def planner_of(oldest_first: Iterable[GpuPolicy], fleet: Fleet) -> ScalingPlanner | None:
    found = [(row.paused, policy) for row in oldest_first if (policy := _policy_of(row, row.parsed.spec))]
    policies = [policy for is_paused, policy in found if not is_paused]
    if not fleet.debts and all(type(policy) is NodePolicy for policy in policies):
        return None
    return ScalingPlanner(policies, [policy for is_paused, policy in found if is_paused])


def _policy_of(row: GpuPolicy, spec: Spec) -> NodePolicy | None:
    stated = spec.limits
    limits = Limits(stated.min_nodes, stated.max_nodes, _exact(stated.max_monthly_cost), _exact(stated.max_gpu_hour))
    has_node_scope = bool(spec.node_pools or spec.node_selector)
    common = (grant_of(row, spec), scope_of(spec), limits, spec.window)
    if spec.kind == PolicyKind.AUTOSCALING:
        order = tuple(map(CapacityType, spec.capacity.order))
        return Autoscaling(*common, order, spec.packing.enabled, spec.packing.window)
    if spec.kind == PolicyKind.BURST:
        return Burst(*common, spec.workloads.tolerate, frozenset(spec.locations), spec.return_home)
    if spec.remove_empty_nodes:
        return RemoveEmptyNodes(*common)
    return NodePolicy(*common) if has_node_scope and limits != Limits() else None


def _exact(dollars: float | None) -> Decimal | None:
    """Convert through text, since the float 4.6 is slightly less than $4.20 + $0.40."""
    return None if dollars is None else Decimal(str(dollars))
