"""Which node a pod would get: the predicates, nodegroup, nodeorder and binpack plugins.

The model does not promise a node. It scores them because their free pieces decide which later pods fit.
A set of nodes is an integer with one bit for each.
"""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from random import Random
from typing import Any

from clusters.placement.fit import Ask, Node, exclusion
from clusters.placement.index import NodeIndex
from clusters.pods.requests import WHOLE_GPU
from clusters.scheduler.amounts import CPU_AND_MEMORY, PODS, SLACK, Amounts, add, is_empty, is_gpu, scaled, summed
from clusters.scheduler.config import Config
from clusters.scheduler.state import NodeGroups

GROUP_LABEL = "volcano.sh/nodegroup-name"
# In a cluster of more nodes than this, Volcano scores only a sample of those that fit. The model's is smaller.
ALL_SCORED_UP_TO, SAMPLE = 100, 16
# For a node that states no limit.
ANY_NUMBER_OF_PODS = 1e9


class Host:
    """A node while the model runs."""

    __slots__ = ("allocatable", "bit", "future", "group", "idle", "index", "key", "node", "tasks")

    def __init__(self, index: int, node: Node) -> None:
        self.index, self.bit, self.node, self.group = index, 1 << index, node, node.labels.get(GROUP_LABEL)
        self.allocatable = {PODS: ANY_NUMBER_OF_PODS} | scaled(node.allocatable)
        self.idle = scaled(node.free) | ({} if PODS in node.allocatable else {PODS: ANY_NUMBER_OF_PODS})
        # What is idle after the evicted pods have left, and the pods that wait for that have come.
        self.future = dict(self.idle)
        # The gangs' pods on it. A dict keeps their order.
        self.tasks: dict[Any, None] = {}
        # Equal for nodes that score the same. None after a change.
        self.key: int | None = None


