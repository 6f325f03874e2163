"""Changes which GPU resource a Deployment, StatefulSet or Notebook asks for, and sees its pods follow."""

import json
from collections.abc import Mapping
from copy import deepcopy
from datetime import timedelta
from typing import TYPE_CHECKING, ClassVar

import msgspec

from actions.steps.base import UNDO_PREFIX, read_present
from actions.steps.drain import evict
from clusters.adapters import ADAPTERS
from clusters.adapters.steps.base import FieldChanges, Ref, Run, Step
from clusters.kube.manifests import annotation, controller_uid, field_at, has_condition, is_live, nested
from clusters.kube.resources import DEPLOYMENT, POD, REPLICA_SET, STATEFUL_SET, Manifest
from clusters.kube.writing import was_refused
from clusters.nodes.gpu_operator import gpu_resources
from clusters.pods.requests import requests_of
from core.errors import Conflict, Unreachable

if TYPE_CHECKING:
    from clusters.kube.client import KubeClient

RESIZED_BY = "gpuportal/request-moved-by"
# The way back, kept on the object so that it outlives the portal.
RESIZED_FROM = "gpuportal/request-before"
MARKS = (RESIZED_BY, RESIZED_FROM)
POD_SPEC = ("spec", "template", "spec")


def gpus_asked_by(container: Manifest) -> dict[str, int]:
    return gpu_resources(requests_of({"containers": [container]}))


class Resize(msgspec.Struct, frozen=True):
    workload: Ref
    container: str
    # The names of resources, of which it asks for one.
    before: str
    after: str
    # Those of an earlier resize, which the undo puts back.
    earlier_marks: tuple[tuple[str, str], ...] = ()

    def asks(self, manifest: Manifest, name: str) -> bool:
        containers = field_at(manifest, (*POD_SPEC, "containers")) or ()
        asked = {item.get("name"): gpus for item in containers if (gpus := gpus_asked_by(item))}
        return asked == {self.container: {name: 1}}

    def move(self, run: Run, *, dry_run: bool = False) -> None:
        seen = read_present(run.kube, self.workload)
        is_ours = _is_marked(run, seen)
        if not self.asks(seen, self.after if is_ours else self.before):
            raise Conflict(f"Someone has changed which GPU {self.workload} asks for.")
        if not is_ours:
            way_back = json.dumps({"container": self.container, "resource": self.before})
            marks = {RESIZED_BY: run.action_id, RESIZED_FROM: way_back}
            self.write(run.kube, seen, self.before, self.after, marks, dry_run=dry_run)

    def write(
        self,
        kube: "KubeClient",
        seen: Manifest,
        old: str,
        new: str,
        marks: Mapping[str, str | None],
        *,
        dry_run: bool = False,
    ) -> None:
        # A merge patch replaces a list whole, so the resource version is what protects the other containers.
        containers = deepcopy(field_at(seen, (*POD_SPEC, "containers")))
        resources = next(item["resources"] for item in containers if item["name"] == self.container)
        for part in ("limits", "requests"):
            if old in (resources.get(part) or ()):
                resources[part][new] = resources[part].pop(old)
        target = self.workload
        patch = nested({(*POD_SPEC, "containers"): containers, ("metadata", "annotations"): marks})
        try:
            written = target.patch(kube, seen, patch, dry_run=dry_run)
        except Unreachable as error:
            if was_refused(error, 400, 403, 422):
                raise Conflict(f"{target} may not ask for {new}. {error}") from None
            raise
        if not self.asks(written, new):
            raise Conflict(f"An admission webhook keeps {target} from asking for {new}.")

    def pods_asking(self, kube: "KubeClient", name: str) -> tuple[list[Manifest], list[Manifest]]:
        """Its live pods that ask for this resource, and the others."""
        target, owners = self.workload, {self.workload.uid}
        if target.resource != STATEFUL_SET:
            children = kube.list(REPLICA_SET if target.resource == DEPLOYMENT else STATEFUL_SET, target.namespace)
            owners = {item["metadata"]["uid"] for item in children if controller_uid(item) == target.uid}
        pods = [pod for pod in kube.list(POD, target.namespace) if controller_uid(pod) in owners and is_live(pod)]
        asking = [pod for pod in pods if name in requests_of(pod["spec"])]
        return asking, [pod for pod in pods if pod not in asking]

    def wait_for_pods(self, kube: "KubeClient", seen: Manifest, name: str) -> str:
        """Being Running is not enough: so is a pod that runs out of GPU memory and starts again and again."""
        moved, outdated = self.pods_asking(kube, name)
        ready, wanted = sum(has_condition(pod, "Ready") for pod in moved), pods_wanted(self, seen)
        if ready >= wanted and not outdated:
            return ""
        count = f"{ready} of {wanted} pods of {self.workload} are ready on {name}"
        return self.unstick(kube, outdated) or f"{count}, and {len(outdated)} old ones are left."

    def unstick(self, kube: "KubeClient", outdated: list[Manifest]) -> str:
        """A StatefulSet replaces no pod until it has run, which one that asks for a vanished resource never does."""
        if self.workload.resource == DEPLOYMENT:
            return ""
        stuck = [Ref.to(POD, pod) for pod in outdated if not field_at(pod, ("spec", "nodeName"))]
        return min([evict(kube, pod) or f"Waiting for {pod} to be replaced." for pod in stuck], default="")

    def change(self, old: str, new: str) -> FieldChanges:
        return {str(self.workload): {f"GPU request of {self.container}": (old, new)}}


