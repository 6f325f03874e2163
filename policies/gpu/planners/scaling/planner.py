"""Autoscaling, Burst and removeEmptyNodes, planned together since they share demand and limits. Pure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import count

from actions.proposals.nodes import Change, Note
from actions.steps.providers import PROVIDERS
from clusters.nodes.fleet import CAVEATS, Fleet
from clusters.workloads.snapshot import Snapshot
from policies.gpu.planners.scaling.budget import Budget
from policies.gpu.planners.scaling.notes import Notes
from policies.gpu.planners.scaling.policies import (
    BURST_TAINT,
    Autoscaling,
    Burst,
    NodePolicy,
    NodesInScope,
    lists_location,
)
from policies.gpu.planners.scaling.proposals import addition_change, limit_change, removal_change
from policies.gpu.planners.scaling.scale_down import ScaleDown
from policies.gpu.planners.scaling.scale_up import ScaleUp, grows_by_itself
from policies.gpu.planners.scaling.would_start import WouldStart

MOST_ATTEMPTS = 4


@dataclass(frozen=True)
class ScalingPlanner:
    # The active policies, oldest first.
    policies: Sequence[NodePolicy]
    # Paused policies change nothing. Their taints still mark burst nodes, and their limits apply to restored nodes.
    paused: Sequence[NodePolicy] = ()

    def plan(self, snapshot: Snapshot, fleet: Fleet, now: datetime) -> list[Change | Note]:
        bursts = (policy for policy in (*self.policies, *self.paused) if isinstance(policy, Burst))
        taints = frozenset([BURST_TAINT, *(policy.taint for policy in bursts)])
        scopes, would_start = NodesInScope(fleet, self.policies, taints), WouldStart(snapshot, fleet)
        for attempt in count(1):
            scale_up = ScaleUp(scopes, would_start.demands, would_start.held_back)
            if fleet.debts:
                scale_up.restore_nodes(Budget(NodesInScope(fleet, self.paused, taints)) if self.paused else None)
            placer = scale_up.plan()
            if would_start.confirm(scale_up.budget.added, scale_up.bought_for(), placer.placed):
                break
            # From here on the plan only shrinks, and in the end it adds no node for any gang.
            if attempt > 1:
                would_start.hold_back_gangs(but=placer.placed if attempt < MOST_ATTEMPTS else ())
        notes = scale_up.notes
        changes = [addition_change(addition, scopes) for addition in scale_up.additions.values()]
        changes += _pool_limits(scale_up)
        changes += [removal_change(removal, scopes) for removal in ScaleDown(scale_up, placer, snapshot, now).plan()]
        for policy in self.policies:
            if isinstance(policy, Autoscaling | Burst):
                _note_scope(policy, scopes, notes)
        return [*changes, *notes.capped()]


def _pool_limits(scale_up: ScaleUp) -> Iterator[Change]:
    """Limit the pools that add nodes by themselves, since they would ignore the limits and the capacity order."""
    for key, group in scale_up.scopes.fleet.groups.items():
        policies = scale_up.scopes.resizing[key]
        if not policies or key in scale_up.additions or group.unmanaged_because:
            continue
        if (procedure := PROVIDERS[group.provider].hold(group)).steps:
            yield limit_change(policies[0], group, procedure, scale_up.scopes)


def _note_scope(policy: NodePolicy, scopes: NodesInScope, notes: Notes) -> None:
    grant, groups = policy.grant, scopes.groups_of[policy]
    if isinstance(policy, Burst) and not (policy.taint and policy.locations):
        notes.add(grant, "This policy", "No burst nodes are added until workloads.tolerate and locations are set.")
    elif not groups:
        notes.add(grant, "This policy", "No node group is in its scope.")
    for group in groups:
        policies = scopes.resizing[group.key]
        if isinstance(policy, Burst) and not lists_location(policy, group):
            if grows_by_itself(group) and not policies:
                notes.add(grant, group, "Its location is not listed, but Karpenter can add nodes there by itself.")
        elif policy not in policies:
            notes.add(grant, group, "Its new nodes are not known to be in scope, so none is added.")
        elif group.unmanaged_because:
            notes.add(grant, group, group.unmanaged_because)
        elif policies[0] is not policy:
            notes.add(grant, group, f"The older policy {policies[0].grant.name} also applies to it, and goes first.")
        elif caveat := CAVEATS.get(group.provider, ""):
            notes.add(grant, group, caveat)
