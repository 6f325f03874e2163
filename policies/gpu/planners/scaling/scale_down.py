"""Chooses the nodes to remove: those that stops left empty, unneeded burst nodes, and those that packing can empty."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from actions.steps.providers import PROVIDERS
from clusters.nodes.fleet import Group, Host, Provider
from clusters.nodes.hosts import drain_obstacle
from clusters.workloads.snapshot import Snapshot
from policies.gpu.planners.scaling.demand import DemandPlacer, name_of
from policies.gpu.planners.scaling.free_capacity import set_of
from policies.gpu.planners.scaling.notes import Refusal
from policies.gpu.planners.scaling.packing import Allowance, Candidate, pack
from policies.gpu.planners.scaling.policies import (
    HOME,
    Autoscaling,
    Burst,
    NodePolicy,
    RemoveEmptyNodes,
    lists_location,
)
from policies.gpu.planners.scaling.protected_nodes import Guarantees, Slices
from policies.gpu.planners.scaling.scale_up import ScaleUp
from policies.gpu.planners.scope import NodeSet, members

MINIMUM_AGE = timedelta(minutes=10)
# The limit for each policy in one pass. Drains run one at a time, so more would only lengthen the list.
MOST_REMOVALS = 10
# One removal of an earlier kind is worth more than any number of a later kind.
WORTH: dict[type[NodePolicy], int] = {RemoveEmptyNodes: 10_000, Burst: 100, Autoscaling: 1}


@dataclass(frozen=True, slots=True)
class Removal:
    policy: NodePolicy
    group: Group
    host: Host
    # Where each of its pods is expected to move.
    targets: tuple[Host, ...] = ()


def stopped_by(policy: NodePolicy, host: Host) -> tuple[str, ...]:
    """Return the workloads that had pods on the node until this policy stopped them."""
    return tuple(sorted({workload for by, workload in host.vacated_by if by == str(policy.grant.uuid)}))


class ScaleDown:
    def __init__(self, scale_up: ScaleUp, placer: DemandPlacer, snapshot: Snapshot, now: datetime) -> None:
        self.slices, self.guarantees = Slices(snapshot), Guarantees(snapshot, scale_up.scopes)
        self.scale_up, self.placer, self.now = scale_up, placer, now
        self.scopes, self.notes = scale_up.scopes, scale_up.notes
        self.home = self.scopes.active & self.scopes.at_site[HOME]
        # Empty nodes without a provider stay, and can receive pods, until someone removes them.
        self.drained = self.scopes.active & set_of(
            index
            for index, host in enumerate(self.scopes.hosts)
            if (group := self.scopes.fleet.groups.get(host.group)) and group.provider == Provider.NONE
            if not host.evictable
        )

    def plan(self) -> list[Removal]:
        found = dict(sorted(self._candidates(), key=lambda item: _preference(item[1])))
        candidates = [
            Candidate(index, tuple(resident.ask for resident in item.host.evictable), WORTH[type(item.policy)])
            for index, item in found.items()
        ]
        of_policy: dict[NodePolicy, NodeSet] = defaultdict(int)
        for index, item in found.items():
            of_policy[item.policy] |= 1 << index
        minimums = dict(self._minimums())
        caps = [Allowance(nodes, MOST_REMOVALS) for nodes in of_policy.values()]
        moves = pack(self.placer.free_capacity, candidates, self.home, [*minimums.values(), *caps])
        # The guarantees allow each removal alone, but perhaps not all of them together.
        for index in [index for index in found if index in moves]:
            if why := self.guarantees.why_kept(index):
                self.notes.add(found[index].policy.grant, found[index].host.ref, why)
                del moves[index]
            else:
                self.guarantees.take(index)
        self._note_minimums(minimums, found, candidates, set_of(moves))
        return [
            Removal(item.policy, item.group, item.host, tuple(self.scopes.hosts[target] for target in moves[index]))
            for index, item in found.items()
            if index in moves
        ]

    def _candidates(self) -> Iterator[tuple[int, Removal]]:
        for index, host in enumerate(self.scopes.hosts):
            group = self.scopes.fleet.groups.get(host.group)
            if group is None or host.leaving:
                continue
            for policy in self._removers(index, host, group):
                if obstacle := self._group_obstacle(policy, group):
                    self.notes.add(policy.grant, group, obstacle)
                elif obstacle := self._host_obstacle(policy, group, index, host):
                    self.notes.add(policy.grant, host.ref, obstacle)
                else:
                    yield index, Removal(policy, group, host)
                    break

    def _removers(self, index: int, host: Host, group: Group) -> Iterator[NodePolicy]:
        """For each kind of removal, the oldest policy that applies to the node decides."""
        applicable = [policy for policy in self.scopes.limiting[group.key] if self.scopes.hosts_of[policy] >> index & 1]
        is_empty = not host.evictable
        if is_empty and host.vacated_by:
            yield from [item for item in applicable if isinstance(item, RemoveEmptyNodes) and stopped_by(item, host)][
                :1
            ]
        oldest = next(
            (item for item in applicable if isinstance(item, Autoscaling) or lists_location(item, group)), None
        )
        if isinstance(oldest, Autoscaling) and oldest.packs:
            yield oldest
        if isinstance(oldest, Burst) and (is_empty or oldest.returns_home):
            yield oldest

    def _group_obstacle(self, policy: NodePolicy, group: Group) -> str:
        if reason := group.unmanaged_because or (isinstance(policy, Autoscaling) and group.cannot_pack_because):
            return reason
        if group.coming or group.key in self.scale_up.additions:
            return "None of its nodes is removed while more are being added."
        if demand := self.scale_up.wanted.get(group.key):
            return f"None of its nodes is removed while {name_of(demand)} waits for more of them."
        if isinstance(policy, RemoveEmptyNodes) and group.provider != Provider.NONE:
            return (
                ""
                if group.dollars_per_node_hour is not None
                else "It has no price, so a removed node could not come back."
            )
        return ""

    def _host_obstacle(self, policy: NodePolicy, group: Group, index: int, host: Host) -> str:
        evictable = host.evictable
        if obstacle := drain_obstacle(host, evictable):
            return obstacle
        if outsider := next((item for item in evictable if not policy.scope.has_namespace(item.ref.namespace)), None):
            return f"{outsider.ref} is outside the policy's namespaces."
        if self.placer.needed >> index & 1:
            return "A waiting workload needs it."
        if obstacle := self.slices.why_kept(group, host) or self.guarantees.why_kept(index):
            return obstacle
        # A new node may be meant for pods that have not arrived, unless a stop emptied it or it is a burst node in use.
        may_be_awaited = isinstance(policy, Autoscaling) or (isinstance(policy, Burst) and not evictable)
        if may_be_awaited and host.created_at and self.now - host.created_at < MINIMUM_AGE:
            return f"It is under {MINIMUM_AGE.seconds // 60} minutes old."
        if group.provider != Provider.NONE:
            return "" if PROVIDERS[group.provider].remove(group, host) else "Its provider cannot remove it now."
        if not evictable:
            return "It is empty and can be switched off. The portal cannot remove machines without a provider."
        spare_nodes = (self.drained | self.scopes.active & ~self.home) & ~(1 << index)
        for resident in evictable:
            for spare in self.placer.free_capacity.fitting_nodes(resident.ask, spare_nodes):
                return f"It would stay, and its pods might only go to {self.scopes.hosts[spare].name} and back."
        return ""

    def _minimums(self) -> Iterator[tuple[NodePolicy, Allowance]]:
        for policy, hosts in self.scopes.hosts_of.items():
            if policy.limits.min_nodes:
                yield policy, Allowance(hosts, (hosts & self.scopes.active).bit_count() - policy.limits.min_nodes)

    def _note_minimums(
        self,
        minimums: dict[NodePolicy, Allowance],
        found: dict[int, Removal],
        candidates: list[Candidate],
        going: NodeSet,
    ) -> None:
        asks, left = {item.index: item.asks for item in candidates}, set_of(found) & ~going
        for policy, allowance in minimums.items():
            if (going & allowance.nodes).bit_count() < allowance.most:
                continue
            for index in members(left & allowance.nodes):
                left &= ~(1 << index)
                if self.placer.free_capacity.fit(asks[index], self.home & ~going & ~(1 << index)):
                    item = found[index]
                    text = f"minNodes is {policy.limits.min_nodes}, so {item.host.name} is not removed."
                    self.notes.refused(item.policy.grant, item.host.ref, Refusal(text, policy.grant))
                    break


def _preference(removal: Removal) -> tuple[object, ...]:
    """Sort by least disruption, then by most savings. Pods on other nodes are ignored, so the order is stable."""
    evictable = removal.host.evictable
    gpus = sum(resident.ask.gpus for resident in evictable)
    price = removal.group.dollars_per_node_hour or 0
    loses = bool(removal.host.local_claims) or any(resident.losses for resident in evictable)
    return -WORTH[type(removal.policy)], bool(evictable), loses, gpus, -price, len(evictable), removal.host.name
