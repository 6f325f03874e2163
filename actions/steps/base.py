"""What the steps on nodes share, and how every step is stored as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, reduce
from importlib import import_module
from operator import or_
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any

import msgspec

from clusters.adapters.steps.base import Ref, Step
from clusters.kube.manifests import field_at
from clusters.kube.resources import Manifest
from core.errors import Conflict

if TYPE_CHECKING:
    from clusters.kube.client import KubeClient

# Values in an action's memory whose keys begin with this are deleted when a revert is requested.
UNDO_PREFIX = "undo-"
# Every step in these packages can be read back by its tag.
STEP_PACKAGES = ("actions.steps", "clusters.adapters.steps")


@dataclass(frozen=True, slots=True)
class Procedure:
    steps: tuple[Step, ...] = ()
    # These run for a revert, and when the steps fail after a lasting one has begun. So each must cope with a change
    # that was made only in part, or not at all.
    undo: tuple[Step, ...] = ()
    irreversible_because: str = ""


def to_json(steps: Sequence[Step]) -> list[Manifest]:
    return msgspec.json.decode(msgspec.json.encode(steps))


def from_json(stored: list[Manifest]) -> tuple[Step, ...]:
    return msgspec.convert(stored, _tuple_of_any_step())


@cache
def _tuple_of_any_step() -> Any:
    names = [f"{name}.{found.name}" for name in STEP_PACKAGES for found in iter_modules(import_module(name).__path__)]
    classes = {item for name in names for item in vars(import_module(name)).values() if type(item) is type(Step)}
    return tuple[reduce(or_, (item for item in classes if issubclass(item, Step))), ...]  # type: ignore[misc]


def gone(target: Ref) -> str:
    return f"{target} has been deleted or replaced."


def read_present(kube: "KubeClient", target: Ref) -> Manifest:
    if (seen := target.read(kube)) is None:
        raise Conflict(gone(target))
    return seen


def require_cordon(node: Ref, seen: Manifest) -> None:
    if not field_at(seen, ("spec", "unschedulable")):
        raise Conflict(f"Someone has uncordoned {node}.")
