"""What node planners return. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import Protocol
from uuid import UUID

from actions.steps.base import Procedure
from clusters.adapters.steps.base import Ref
from clusters.nodes.fleet import Fleet, Grant, Host
from clusters.workloads.snapshot import Snapshot


class ChangeKind(StrEnum):
    REPARTITION = "repartition"
    TIME_SLICE = "time-slice"
    ADD_NODES = "add-nodes"
    # Lowers a Karpenter pool's limit to its present size, so that it adds nodes only when a policy allows that.
    LIMIT_NODES = "limit-nodes"
    REMOVE_NODE = "remove-node"
    # Proposed instead of a removal when the node has no provider.
    DRAIN = "drain"


@dataclass(frozen=True, slots=True)
class Comparison:
    """What an approver sees."""

    # The nodes that it changes: its target first, then those that pods are expected to go to. New ones are only
    # in `after`, and a removed one only in `before`.
    before: tuple[Host, ...] = ()
    after: tuple[Host, ...] = ()
    # Before and after, over the policy's whole scope. A cost is None while a price is unknown.
    nodes: tuple[int, int] | None = None
    monthly_dollars: tuple[Decimal | None, Decimal | None] | None = None
    # One sentence for each workload that is moved or resized.
    moves: tuple[str, ...] = ()
    # Who waits, and for what.
    downtime: str = ""


@dataclass(frozen=True, slots=True)
class Change:
    """A proposal. It must stay valid whether or not the plan's other changes are carried out."""

    kind: ChangeKind
    # A Node, or a group's provider object. A target has at most one change.
    target: Ref
    # Such as "Add 2 spot nodes to h100-spot".
    title: str
    grant: Grant
    reason: str
    # Without steps it is advice, which nobody can approve.
    procedure: Procedure
    comparison: Comparison = Comparison()
    # Freed, added or removed.
    gpus: int = 0
    # The change starts only while all of these windows are open.
    windows: tuple[str, ...] = ()
    # The key of the group that it resizes.
    group: str = ""
    # The workloads that it moves. For a node to be restored later, the stopped workloads that left it empty.
    workload_uids: tuple[str, ...] = ()
    # The removed node becomes a `Debt`.
    is_owed_back: bool = False
    # The `action_uuid` of each debt that it settles.
    repays: tuple[str, ...] = ()
    # It is shown, but cannot run.
    blocked_by: str = ""
    needs_approval_because: str = ""
    # What is lost with the pods that it ends.
    losses: tuple[str, ...] = ()
    # The UID of each workload that it resizes, with the GPU memory that it was sized for.
    memory_peaks_mib: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True, slots=True)
class Note:
    """Why a policy does not change something. It is shown in the policy's status."""

    policy_uuid: UUID
    # Such as "Node h100-1" or "Deployment team/app".
    subject: str
    text: str
    # The workload's namespace, whose workspace may see the note. Notes without one are for platform roles.
    namespace: str = ""
    # A limit blocked a needed change. The text specifies the limit, and becomes the policy's `blockedBy`.
    is_limit: bool = False


class NodePlanner(Protocol):
    def plan(self, snapshot: Snapshot, fleet: Fleet, now: datetime) -> Sequence[Change | Note]: ...