@dataclass(eq=False, slots=True)
class Shape:
    """Pods that need the same, and may go on the same nodes."""

    ask: Ask
    needs: Amounts
    # What counts towards its queue.
    counted: Amounts
    is_empty: bool
    # None if node groups do not limit it.
    groups: NodeGroups | None
    by_kubernetes: bool
    allowed: int | None = None
    scores: dict[int, float] = field(default_factory=dict)
    # The value of `Hosts.times_freed` when no node had room for it.
    no_room_at: int = -1

    def fits(self, free: Amounts) -> bool:
        # A loop is twice as fast as `all` here.
        for name, amount in self.needs.items():  # noqa: SIM110
            if amount >= free.get(name, 0) + SLACK:
                return False
        return True

    def room(self, frees: Iterable[Amounts], enough: int) -> int:
        """How many of these pods fit on nodes with that much free. It stops counting at `enough`."""
        room = 0
        for free in frees:
            room += max(min(int(free.get(name, 0) // amount) for name, amount in self.needs.items() if amount), 0)
            if room >= enough:
                break
        return room


class Hosts:
    def __init__(self, nodes: Sequence[Node], config: Config, random: Random | None) -> None:
        """Without `random`, the first of equally good nodes is taken."""
        self.all = [Host(index, node) for index, node in enumerate(nodes)]
        self.by_name = {host.node.name: host for host in self.all}
        self.idle = summed(host.idle for host in self.all)
        self.config, self.random, self.times_freed = config, random, 0
        self._index, self._scorer = NodeIndex(nodes), _Scorer(config)
        self._has_predicates = bool(config.using("enablePredicate", "predicates"))
        self._is_strict = not config.since(13) or config.argument("nodegroup", "strict", True)
        self._counts_pods, self._prefers_idle = config.since(8), config.since(8)
        self._most_scored = ALL_SCORED_UP_TO if len(nodes) <= ALL_SCORED_UP_TO else SAMPLE
        self._shapes: dict[object, Shape] = {}
        self._allowed: dict[object, int] = {}
        self._keys: dict[object, int] = {}
        # For a GPU resource and an amount, the nodes that will have that much free.
        self._enough: dict[str, dict[float, int]] = {}
        self._ranked: list[tuple[bool, float, float, int]] = []
        self._ranked_for: Shape | None = None
        self._last: Host | None = None

    def shape(self, ask: Ask, groups: NodeGroups | None, *, by_kubernetes: bool) -> Shape:
        key = (tuple(ask.requests.items()), _rules(ask), groups, by_kubernetes)
        if key not in self._shapes:
            needs = scaled(ask.requests)
            counted = {name: amount for name, amount in needs.items() if name != PODS or self._counts_pods}
            self._shapes[key] = Shape(ask, needs, counted, is_empty(needs), groups, by_kubernetes)
        return self._shapes[key]

    def allowed(self, shape: Shape) -> int:
        """The nodes that it could use if they were empty and large enough."""
        if shape.allowed is None:
            is_checked = self._has_predicates or shape.by_kubernetes
            key = (_rules(shape.ask) if is_checked else None, shape.groups)
            if key not in self._allowed:
                hosts = [self.all[place] for place in self._index.places([shape.ask])] if is_checked else self.all
                hosts = [host for host in hosts if not (is_checked and exclusion(shape.ask, host.node))]
                self._allowed[key] = sum(host.bit for host in hosts if self.is_in_groups(shape, host))
            shape.allowed = self._allowed[key]
        return shape.allowed

    def is_in_groups(self, shape: Shape, host: Host) -> bool:
        if shape.groups is None:
            return True
        return shape.groups.allows(host.group) or (
            not self._is_strict and host.group is None and shape.groups == NodeGroups()
        )

    def with_gpus_for(self, shape: Shape) -> int:
        nodes = self.allowed(shape)
        for name, amount in shape.needs.items():
            if is_gpu(name):
                known = self._enough.setdefault(name, {})
                if amount not in known:
                    known[amount] = sum(host.bit for host in self.all if host.future.get(name, 0) >= amount)
                nodes &= known[amount]
        return nodes

    def each(self, nodes: int, *, shuffled: bool = False) -> Iterator[Host]:
        """In their order. With `shuffled`, a seeded run starts anywhere among them."""
        start = self.random.randrange(len(self.all)) if shuffled and self.random and nodes else 0
        for part in (nodes >> start << start, nodes & ((1 << start) - 1)):
            while part:
                lowest = part & -part
                yield self.all[lowest.bit_length() - 1]
                part ^= lowest

    def change(self, host: Host, needs: Amounts, idle: int, future: int) -> None:
        """Adds `needs` that many times to what is idle now, and to what will be."""
        if idle:
            add(host.idle, needs, idle)
            add(self.idle, needs, idle)
        if future:
            add(host.future, needs, future)
            for name, known in self._enough.items():
                free = host.future.get(name, 0)
                for amount in known if name in needs else ():
                    known[amount] = known[amount] | host.bit if free >= amount else known[amount] & ~host.bit
        host.key = None
        self.times_freed += future > 0
        if future > 0 or idle > 0 or host is not self._last:
            self._ranked_for = None

    def best(self, shape: Shape) -> Host | None:
        """The pods of a gang come one after another, so the ranking is kept until another node changes."""
        if shape.no_room_at == self.times_freed:
            return None
        if self._ranked_for is not shape:
            self._ranked = []
        elif self._last and shape.fits(self._last.future):
            heapq.heappush(self._ranked, self._rank(shape, self._last))
        if not self._ranked:
            fitting = (host for host in self.each(self.with_gpus_for(shape), shuffled=True) if shape.fits(host.future))
            self._ranked = [self._rank(shape, host) for host in islice(fitting, self._most_scored)]
            heapq.heapify(self._ranked)
        if not self._ranked:
            shape.no_room_at, self._ranked_for = self.times_freed, None
            return None
        self._ranked_for, self._last = shape, self.all[heapq.heappop(self._ranked)[-1]]
        return self._last

    def by_score(self, shape: Shape, nodes: int) -> Iterator[Host]:
        hosts = self.each(nodes, shuffled=len(self.all) > ALL_SCORED_UP_TO)
        while batch := list(islice(hosts, self._most_scored)):
            yield from sorted(batch, key=lambda host: self._rank(shape, host)[1:])

    def _rank(self, shape: Shape, host: Host) -> tuple[bool, float, float, int]:
        if host.key is None:
            state = (host.group, *host.allocatable.items(), *host.idle.items(), *host.future.items())
            host.key = self._keys.setdefault(state, len(self._keys))
        if (score := shape.scores.get(host.key)) is None:
            score = shape.scores[host.key] = self._scorer.score(shape, host)
        must_wait = self._prefers_idle and host.idle != host.future and not shape.fits(host.idle)
        return must_wait, -score, self.random.random() if self.random else 0, host.index


class _Scorer:
    """Leaves out what depends on a pod's preferences and on the images that a node has."""

    def __init__(self, config: Config) -> None:
        using = config.using("enableNodeOrder", "nodeorder", "binpack", "nodegroup")
        defaults = {"leastrequested": 1, "mostrequested": 0, "balancedresource": 1}
        self.weights = [
            config.argument("nodeorder", f"{name}.weight", default) * ("nodeorder" in using)
            for name, default in defaults.items()
        ]
        self.packing = config.argument("binpack", "binpack.weight", 1) * ("binpack" in using)
        names = (name.strip() for name in config.argument("binpack", "binpack.resources", "").split(","))
        keys = {name: f"binpack.resources.{name}" for name in names} | {n: f"binpack.{n}" for n in CPU_AND_MEMORY}
        weights = {name: config.argument("binpack", key, 1) for name, key in keys.items()}
        self.packed = {name: 1 if weight < 0 else weight for name, weight in weights.items()}
        self.scores_groups, self.overflow_scores_zero = "nodegroup" in using, config.since(8)

    def score(self, shape: Shape, host: Host) -> float:
        least, most, balanced = (1, 0, 1) if shape.by_kubernetes else self.weights
        full = {
            name: min((size - host.future.get(name, 0) + shape.needs.get(name, 0)) / size, 1)
            for name in (*CPU_AND_MEMORY, WHOLE_GPU)
            if (size := host.allocatable.get(name)) and (name != WHOLE_GPU or name in shape.needs)
        }
        score = 0.0
        # Kubernetes' scores are whole numbers.
        if plain := [part for name, part in full.items() if name != WHOLE_GPU]:
            score += least * (sum(int(100 - part * 100 + 1e-9) for part in plain) // len(plain))
            score += most * (sum(int(part * 100 + 1e-9) for part in plain) // len(plain))
            mean = sum(full.values()) / len(full)
            score += balanced * int((1 - (sum((part - mean) ** 2 for part in full.values()) / len(full)) ** 0.5) * 100)
        if self.packing and not shape.by_kubernetes:
            score += self._packing(shape, host)
        return score + (shape.groups.score(host.group) if shape.groups and self.scores_groups else 0)

    def _packing(self, shape: Shape, host: Host) -> float:
        score = weights = 0.0
        for name, amount in shape.needs.items():
            if name in self.packed:
                size = host.allocatable.get(name, 0)
                used = size - host.idle.get(name, 0) + amount
                if used > size > 0 and self.packed[name] and self.overflow_scores_zero:
                    return 0
                score += used * self.packed[name] / size if used <= size and size else 0
                weights += self.packed[name]
        return score / weights * 100 * self.packing if weights else 0


def _rules(ask: Ask) -> object:
    if ask.node_terms or ask.tolerations:
        return repr((ask.node_selector, ask.node_terms, ask.tolerations))
    return tuple(ask.node_selector.items())
