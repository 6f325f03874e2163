"""How Volcano's proportion plugin divides one resource between queues."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from queues.spec import GPU, ROOT, Spec, amount

NEGLIGIBLE = 1e-6
# Without one of these, no queue's cap, guarantee or priority counts.
SHARING_PLUGINS = frozenset({"proportion", "capacity"})


@dataclass(frozen=True)
class Claim:
    weight: int
    guarantee: float
    # What it asks for, within its cap.
    most: float


def unreserved(total: float, guaranteed: float, own_guarantee: float) -> float:
    """The most that a queue can get. Guarantees are kept free even for queues that are closed or have no jobs."""
    return max(total - guaranteed, 0) + own_guarantee


def split(total: float, guaranteed: float, claims: Mapping[str, Claim]) -> dict[str, float]:
    """Split by weight, then split what is left again. Guarantees are added, so the sum may exceed `total`."""
    ceilings = {name: min(one.most, unreserved(total, guaranteed, one.guarantee)) for name, one in claims.items()}
    shares = dict.fromkeys(claims, 0.0)
    # Older schemas let a weight below 1 through.
    wanting = {name: max(claim.weight, 1) for name, claim in claims.items()}
    while wanting and (remaining := total - sum(shares.values())) > NEGLIGIBLE:
        per_weight = remaining / sum(wanting.values())
        for name, weight in wanting.items():
            shares[name] = max(min(shares[name] + per_weight * weight, ceilings[name]), claims[name].guarantee)
        unmet = {name: weight for name, weight in wanting.items() if shares[name] < ceilings[name]}
        if len(unmet) == len(wanting):
            break
        wanting = unmet
    return shares


def full_demand(
    tree: Mapping[str, Spec], resource: str, total: float, closed: frozenset[str] = frozenset()
) -> dict[str, float]:
    """The shares when every queue that takes jobs wants all that it can get."""
    parents = {ROOT, *(spec.parent for spec in tree.values())}
    claims = {
        name: Claim(
            spec.weight,
            amount(spec.guarantee, resource),
            amount(spec.capability, resource) if resource in spec.capability else math.inf,
        )
        for name, spec in tree.items()
        if name not in parents and name not in closed
    }
    return split(total, sum(amount(spec.guarantee, resource) for spec in tree.values()), claims)


def gpu_shares(tree: Mapping[str, Spec], gpus: float, closed: frozenset[str] = frozenset()) -> dict[str, float]:
    """Fractions of the cluster. `gpus` counts devices, as caps do. With none known, weights alone decide."""
    if not gpus:
        return full_demand({name: Spec(one.weight, parent=one.parent) for name, one in tree.items()}, GPU, 1, closed)
    return {name: min(share / gpus, 1) for name, share in full_demand(tree, GPU, gpus, closed).items()}
