"""Finds the nodes that a node selector allows, without looking at the others."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from clusters.placement.fit import Ask, Node


class NodeIndex:
    def __init__(self, nodes: Sequence[Node]) -> None:
        self._nodes = nodes

    def selected(self, asks: Iterable[Ask]) -> Sequence[Node]:
        """Every node that one of the pods could use, in the original order. It may include other nodes."""
        return [self._nodes[place] for place in self.places(asks)]

    def places(self, asks: Iterable[Ask]) -> Sequence[int]:
        places: set[int] = set()
        for ask in asks:
            # A custom resource's template can hold anything.
            labels = [label for label in ask.node_selector.items() if isinstance(label[1], str)]
            if not labels:
                return range(len(self._nodes))
            fewest = min((self._labelled.get(label, []) for label in labels), key=len)
            places.update(fewest)
        return sorted(places)

    @cached_property
    def _labelled(self) -> dict[tuple[str, str], list[int]]:
        found = defaultdict(list)
        for place, node in enumerate(self._nodes):
            for label in node.labels.items():
                found[label].append(place)
        return found
