"""The policies that add and remove nodes, as their planner sees them."""

from dataclasses import dataclass, field
from decimal import Decimal

from clusters.nodes.fleet import CapacityType, Grant
from policies.gpu.planners.scope import Scope

# This taint marks burst nodes even if no policy specifies it.
BURST_TAINT = "gpu.kubeon.io/burst"


@dataclass(frozen=True, slots=True)
class Limits:
    min_nodes: int | None = None
    max_nodes: int | None = None
    max_monthly_cost: Decimal | None = None
    max_gpu_hour: Decimal | None = None


@dataclass(frozen=True, eq=False)
class NodePolicy:
    """A policy of this base class changes no node, but its limits apply to other policies' changes."""

    grant: Grant
    scope: Scope = field(default_factory=Scope)
    limits: Limits = Limits()
    window: str = ""


@dataclass(frozen=True, eq=False)
class Autoscaling(NodePolicy):
    # If empty, both capacity types are used, the cheapest first.
    order: tuple[CapacityType, ...] = ()
    packs: bool = False
    packing_window: str = ""


@dataclass(frozen=True, eq=False)
class Burst(NodePolicy):
    taint: str = ""
    locations: frozenset[str] = frozenset()
    returns_home: bool = False


@dataclass(frozen=True, eq=False)
class RemoveEmptyNodes(NodePolicy):
    """A ScaleToZero policy with `removeEmptyNodes`."""
