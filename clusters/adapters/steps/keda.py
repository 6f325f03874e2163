"""The three steps that scale down a workload under KEDA."""

from typing import ClassVar

from clusters.adapters.steps.base import NO_MARKS, STOPPED_BY, SetField, Writer
from clusters.kube.manifests import annotation, field_at, nested
from clusters.kube.resources import DEPLOYMENT, Manifest

# On a workload whose KEDA scaler is paused: its generation once it was at zero.
STOPPED_GENERATION = "gpuportal/stopped-generation"


class KeepCount(SetField, frozen=True, tag="keep-count"):
    """The first step under KEDA, which takes the count to zero itself once paused. So it is also the last undone."""

    def describe(self) -> str:
        return f"Note on {self.target} that {'.'.join(self.path)} is {self.before}"

    def apply(self, writer: Writer, seen: Manifest) -> None:
        writer.patch(self.target, seen, nested(self._marks(writer)))

    def holds(self, seen: Manifest) -> bool:
        # Without the mark, a count of zero is KEDA's own choice.
        return super().holds(seen) and field_at(seen, annotation(STOPPED_BY)) is not None

    def clear_marks(self, writer: Writer, seen: Manifest) -> None:
        if writer.has_marked(seen):
            writer.patch(self.target, seen, {"metadata": {"annotations": NO_MARKS | {STOPPED_GENERATION: None}}})


class PauseScaler(SetField, frozen=True, tag="pause-scaler"):
    needs_unchanged_workload: ClassVar[bool] = False

    def clear_marks(self, writer: Writer, seen: Manifest) -> None:
        # A pause that outlived its stop would hold the workload at zero for good.
        if writer.has_marked(seen) and self.holds(seen):
            self.undo(writer, seen)
        else:
            super().clear_marks(writer, seen)


class ScalePaused(KeepCount, frozen=True, tag="scale-paused"):
    """The last step under KEDA, which may have got there first."""

    needs_unchanged_workload: ClassVar[bool] = False

    def describe(self) -> str:
        return SetField.describe(self)

    def is_ready(self, seen: Manifest) -> bool:
        return field_at(seen, self.path) in (self.before, self.after)

    def was_sent(self, writer: Writer, seen: Manifest) -> bool:
        return writer.has_marked(seen) and field_at(seen, annotation(STOPPED_GENERATION)) is not None

    def apply(self, writer: Writer, seen: Manifest) -> None:
        # A Deployment's generation counts changes to its annotations too.
        counts = field_at(seen, self.path) != self.after or self.target.resource == DEPLOYMENT
        generation = str(seen["metadata"]["generation"] + counts)
        writer.patch(self.target, seen, nested({self.path: self.after, annotation(STOPPED_GENERATION): generation}))

    def was_overridden(self, seen: Manifest) -> bool:
        return not self.holds(seen) or has_bounced(seen)

    def override_remark(self, seen: Manifest) -> str:
        if not (self.holds(seen) and has_bounced(seen)):
            return ""
        # The count that was asked for is kept nowhere.
        return (
            "It was edited twice, as when KEDA takes a scale-up back, so it returns to its size before the stop, "
            f"{self.before}. KEDA scales it from there."
        )

    def undo(self, writer: Writer, seen: Manifest) -> None:
        """Left to KeepCount: until the pause is lifted, KEDA would take the count back to zero."""


def has_bounced(workload: Manifest) -> bool:
    """A paused KEDA can take a person's scale-up back before a pass sees it. That leaves two generations behind."""
    stopped_at = field_at(workload, annotation(STOPPED_GENERATION)) or ""
    return stopped_at.isdecimal() and workload["metadata"].get("generation", 0) >= float(stopped_at) + 2
