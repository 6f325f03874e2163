"""Places waiting workloads on present and expected nodes, to find those that need more nodes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from clusters.nodes.fleet import Group
from clusters.nodes.hosts import IN_GANG
from clusters.placement.demands import Demand
from clusters.placement.fit import Ask, Node, untolerated
from policies.gpu.planners.scaling.free_capacity import FreeCapacity, Placement
from policies.gpu.planners.scaling.policies import HOME, NodesInScope
from policies.gpu.planners.scope import NodeSet


def tolerates(asks: Sequence[Ask], group: Group, taint_key: str) -> bool:
    """Whether all pods tolerate the taint. A toleration is needed even if the effect is PreferNoSchedule."""
    marked = Node("", {}, {}, taints=tuple(taint for taint in group.taints if taint["key"] == taint_key))
    return not any(untolerated(ask, marked) for ask in asks)


def name_of(demand: Demand) -> str:
    return f"{demand.namespace}/{demand.name}"


class DemandPlacer:
    """Places waiting workloads in the scheduler's order. Nodes being provisioned or `planned` count as free."""

    def __init__(self, scopes: NodesInScope, demands: Sequence[Demand], planned: Mapping[str, int]) -> None:
        self.scopes, self.free_capacity = scopes, FreeCapacity()
        # The nodes that waiting workloads were placed on.
        self.needed: NodeSet = 0
        # The UIDs of those workloads.
        self.placed: set[str] = set()
        self._demands = demands
        self._at_site: dict[str, NodeSet] = {HOME: 0}
        self._planned: dict[str, NodeSet] = defaultdict(int)
        self._all_planned: NodeSet = 0
        self._gang_sites: dict[str, set[str]] = defaultdict(set)
        for host, site in zip(scopes.hosts, scopes.host_sites, strict=True):
            self._at_site[site] = self._at_site.get(site, 0) | (self.free_capacity.add(host.node) & scopes.active)
            for resident in host.residents:
                if resident.immovable_because == IN_GANG and resident.workload_uid:
                    self._gang_sites[resident.workload_uid].add(site)
        for key, group in scopes.fleet.groups.items():
            self._expect(group, group.coming)
            self._plan(group, planned.get(key, 0))

    def unplaced(self) -> Iterator[Demand]:
        """Yield the workloads that need only more GPU nodes. Place or skip each one before taking the next."""
        for demand in self._demands:
            placements = (self.free_capacity.fit(demand.asks, self._at_site[site]) for site in self.sites_for(demand))
            if placement := next(filter(None, placements), None):
                self._place(demand, placement)
            elif demand.gpus and demand.workload_uid not in self.scopes.fleet.moving:
                yield demand

    def sites_for(self, demand: Demand) -> list[str]:
        """Return the sites to try, home nodes first. A gang that has started stays at its site."""
        begun = self._gang_sites.get(demand.workload_uid)
        return sorted(begun) if begun else list(self._at_site)

    def with_more_of(self, group: Group, demand: Demand) -> Placement | None:
        """Place the workload with new nodes of this group.

        Nodes planned for other groups may be refused, so are not used.
        """
        site = self.scopes.group_sites[group.key]
        if site not in self._gang_sites.get(demand.workload_uid, (site,)):
            return None
        others = self._all_planned & ~self._planned[group.key]
        return self.free_capacity.fit(demand.asks, self._at_site.get(site, 0) & ~others, new_node=group.new_node)

    def grow(self, group: Group, demand: Demand, placement: Placement) -> None:
        self._plan(group, placement.new_nodes)
        self._place(demand, placement)

    def _place(self, demand: Demand, placement: Placement) -> None:
        self.needed |= self.free_capacity.take(placement)
        self.placed.add(demand.uid)

    def _plan(self, group: Group, count: int) -> None:
        nodes = self._expect(group, count)
        self._planned[group.key] |= nodes
        self._all_planned |= nodes

    def _expect(self, group: Group, count: int) -> NodeSet:
        if group.new_node is None or not count:
            return 0
        nodes = sum(self.free_capacity.add(group.new_node) for _ in range(count))
        site = self.scopes.group_sites[group.key]
        self._at_site[site] = self._at_site.get(site, 0) | nodes
        return nodes
