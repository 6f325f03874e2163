"""Chooses the most nodes whose pods all fit on those that remain."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from clusters.placement.fit import Ask
from clusters.pods.requests import Requests
from policies.gpu.planners.scaling.free_capacity import SLACK, FreeCapacity, how_many, less, rules_of, set_of, size_of
from policies.gpu.planners.scope import NodeSet, members

# Up to these sizes, a search improves the greedy result. It is limited in steps, not time, to be deterministic.
SEARCH_CANDIDATES = 16
SEARCH_PODS = 100
SEARCH_TARGETS = 64
SEARCH_STEPS = 20_000

# For each removed node, the node that each of its pods is expected to move to.
Moves = dict[int, list[int]]


@dataclass(frozen=True, slots=True)
class Candidate:
    index: int
    # One for each pod.
    asks: tuple[Ask, ...]
    # The value of removing this node, compared with other candidates.
    worth: int = 1


@dataclass(frozen=True, slots=True)
class Allowance:
    """At most `most` of these nodes may be removed."""

    nodes: NodeSet
    most: int


def pack(
    free_capacity: FreeCapacity, candidates: Sequence[Candidate], targets: NodeSet, allowances: Sequence[Allowance]
) -> Moves:
    """Earlier candidates are preferred. No pod moves to a node that is removed too, so each removal is independent."""
    search = _Search.of(free_capacity, candidates, targets, allowances)
    moves = _one_by_one(free_capacity, candidates, targets, allowances)
    return search.better_than(moves) if search and len(moves) < len(candidates) else moves


def _allows(allowances: Sequence[Allowance], going: NodeSet) -> bool:
    return all((going & item.nodes).bit_count() <= max(0, item.most) for item in allowances)


def _one_by_one(
    free_capacity: FreeCapacity, candidates: Sequence[Candidate], targets: NodeSet, allowances: Sequence[Allowance]
) -> Moves:
    moves: Moves = {}
    going, undecided = 0, set_of(candidate.index for candidate in candidates)
    # Nodes that receive pods, and the nodes of an allowance that is used up.
    kept = _spent(allowances, going)
    for candidate in candidates:
        bit = 1 << candidate.index
        if bit & kept:
            continue
        remaining, staying = targets & ~going & ~bit, kept | ~undecided
        if placement := free_capacity.fit(candidate.asks, remaining & staying, remaining & ~staying):
            moves[candidate.index] = [nodes[0] for nodes in placement.targets]
            going |= bit
            kept |= free_capacity.take(placement) | _spent([item for item in allowances if item.nodes & bit], going)
        else:
            kept |= bit
    return moves


def _spent(allowances: Sequence[Allowance], going: NodeSet) -> NodeSet:
    nodes = 0
    for item in allowances:
        if (going & item.nodes).bit_count() >= item.most:
            nodes |= item.nodes
    return nodes


class _OutOfSteps(Exception):
    pass


@dataclass(frozen=True, slots=True)
class _Pod:
    node: int
    position: int
    ask: Ask
    fitting_nodes: NodeSet
    # Equal for interchangeable pods.
    shape: str


@dataclass
class _Search:
    """A branch and bound search. If some nodes cannot be removed together, no larger set with them can be."""

    candidates: Sequence[Candidate]
    allowances: Sequence[Allowance]
    # The largest first.
    pods: list[_Pod]
    free: list[Requests]
    steps: int = 0
    best: Moves = field(default_factory=dict)
    best_worth: int = 0

    @classmethod
    def of(
        cls,
        free_capacity: FreeCapacity,
        candidates: Sequence[Candidate],
        targets: NodeSet,
        allowances: Sequence[Allowance],
    ) -> "_Search | None":
        if len(candidates) > SEARCH_CANDIDATES or sum(len(item.asks) for item in candidates) > SEARCH_PODS:
            return None
        pods = []
        for candidate in candidates:
            for position, ask in enumerate(candidate.asks):
                fitting_nodes = set_of(
                    index
                    for index, _ in zip(free_capacity.fitting_nodes(ask, targets), range(SEARCH_TARGETS), strict=False)
                )
                pods.append(_Pod(candidate.index, position, ask, fitting_nodes, f"{ask.requests}{rules_of(ask)}"))
        pods.sort(key=lambda pod: (size_of(pod.ask), pod.shape), reverse=True)
        return cls(candidates, allowances, pods, list(free_capacity.free))

    def better_than(self, moves: Moves) -> Moves:
        self.best, self.best_worth = moves, sum(item.worth for item in self.candidates if item.index in moves)
        with suppress(_OutOfSteps):
            self._extend(0, 0, [item for item in self.candidates if self._moves_for(1 << item.index) is not None])
        return self.best

    def _extend(self, going: NodeSet, worth: int, rest: Sequence[Candidate]) -> None:
        for position, candidate in enumerate(rest):
            if worth + sum(item.worth for item in rest[position:]) <= self.best_worth:
                return
            more = going | 1 << candidate.index
            if (moves := self._moves_for(more)) is not None:
                if worth + candidate.worth > self.best_worth:
                    self.best, self.best_worth = moves, worth + candidate.worth
                self._extend(more, worth + candidate.worth, rest[position + 1 :])

    def _moves_for(self, going: NodeSet) -> Moves | None:
        pods = [pod for pod in self.pods if going >> pod.node & 1]
        self._count(1 + len(pods) // 4)
        if not (_allows(self.allowances, going) and self._adds_up(pods, going)):
            return None
        chosen: list[int] = []
        if not self._place(pods, going, list(self.free), chosen):
            return None
        moves: Moves = {index: [] for index in members(going)}
        for pod, target in sorted(zip(pods, chosen, strict=True), key=lambda pair: pair[0].position):
            moves[pod.node].append(target)
        return moves

    def _adds_up(self, pods: list[_Pod], going: NodeSet) -> bool:
        asked: Counter[str] = Counter()
        fitting_nodes: dict[str, NodeSet] = {}
        for pod in pods:
            if not pod.fitting_nodes & ~going:
                return False
            asked.update(pod.ask.requests)
            for name in pod.ask.requests:
                fitting_nodes[name] = fitting_nodes.get(name, 0) | pod.fitting_nodes & ~going
        return all(
            amount <= sum(self.free[index].get(name, 0) + SLACK for index in members(fitting_nodes[name]))
            for name, amount in asked.items()
        )

    def _place(self, pods: list[_Pod], going: NodeSet, free: list[Requests], chosen: list[int]) -> bool:
        done = len(chosen)
        if done == len(pods):
            return True
        pod, among = pods[done], pods[done].fitting_nodes & ~going
        # Swapping two identical pods changes nothing, so only one of their orders is tried.
        if done and pods[done - 1].shape == pod.shape:
            among &= -1 << chosen[-1]
        for index in members(among):
            self._count(1)
            if how_many(pod.ask, before := free[index]):
                free[index] = less(before, pod.ask.requests)
                chosen.append(index)
                if self._place(pods, going, free, chosen):
                    return True
                free[chosen.pop()] = before
        return False

    def _count(self, steps: int) -> None:
        self.steps += steps
        if self.steps > SEARCH_STEPS:
            raise _OutOfSteps
