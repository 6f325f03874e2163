"""The rules of Volcano's webhook, which may not be installed, and the checks of the tree that old versions miss."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations

from queues.spec import ROOT, Spec, amount, shown

MAX_DEPTH = 5
# From the smallest to the largest.
LADDER = ("guarantee", "deserved", "capability")

Tree = Mapping[str, Spec]


@dataclass(frozen=True)
class Breach:
    """Two are equal when they break the same rule in the same place."""

    place: tuple[str, ...]
    # The fields that can fix it.
    fields: tuple[str, ...]
    message: str = field(compare=False)
    excess: float = field(default=1, compare=False)


def refusals(
    tree: Tree,
    name: str,
    spec: Spec,
    *,
    guarantee_needs_deserved: bool = False,
    further: Callable[[Tree], Iterable[Breach]] | None = None,
) -> list[tuple[str, str]]:
    """The (field, message) errors of giving `name` this spec. A tree that is already invalid may be fixed in steps."""

    def breaches(one: Tree) -> list[Breach]:
        return [*_breaches(one, guarantee_needs_deserved), *(further(one) if further else ())]

    changed = spec.changed_from(tree.get(name, Spec()))
    before = {breach: breach.excess for breach in breaches(tree)}
    return [
        (next((one for one in (*breach.fields, "parent") if one in changed), breach.fields[-1]), breach.message)
        for breach in breaches({**tree, name: spec})
        if breach.excess > before.get(breach, 0)
    ]


def lineage(tree: Tree, name: str) -> list[str]:
    """Return the queue and those above it, without root."""
    line: list[str] = []
    while name in tree and name not in (ROOT, *line):
        line.append(name)
        name = tree[name].parent
    return line


def children_of(tree: Tree, name: str) -> list[str]:
    return sorted(child for child, spec in tree.items() if spec.parent == name)


def _breaches(tree: Tree, guarantee_needs_deserved: bool) -> Iterator[Breach]:
    children = defaultdict(list)
    for name, spec in tree.items():
        # Some versions of the scheduler write root's amounts themselves.
        if name == ROOT:
            continue
        children[spec.parent].append(spec)
        yield from _ladder(name, spec, guarantee_needs_deserved)
        yield from _ancestry(tree, name)
    for parent in sorted(children.keys() & tree.keys()):
        yield from _sums(parent, tree[parent], children[parent])


def _ladder(name: str, spec: Spec, guarantee_needs_deserved: bool) -> Iterator[Breach]:
    for lower, upper in combinations(LADDER, 2):
        low, high = getattr(spec, lower), getattr(spec, upper)
        for resource in sorted(low.keys() & high.keys()):
            if (excess := amount(low, resource) - amount(high, resource)) > 0:
                message = f"For {resource}, {lower} ({low[resource]}) must not be above {upper} ({high[resource]})."
                yield Breach((name, resource), (lower, upper), message, excess)
    if guarantee_needs_deserved:
        for resource in sorted(spec.guarantee.keys() - spec.deserved.keys()):
            message = f"This version of Volcano needs a deserved amount of {resource}, at least the guarantee."
            yield Breach((name, resource, "unpaired"), ("guarantee", "deserved"), message)


def _ancestry(tree: Tree, name: str) -> Iterator[Breach]:
    line = [name]
    while parent := tree[line[-1]].parent:
        if parent not in tree:
            if len(line) == 1:
                yield Breach((name, parent), ("parent",), f"There is no queue named {parent}.")
            return
        if parent in line:
            if parent == name:
                yield Breach((name, "loop"), ("parent",), f"{name} would be under itself.")
            return
        line.append(parent)
    if len(line) > MAX_DEPTH:
        message = f"{name} would be {len(line)} levels below root, and Volcano allows {MAX_DEPTH}."
        yield Breach((name, "depth"), ("parent",), message, len(line))
    own = tree[name].capability
    for resource in own:
        capped = (one for one in (*line[1:], ROOT) if one in tree and resource in tree[one].capability)
        if above := next(capped, None):
            ceiling = tree[above].capability
            if (excess := amount(own, resource) - amount(ceiling, resource)) > 0:
                message = (
                    f"For {resource}, the capability of {name} ({own[resource]}) must not be above "
                    f"that of {above} ({ceiling[resource]}), which it is under."
                )
                yield Breach((name, resource, above), ("capability",), message, excess)


def _sums(name: str, parent: Spec, children: list[Spec]) -> Iterator[Breach]:
    for kind in ("guarantee", "deserved"):
        own = getattr(parent, kind)
        for resource in sorted({resource for child in children for resource in getattr(child, kind)}):
            total = round(sum(amount(getattr(child, kind), resource) for child in children), 9)
            if (excess := total - amount(own, resource)) > 0:
                message = (
                    f"For {resource}, the {kind} amounts of the queues under {name} would add up to "
                    f"{shown(resource, total)}, above its own {own.get(resource, 0)}."
                )
                yield Breach((name, resource, "sum"), (kind,), message, excess)
