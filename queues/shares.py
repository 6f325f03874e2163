"""Each queue's share when all of them are busy, from the scheduler model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from clusters.pods.requests import amounts
from clusters.scheduler.config import Config
from clusters.scheduler.model import shares_when_all_busy
from clusters.scheduler.state import Queue
from queues.spec import GPU, Spec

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


def model_queue(name: str, spec: Spec) -> Queue:
    """The queue as the scheduler model takes it. It is open, and newer than the cluster's queues."""
    queue = Queue(name, max(spec.weight, 1), spec.priority, spec.reclaimable, parent=spec.parent, created_at="9999")
    capability, deserved, guarantee = map(amounts, (spec.capability, spec.deserved, spec.guarantee))
    return replace(queue, capability=capability, deserved=deserved, guarantee=guarantee)


def full_demand(
    tree: Mapping[str, Spec], resource: str, total: float, closed: frozenset[str] = frozenset()
) -> dict[str, float]:
    """The shares when every queue that takes jobs wants all that it can get."""
    queues = {name: model_queue(name, spec) for name, spec in tree.items()}
    queues |= {name: replace(queues[name], state="Closed") for name in closed & queues.keys()}
    shares = shares_when_all_busy(queues, {resource: total}, Config())
    return {name: share.get(resource, 0) for name, share in shares.items()}


def gpu_shares(tree: Mapping[str, Spec], gpus: float, closed: frozenset[str] = frozenset()) -> dict[str, float]:
    """Fractions of the cluster. `gpus` counts devices, as caps do. With none known, weights alone decide."""
    if not gpus:
        return full_demand({name: Spec(one.weight, parent=one.parent) for name, one in tree.items()}, GPU, 1, closed)
    return {name: min(share / gpus, 1) for name, share in full_demand(tree, GPU, gpus, closed).items()}
