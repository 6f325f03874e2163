"""The namespaces and nodes that a GPU policy applies to."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from clusters.nodes.fleet import Group
from clusters.nodes.hosts import pool_of

Labels = Mapping[str, str]

NodeSet = int


@dataclass(frozen=True, slots=True)
class Scope:
    """Every part that is set must match."""

    namespaces: frozenset[str] = frozenset()
    node_pools: frozenset[str] = frozenset()
    node_selector: Labels = field(default_factory=dict)

    @property
    def is_empty(self) -> bool:
        return not (self.namespaces or self.node_pools or self.node_selector)

    def has_node(self, labels: Labels, pool: str = "") -> bool:
        in_pool = not self.node_pools or (pool or pool_of(labels)) in self.node_pools
        return in_pool and self.node_selector.items() <= labels.items()

    def has_group(self, group: Group) -> bool:
        return self.has_node(group.labels, group.pool)

    def has_namespace(self, namespace: str) -> bool:
        return not self.namespaces or namespace in self.namespaces


class Scopes:
    """Matches many scopes quickly. A set of scopes is an int with a bit for each, the first scope in the lowest."""

    def __init__(self, scopes: Sequence[Scope]) -> None:
        self._scopes = scopes
        self.stated = sum(1 << index for index, scope in enumerate(scopes) if not scope.is_empty)
        self.on_nodes = sum(1 << index for index, scope in enumerate(scopes) if scope.node_pools or scope.node_selector)
        self._selecting = sum(1 << index for index, scope in enumerate(scopes) if scope.node_selector)
        # The key None has the scopes that list nothing, and so match everything.
        self._namespaces: dict[str | None, int] = defaultdict(int)
        self._pools: dict[str | None, int] = defaultdict(int)
        for index, scope in enumerate(scopes):
            for namespace in scope.namespaces or [None]:
                self._namespaces[namespace] |= 1 << index
            for pool in scope.node_pools or [None]:
                self._pools[pool] |= 1 << index

    def of_namespace(self, namespace: str) -> int:
        return self._namespaces[None] | self._namespaces.get(namespace, 0)

    def of_node(self, labels: Labels, pool: str = "") -> int:
        found = self._pools[None] | self._pools.get(pool or pool_of(labels), 0)
        for index in members(found & self._selecting):
            if not self._scopes[index].has_node(labels, pool):
                found ^= 1 << index
        return found


def members(nodes: NodeSet) -> Iterator[int]:
    while nodes:
        lowest = nodes & -nodes
        yield lowest.bit_length() - 1
        nodes ^= lowest
