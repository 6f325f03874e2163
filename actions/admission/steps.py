"""What an app adds to admission. Steps are pure: they hold their policies in memory, and never query."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar

from actions.admission.subject import Classes, Priority, Subject
from clusters.kube.resources import Manifest

Stamp = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Refusal:
    # Names the rule, its scope and both numbers.
    message: str
    # When the rule came into force. What was created before then is unaffected by it.
    since: datetime


@dataclass(frozen=True, slots=True)
class PriorityClass:
    name: str
    value: int
    description: str
    # If not, its value is also kept from outranking work without a class, since Volcano may ignore preemptionPolicy.
    preempts: bool = True
    # If not, it is only kept up to date where it exists.
    is_needed: bool = True
    # For a class that only lowers defaults. Anyone may name it, so it has at most this or the cluster's default.
    highest_default: int | None = None

    def value_among(self, classes: Classes) -> int:
        if self.highest_default is not None:
            return min(self.value, max(self.highest_default, classes.priority(classes.default).value))
        # Pods from before the cluster had a default class have 0.
        return self.value if self.preempts else min(self.value, 0, classes.priority(classes.default).value)

    @property
    def priority(self) -> Priority:
        return Priority(self.name, self.value)


@dataclass(slots=True)
class Ruling:
    """Filled in by each step in turn."""

    refusals: list[Refusal] = field(default_factory=list)
    # What is forced on it. kubectl prints these.
    warnings: list[str] = field(default_factory=list)
    # Kept on its pod templates, as JSON, and handed to `shape_pod` for each pod that they ever make.
    stamp: dict[str, Any] = field(default_factory=dict)
    # For pods that name no class, and for all pods.
    default_priority: Priority | None = None
    forced_priority: Priority | None = None
    # Set by a step that forces something: when its policy came into force. A workload made later should have a stamp.
    shaping_since: datetime | None = None


class Step:
    # An edit that begins to ask for one of these is judged by this step, even if it asks for no more than before.
    guarded_resources: ClassVar[frozenset[str]] = frozenset()

    def priority_classes(self) -> Iterable[PriorityClass]:
        """Those that its rulings may name. The portal keeps them in the cluster."""
        return ()

    def judge(self, subject: Subject, ruling: Ruling) -> None:
        raise NotImplementedError

    def shape_pod(self, pod: Manifest, stamp: Stamp) -> None:
        """Change a pod or a pod template in place, as the stamp says. Doing so twice must change nothing more."""


def rule_on(subject: Subject, steps: Sequence[Step]) -> Ruling:
    ruling = Ruling()
    for step in steps:
        step.judge(subject, ruling)
    return ruling
