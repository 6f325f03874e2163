"""Which groups and hosts each policy reaches."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from clusters.kube.resources import Manifest
from clusters.nodes.fleet import Fleet, Group, Host
from clusters.nodes.hosts import pool_of
from clusters.pods.requests import gpus_in
from policies.gpu.planners.scaling.policies import Autoscaling, Burst, NodePolicy
from policies.gpu.planners.scope import NodeSet, Scope, members

# The site of every node without a burst taint.
HOME = ""


class Reach:
    """A Burst policy reaches only groups born with its taint, and every other kind only those at home."""

    def __init__(self, fleet: Fleet, policies: Sequence[NodePolicy], burst_taints: frozenset[str]) -> None:
        self.fleet, self.policies, self._burst_taints = fleet, policies, burst_taints
        # The fullest first, which leaves whole nodes free. A NodeSet's bits count in this order.
        # Ties go against the order in which nodes are removed, so that the first to go are the last to be filled.
        self.hosts = sorted(fleet.hosts, key=lambda host: (-gpus_in(host.node.free).total, host.name), reverse=True)
        self.group_sites = {key: self._site_of_group(group) for key, group in fleet.groups.items()}
        self.host_sites = [self._site_of_host(host) for host in self.hosts]
        self.in_group: dict[str, NodeSet] = defaultdict(int)
        self.at_site: dict[str, NodeSet] = defaultdict(int)
        self._in_pool: dict[str, NodeSet] = defaultdict(int)
        self._labelled: dict[tuple[str, str], NodeSet] = defaultdict(int)
        # Those that take pods, and count towards a minimum.
        self.standing: NodeSet = 0
        for index, host in enumerate(self.hosts):
            bit = 1 << index
            self.in_group[host.group] |= bit
            self.at_site[self.host_sites[index]] |= bit
            self._in_pool[host.pool or pool_of(host.node.labels)] |= bit
            for label in host.node.labels.items():
                self._labelled[label] |= bit
            if host.node.available and not host.leaving:
                self.standing |= bit
        self.groups_of: dict[NodePolicy, list[Group]] = {}
        self.hosts_of: dict[NodePolicy, NodeSet] = {}
        # By a group's key: the policies whose limits hold for it, and those that may resize it. Oldest first.
        self.limiting: dict[str, list[NodePolicy]] = defaultdict(list)
        self.resizing: dict[str, list[NodePolicy]] = defaultdict(list)
        # The groups that are born in each pool, or have a host there, by their place among all.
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
            hosts, is_born_in_scope = in_scope & self.in_group[key], policy.scope.has_group(group)
            if hosts or is_born_in_scope:
                self.groups_of[policy].append(group)
                self.hosts_of[policy] |= hosts
                self.limiting[key].append(policy)
            if is_born_in_scope and (isinstance(policy, Autoscaling) or lists(policy, group)):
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


def lists(policy: NodePolicy, group: Group) -> bool:
    return isinstance(policy, Burst) and group.location in policy.locations


def _keys(taints: Iterable[Manifest]) -> set[str]:
    return {taint["key"] for taint in taints}
