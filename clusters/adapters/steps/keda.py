"""The three steps that scale down a workload under KEDA."""

from typing import ClassVar

from clusters.adapters.steps.base import Run
from clusters.adapters.steps.stops import NO_MARKS, STOPPED_BY, SetField, has_stop_mark
from clusters.kube.manifests import annotation, field_at, nested
from clusters.kube.resources import DEPLOYMENT, Manifest

# On a workload whose KEDA scaler is paused: its generation once it was at zero.
STOPPED_GENERATION = "gpuportal/stopped-generation"


class KeepCount(SetField, frozen=True, tag="keep-count"):
    """Stores the count first, because a paused KEDA takes it to zero itself. This step is undone last."""

    def describe(self) -> str:
        return f"Note on {self.target} that {'.'.join(self.path)} is {self.before}"

    def apply(self, run: Run, seen: Manifest) -> None:
        self.target.patch(run.kube, seen, nested(self._marks(run)))

    def holds(self, seen: Manifest) -> bool:
        # Without the mark, a count of zero is KEDA's own choice.
        return super().holds(seen) and field_at(seen, annotation(STOPPED_BY)) is not None

    def clear_marks(self, run: Run, seen: Manifest) -> None:
        if has_stop_mark(run, seen):
            self.target.patch(run.kube, seen, {"metadata": {"annotations": NO_MARKS | {STOPPED_GENERATION: None}}})


class PauseScaler(SetField, frozen=True, tag="pause-scaler"):
    needs_unchanged_workload: ClassVar[bool] = False

    def clear_marks(self, run: Run, seen: Manifest) -> None:
        # A pause that outlived its stop would hold the workload at zero permanently.
        if has_stop_mark(run, seen) and self.holds(seen):
            self.undo(run, seen)
        else:
            super().clear_marks(run, seen)


class ScalePaused(KeepCount, frozen=True, tag="scale-paused"):
    """Sets the count to zero, unless KEDA has already done so."""

    needs_unchanged_workload: ClassVar[bool] = False

    def describe(self) -> str:
        return SetField.describe(self)

    def is_ready(self, seen: Manifest) -> bool:
        return field_at(seen, self.path) in (self.before, self.after)

    def was_sent(self, run: Run, seen: Manifest) -> bool:
        return has_stop_mark(run, seen) and field_at(seen, annotation(STOPPED_GENERATION)) is not None

    def apply(self, run: Run, seen: Manifest) -> None:
        # A Deployment's generation counts changes to its annotations too.
        counts = field_at(seen, self.path) != self.after or self.target.resource == DEPLOYMENT
        generation = str(seen["metadata"]["generation"] + counts)
        self.target.patch(run.kube, seen, nested({self.path: self.after, annotation(STOPPED_GENERATION): generation}))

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

    def undo(self, run: Run, seen: Manifest) -> None:
        """Do nothing: while KEDA is paused it would set zero again, so KeepCount restores the count afterwards."""


def has_bounced(workload: Manifest) -> bool:
    """A paused KEDA can take a person's scale-up back before a pass sees it. That leaves two generations behind."""
    stopped_at = field_at(workload, annotation(STOPPED_GENERATION)) or ""
    return stopped_at.isdecimal() and workload["metadata"].get("generation", 0) >= float(stopped_at) + 2
