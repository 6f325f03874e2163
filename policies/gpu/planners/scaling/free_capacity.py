"""Tracks the free capacity of many nodes during a plan. For speed, a set of nodes is an int with a bit for each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from clusters.placement.fit import Ask, Node, exclusion
from clusters.pods.requests import Requests
from policies.gpu.planners.scope import NodeSet, members

# The limit for one gang. It bounds the planning time for a job with a million pods.
MOST_NEW_NODES = 1000
SLACK = 1e-6


def rules_of(ask: Ask) -> str:
    """Return a key that is equal for pods that may run on the same nodes."""
    return repr((ask.node_selector, ask.node_terms, ask.tolerations))


@dataclass(slots=True)
class Placement:
    # For each ask, the nodes that its pods go on.
    targets: list[list[int]]
    # What each of those nodes then has free.
    free: dict[int, Requests] = field(default_factory=dict)
    # How many new nodes it needs. Their indexes follow the last existing node's.
    new_nodes: int = 0


class FreeCapacity:
    """Free capacity only shrinks here, so a node that was too small for a request is not checked for it again."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.free: list[Requests] = []
        self._labelled: dict[tuple[str, str], NodeSet] = defaultdict(int)
        self._short: dict[tuple[str, float], NodeSet] = defaultdict(int)
        self._excluded: dict[str, NodeSet] = defaultdict(int)

    def add(self, node: Node) -> NodeSet:
        """Nodes are filled in the order in which they were added."""
        bit = 1 << len(self.nodes)
        self.nodes.append(node)
        self.free.append(_free_on(node))
        for label in node.labels.items():
            self._labelled[label] |= bit
        return bit

    def fitting_nodes(self, ask: Ask, among: NodeSet) -> Iterator[int]:
        """Yield the nodes on which at least one of these pods fits."""
        rules = rules_of(ask)
        # GPUs are checked first. They run out first and are requested in few sizes, so the cached result helps most.
        needs = sorted(ask.requests.items(), key=lambda need: "/" not in need[0])
        among &= ~self._excluded[rules]
        for label in ask.node_selector.items():
            among &= self._labelled[label]
        for need in needs:
            among &= ~self._short[need]
        for index in members(among):
            free = self.free[index]
            for need in needs:
                if free.get(need[0], 0) + SLACK < need[1]:
                    self._short[need] |= 1 << index
                    break
            else:
                if exclusion(ask, self.nodes[index]):
                    self._excluded[rules] |= 1 << index
                else:
                    yield index

    def fit(self, asks: Sequence[Ask], *choices: NodeSet, new_node: Node | None = None) -> Placement | None:
        """Place all pods or none, the largest first. Try each of `choices` in order, and then new nodes."""
        placement = Placement([[] for _ in asks])
        for position in sorted(range(len(asks)), key=lambda position: size_of(asks[position]), reverse=True):
            ask, left = asks[position], asks[position].count
            for index, free in self._offers(ask, choices, new_node, placement):
                if taken := min(left, how_many(ask, free)):
                    placement.free[index] = less(free, ask.requests, taken)
                    placement.targets[position].append(index)
                    placement.new_nodes = max(placement.new_nodes, index + 1 - len(self.nodes))
                    if not (left := left - taken):
                        break
            if left:
                return None
        return placement

    def take(self, placement: Placement) -> NodeSet:
        """Use up the placement's capacity, and return its nodes. Call `add` for its new nodes first."""
        for index, free in placement.free.items():
            self.free[index] = free
        return set_of(placement.free)

    def _offers(
        self, ask: Ask, choices: Iterable[NodeSet], new_node: Node | None, placement: Placement
    ) -> Iterator[tuple[int, Requests]]:
        for among in choices:
            for index in self.fitting_nodes(ask, among):
                yield index, placement.free.get(index, self.free[index])
        if new_node and fits_on(new_node, ask):
            empty = _free_on(new_node)
            for index in range(len(self.nodes), len(self.nodes) + MOST_NEW_NODES):
                yield index, placement.free.get(index, empty)


def set_of(indexes: Iterable[int]) -> NodeSet:
    return sum(1 << index for index in set(indexes))


def size_of(ask: Ask) -> tuple[float, ...]:
    return ask.gpus, ask.requests.get("cpu", 0), ask.requests.get("memory", 0), len(ask.node_selector)


def fits_on(node: Node, ask: Ask) -> bool:
    return bool(how_many(ask, _free_on(node))) and not exclusion(ask, node)


def how_many(ask: Ask, free: Requests) -> int:
    counts = [(free.get(name, 0) + SLACK) / amount for name, amount in ask.requests.items() if amount]
    return max(0, int(min([ask.count, *counts])))


def less(free: Requests, requests: Requests, times: int = 1) -> Requests:
    return free | {name: free.get(name, 0) - amount * times for name, amount in requests.items()}


def _free_on(node: Node) -> Requests:
    # A node that states no limit on pods has none.
    return node.free if "pods" in node.allocatable else {**node.free, "pods": float("inf")}
