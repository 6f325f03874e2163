"""The policies that add and remove nodes, and the node groups and nodes in each one's scope."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from clusters.kube.resources import Manifest
from clusters.nodes.fleet import CapacityType, Fleet, Grant, Group, Host
from clusters.nodes.hosts import pool_of
from clusters.pods.requests import gpus_in
from policies.gpu.planners.scope import NodeSet, Scope, members

# The site of every node without a burst taint.
HOME = ""
# This taint marks burst nodes even if no policy specifies it.
BURST_TAINT = "gpu.kubeon.io/burst"


@dataclass(frozen=True, slots=True)
class Limits:
    min_nodes: int | None = None
    max_nodes: int | None = None
    max_monthly_cost: Decimal | None = None
    max_gpu_hour: Decimal | None = None


@dataclass(frozen=True, eq=False)
class NodePolicy:
    """A policy of this base class changes no node, but its limits apply to other policies' changes."""

    grant: Grant
    scope: Scope = field(default_factory=Scope)
    limits: Limits = Limits()
    window: str = ""


@dataclass(frozen=True, eq=False)
class Autoscaling(NodePolicy):
    # If empty, both capacity types are used, the cheapest first.
    order: tuple[CapacityType, ...] = ()
    packs: bool = False
    packing_window: str = ""


@dataclass(frozen=True, eq=False)
class Burst(NodePolicy):
    taint: str = ""
    locations: frozenset[str] = frozenset()
    returns_home: bool = False


@dataclass(frozen=True, eq=False)
class RemoveEmptyNodes(NodePolicy):
    """A ScaleToZero policy with `removeEmptyNodes`."""


class NodesInScope:
    """A Burst policy applies only to groups whose new nodes have its taint. Other kinds apply only to home nodes."""

    def __init__(self, fleet: Fleet, policies: Sequence[NodePolicy], burst_taints: frozenset[str]) -> None:
        self.fleet, self.policies, self._burst_taints = fleet, policies, burst_taints
        # The fullest nodes come first, which leaves whole nodes free. A NodeSet's bits follow this order. Ties are in
        # the reverse of the removal order, so that the nodes removed first are filled last.
        self.hosts = sorted(fleet.hosts, key=lambda host: (-gpus_in(host.node.free).total, host.name), reverse=True)
        self.group_sites = {key: self._site_of_group(group) for key, group in fleet.groups.items()}
        self.host_sites = [self._site_of_host(host) for host in self.hosts]
        self.in_group: dict[str, NodeSet] = defaultdict(int)
        self.at_site: dict[str, NodeSet] = defaultdict(int)
        self._in_pool: dict[str, NodeSet] = defaultdict(int)
        self._labelled: dict[tuple[str, str], NodeSet] = defaultdict(int)
        # The nodes that accept pods and count toward `minNodes`.
        self.active: NodeSet = 0
        for index, host in enumerate(self.hosts):
            bit = 1 << index
            self.in_group[host.group] |= bit
            self.at_site[self.host_sites[index]] |= bit
            self._in_pool[host.pool or pool_of(host.node.labels)] |= bit
            for label in host.node.labels.items():
                self._labelled[label] |= bit
            if host.node.available and not host.leaving:
                self.active |= bit
        self.groups_of: dict[NodePolicy, list[Group]] = {}
        self.hosts_of: dict[NodePolicy, NodeSet] = {}
        # By a group's key: the policies whose limits apply to it, and those that may resize it. Oldest first.
        self.limiting: dict[str, list[NodePolicy]] = defaultdict(list)
        self.resizing: dict[str, list[NodePolicy]] = defaultdict(list)
        # For each pool, the indexes of the groups whose new or present nodes are in it.
        self._groups = list(fleet.groups.values())
        self._groups_in_pool: dict[str, set[int]] = defaultdict(set)
        for place, group in enumerate(self._groups):
            for pool, labels in [
                (group.pool, group.labels),
                *((host.pool, host.node.labels) for host in self.hosts_in(group)),
            ]:
                self._groups_in_pool[pool or pool_of(labels)].add(place)
        for policy in policies:
            self._find(policy)

    def hosts_in(self, group: Group) -> list[Host]:
        return [self.hosts[index] for index in members(self.in_group[group.key])]

    def _find(self, policy: NodePolicy) -> None:
        in_scope = self._in_scope(policy.scope)
        self.groups_of[policy], self.hosts_of[policy] = [], 0
        places = {place for pool in policy.scope.node_pools for place in self._groups_in_pool[pool]}
        for group in [self._groups[place] for place in sorted(places)] if policy.scope.node_pools else self._groups:
            key = group.key
            if not (policy.taint in _keys(group.taints) if isinstance(policy, Burst) else not self.group_sites[key]):
                continue
            hosts, new_nodes_in_scope = in_scope & self.in_group[key], policy.scope.has_group(group)
            if hosts or new_nodes_in_scope:
                self.groups_of[policy].append(group)
                self.hosts_of[policy] |= hosts
                self.limiting[key].append(policy)
            if new_nodes_in_scope and (isinstance(policy, Autoscaling) or lists_location(policy, group)):
                self.resizing[key].append(policy)
        if not isinstance(policy, Burst):
            self.hosts_of[policy] &= self.at_site[HOME]

    def _in_scope(self, scope: Scope) -> NodeSet:
        hosts = sum(self._in_pool[pool] for pool in scope.node_pools) if scope.node_pools else -1
        for label in scope.node_selector.items():
            hosts &= self._labelled[label]
        return hosts

    def _site_of_group(self, group: Group) -> str:
        return (group.location or group.key) if self._burst_taints & _keys(group.taints) else HOME

    def _site_of_host(self, host: Host) -> str:
        return self.group_sites.get(host.group) or (host.name if self._burst_taints & _keys(host.node.taints) else HOME)


def lists_location(policy: NodePolicy, group: Group) -> bool:
    return isinstance(policy, Burst) and group.location in policy.locations


def _keys(taints: Iterable[Manifest]) -> set[str]:
    return {taint["key"] for taint in taints}
