"""Orders a container's variables. The kubelet expands `$(NAME)` only from those earlier in the list."""

import heapq
import re
from collections import defaultdict
from collections.abc import Collection

from clusters.kube.resources import Manifest

# `$$` is an escaped dollar sign.
_REFERENCE = re.compile(r"\$\$|\$\(([^$()]+)\)")


def in_dependency_order(variables: list[Manifest], forced: Collection[str]) -> list[Manifest]:
    """Move each variable behind those that it refers to, and keep the order otherwise."""
    needs = _needs(variables, forced)
    if all(needed < index for index, earlier in enumerate(needs) for needed in earlier):
        return variables
    needed_by = defaultdict(list)
    for index, earlier in enumerate(needs):
        for needed in earlier:
            needed_by[needed].append(index)
    ready = [index for index, earlier in enumerate(needs) if not earlier]
    order = []
    while ready:
        order.append(placed := heapq.heappop(ready))
        for index in needed_by[placed]:
            needs[index].remove(placed)
            if not needs[index]:
                heapq.heappush(ready, index)
    # No order can expand variables that refer to each other.
    return [variables[index] for index in (*order, *(index for index, earlier in enumerate(needs) if earlier))]


def _needs(variables: list[Manifest], forced: Collection[str]) -> list[set[int]]:
    """Return, for each variable, the indexes of those that must come before it."""
    last = {variable.get("name"): index for index, variable in enumerate(variables)}
    earlier: dict[str | None, int] = {}
    needs = []
    for index, variable in enumerate(variables):
        name = variable.get("name")
        # Of two with the same name, the later one wins.
        needed = {earlier[name]} if name in earlier else set()
        for other in filter(None, _REFERENCE.findall(str(variable.get("value", "")))):
            if other in earlier:
                needed.add(earlier[other])
            elif other in last and other != name and (other in forced or name in forced):
                needed.add(last[other])
        needs.append(needed)
        earlier[name] = index
    return needs