class CheckRequests(Step, frozen=True, tag="check-requests"):
    """A dry run, so that a refusal comes before anything is evicted."""

    resizes: tuple[Resize, ...]
    is_lasting: ClassVar[bool] = False

    def describe(self) -> str:
        return "Check that the cluster accepts the new requests"

    def advance(self, run: Run) -> str:
        for resize in self.resizes:
            resize.move(run, dry_run=True)
        return ""


class MoveRequest(Step, frozen=True, tag="move-request"):
    resize: Resize

    def describe(self) -> str:
        return f"Make {self.resize.workload} ask for {self.resize.after} in place of {self.resize.before}"

    def changes(self) -> FieldChanges:
        return self.resize.change(self.resize.before, self.resize.after)

    def advance(self, run: Run) -> str:
        self.resize.move(run)
        return ""


class MoveRequestBack(Step, frozen=True, tag="move-request-back"):
    resize: Resize

    def describe(self) -> str:
        return f"Make {self.resize.workload} ask for {self.resize.before} again"

    def changes(self) -> FieldChanges:
        return self.resize.change(self.resize.after, self.resize.before)

    def obstacle(self, run: Run) -> str:
        # A workload that has been deleted does not keep the node partitioned.
        seen = self.resize.workload.read(run.kube)
        if seen is None or self._is_as_written(run, seen):
            return ""
        # Its owner's apply puts the request back, and leaves the marks.
        is_back = self.resize.asks(seen, self.resize.before)
        return "" if is_back else f"The GPU request of {self.resize.workload} has changed since."

    def advance(self, run: Run) -> str:
        resize = self.resize
        seen = resize.workload.read(run.kube)
        if seen and _is_marked(run, seen) and any(resize.asks(seen, name) for name in (resize.after, resize.before)):
            marks = {**dict.fromkeys(MARKS), **dict(resize.earlier_marks)}
            resize.write(run.kube, seen, resize.after, resize.before, marks)
        return ""

    def _is_as_written(self, run: Run, seen: Manifest) -> bool:
        return _is_marked(run, seen) and self.resize.asks(seen, self.resize.after)


class SeeRunning(Step, frozen=True, tag="see-resized-running"):
    resizes: tuple[Resize, ...]
    # Images may have to be pulled, and a rollout takes one pod at a time.
    deadline: ClassVar[timedelta] = timedelta(minutes=15)
    is_lasting: ClassVar[bool] = False

    def describe(self) -> str:
        return "See their pods run on what they now ask for"

    def advance(self, run: Run) -> str:
        return next(filter(None, [self._wait(run, resize) for resize in self.resizes]), "")

    def _wait(self, run: Run, resize: Resize) -> str:
        if (seen := resize.workload.read(run.kube)) is None:
            return ""
        if not resize.asks(seen, resize.after):
            raise Conflict(f"Someone has changed which GPU {resize.workload} asks for.")
        return resize.wait_for_pods(run.kube, seen, resize.after)


class SeeSuccessors(Step, frozen=True, tag="see-restored-successors"):
    """An undo is not done until the work that it restarted runs again."""

    resizes: tuple[Resize, ...]
    deadline: ClassVar[timedelta] = SeeRunning.deadline
    is_lasting: ClassVar[bool] = False

    def describe(self) -> str:
        return "See their pods run on what they asked for before"

    def advance(self, run: Run) -> str:
        waits = [self._wait(run, resize) for resize in self.resizes]
        return next(filter(None, waits), "") or self._wait_for_evicted(run)

    def _wait(self, run: Run, resize: Resize) -> str:
        seen = resize.workload.read(run.kube)
        if seen is None or not resize.asks(seen, resize.before) or not pods_wanted(resize, seen):
            return ""
        return resize.wait_for_pods(run.kube, seen, resize.before)

    def _wait_for_evicted(self, run: Run) -> str:
        evicted = [pod for key, pods in run.memory.items() if key.startswith(f"{UNDO_PREFIX}drain/") for pod in pods]
        controllers = {controller for _, _, controller in evicted}
        for namespace in sorted({namespace for _, namespace, _ in evicted}):
            for pod in filter(is_live, run.kube.list(POD, namespace)):
                if controller_uid(pod) in controllers and field_at(pod, ("status", "phase")) != "Running":
                    return f"{Ref.to(POD, pod)} is not running yet."
        return ""


def pods_wanted(resize: Resize, manifest: Manifest) -> int:
    adapter = ADAPTERS[resize.workload.resource]
    return 0 if adapter.is_stopped(manifest) else sum(pod_set.count for pod_set in adapter.pod_sets(manifest))


def _is_marked(run: Run, manifest: Manifest) -> bool:
    return field_at(manifest, annotation(RESIZED_BY)) == run.action_id
