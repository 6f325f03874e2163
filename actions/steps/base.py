"""A step on nodes is plain data that knows how to bring the cluster to its goal, from wherever it stands."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any, ClassVar

import msgspec

from clusters.adapters.steps.base import Ref
from clusters.kube.manifests import field_at
from clusters.kube.resources import Manifest
from core.errors import Conflict

if TYPE_CHECKING:
    from clusters.kube.client import KubeClient
    from clusters.nodes.fleet import Host

# Notes whose keys begin so are forgotten when a revert is asked for, so that a second try starts afresh.
UNDO_PREFIX = "undo-"


@dataclass(frozen=True)
class Run:
    """One action at work."""

    action_id: str
    kube: "KubeClient"
    # Another connected cluster, by name.
    kube_of: Callable[[str], "KubeClient"]
    # The node of that name, read afresh.
    read_host: Callable[[str], "Host | None"]
    # What this action's steps have noted, as JSON. `remember` commits at once, so a note outlives a crash.
    memory: Mapping[str, Any]
    remember: Callable[[str, Any], None]
    is_approved: bool = False
    # A person has asked for the undo. Otherwise it is the rollback of a failure.
    is_revert: bool = False
    # What the action says that it loses, and the workloads that it moves.
    losses: Collection[str] = ()
    workload_uids: Collection[str] = ()


class NodeStep(msgspec.Struct, frozen=True, tag_field="type"):
    """A step that raises Conflict, or passes its deadline, fails its action. A 409 or an outage is tried again."""

    deadline: ClassVar[timedelta] = timedelta(minutes=5)
    # False if it leaves nothing to undo but a cordon, which is lifted however the action ends.
    is_lasting: ClassVar[bool] = True

    def describe(self) -> str:
        raise NotImplementedError

    def advance(self, run: Run) -> str:
        """Read, and write what is missing. Returns what it waits for, or nothing once its effect has been seen.

        It is called again and again, also after a crash at any point, and must have its effect only once.
        """
        raise NotImplementedError

    def may_have_lasted(self, memory: Mapping[str, Any]) -> bool:
        """For a step that has been begun: whether the cluster may show a change of its making."""
        return self.is_lasting

    def abandon(self, run: Run) -> None:
        """Its action has failed at this step. Clear away whatever it had only prepared."""

    def obstacle(self, run: Run) -> str:
        """For a step of an undo: why a revert is refused, such as a field that has changed since. It only reads."""
        return ""

    def changes(self) -> dict[str, dict[str, tuple[Any, Any]]]:
        """For the audit log: by object and field, the value before and after."""
        return {}


@dataclass(frozen=True, slots=True)
class Procedure:
    steps: tuple[NodeStep, ...] = ()
    # Run for a revert, and when the steps fail once a lasting one has begun. So each must cope with a change that
    # was made only in part, or not at all.
    undo: tuple[NodeStep, ...] = ()
    irreversible_because: str = ""


def gone(target: Ref) -> str:
    return f"{target} has been deleted or replaced."


def read_present(kube: "KubeClient", target: Ref) -> Manifest:
    if (seen := target.read(kube)) is None:
        raise Conflict(gone(target))
    return seen


def require_cordon(node: Ref, seen: Manifest) -> None:
    if not field_at(seen, ("spec", "unschedulable")):
        raise Conflict(f"Someone has uncordoned {node}.")
