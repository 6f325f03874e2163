"""Has NVIDIA's MIG manager or device plugin reconfigure a node, by the label that selects its config."""

from datetime import timedelta
from typing import ClassVar

import msgspec

from actions.steps.base import read_present, require_cordon
from actions.steps.drain import Cordon, Drain
from clusters.adapters.steps.base import FieldChanges, Ref, Run, Step
from clusters.kube.manifests import field_at, label_of
from clusters.kube.resources import GPU_OPERATOR_POLICY, Manifest
from clusters.nodes.fleet import Host
from clusters.nodes.gpu_operator import MIG_CONFIG, MIG_STATE, NO_MIG, gpu_resources, may_reboot
from clusters.pods.requests import WHOLE_GPU, amounts
from core.errors import Conflict

_MANAGER_WAS_BUSY = "mig-manager-was-busy"


class Switch(msgspec.Struct, frozen=True):
    node: Ref
    label: str
    # None means absent.
    before: str | None
    after: str
    # The node's allocatable GPU resources.
    offered_before: dict[str, int]
    offered_after: dict[str, int]

    @property
    def is_mig(self) -> bool:
        return self.label == MIG_CONFIG

    def value_on(self, node: Manifest) -> str | None:
        return label_of(node, self.label) or (NO_MIG if self.is_mig else None)

    def is_made(self, run: Run) -> bool:
        seen = self.node.read(run.kube)
        return seen is not None and self.value_on(seen) == self.after

    def write(self, run: Run, seen: Manifest, value: str | None) -> None:
        require_cordon(self.node, seen)
        # The state goes in the same write, so that the next one seen is an answer to this value.
        labels = {self.label: value} | ({MIG_STATE: None} if self.is_mig else {})
        self.node.patch(run.kube, seen, {"metadata": {"labels": labels}})

    def wait_for(self, seen: Manifest, offered: dict[str, int]) -> str:
        if self.is_mig and (state := label_of(seen, MIG_STATE)) != "success":
            return f"The MIG manager on {self.node} {f'reports {state}' if state else 'has not answered'}."
        present = gpu_resources(amounts(field_at(seen, ("status", "allocatable"))))
        return "" if present == offered else f"{self.node} offers {_listed(present)}, not yet {_listed(offered)}."

    def has_failed(self, seen: Manifest) -> bool:
        return self.is_mig and label_of(seen, MIG_STATE) == "failed"


class SwitchOver(Step, frozen=True, tag="switch-gpu-config"):
    switch: Switch
    # Some clouds need the node rebooted.
    deadline: ClassVar[timedelta] = timedelta(minutes=15)

    def describe(self) -> str:
        switch = self.switch
        return f"Label {switch.node} {switch.label}={switch.after}, and see it offer {_listed(switch.offered_after)}"

    def changes(self) -> FieldChanges:
        return {str(self.switch.node): {self.switch.label: (self.switch.before, self.switch.after)}}

    def advance(self, run: Run) -> str:
        switch = self.switch
        seen = read_present(run.kube, switch.node)
        value = switch.value_on(seen)
        if value == switch.before and "switched" not in run.memory:
            switch.write(run, seen, switch.after)
            run.remember("switched", True)
            return f"Waiting for {switch.node} to take its new config."
        if value != switch.after:
            raise Conflict(f"Someone has changed the label {switch.label} of {switch.node}.")
        if switch.has_failed(seen):
            raise Conflict(f"The MIG manager failed to repartition {switch.node}. Its log says why.")
        return switch.wait_for(seen, switch.offered_after)


class SwitchBack(Step, frozen=True, tag="switch-gpu-config-back"):
    switch: Switch
    deadline: ClassVar[timedelta] = SwitchOver.deadline

    def describe(self) -> str:
        switch = self.switch
        return f"Restore the label {switch.label} of {switch.node}, and see it offer {_listed(switch.offered_before)}"

    def changes(self) -> FieldChanges:
        return {str(self.switch.node): {self.switch.label: (self.switch.after, self.switch.before)}}

    def obstacle(self, run: Run) -> str:
        switch = self.switch
        seen = switch.node.read(run.kube)
        # An earlier try may have got as far as restoring it.
        own = (switch.after, switch.before) if _MANAGER_WAS_BUSY in run.memory else (switch.after,)
        return (
            ""
            if seen and switch.value_on(seen) in own
            else f"The label {switch.label} of {switch.node} has changed since."
        )

    def advance(self, run: Run) -> str:
        switch = self.switch
        if (seen := switch.node.read(run.kube)) is None:
            return ""
        if switch.value_on(seen) == switch.after:
            run.remember(_MANAGER_WAS_BUSY, label_of(seen, MIG_STATE) not in ("success", "failed"))
            switch.write(run, seen, switch.before)
            return f"Waiting for {switch.node} to take its earlier config."
        # The label was never set, or someone has chosen another, which is theirs.
        if _MANAGER_WAS_BUSY not in run.memory or switch.value_on(seen) != switch.before:
            return ""
        # A manager that was busy may still be reporting on the layout that is being taken back.
        if switch.has_failed(seen) and not run.memory[_MANAGER_WAS_BUSY]:
            raise Conflict(f"The MIG manager failed to restore {switch.node}. Its log says why.")
        return switch.wait_for(seen, switch.offered_before)


class CordonIfSwitched(Cordon, frozen=True, tag="cordon-if-switched"):
    switch: Switch

    def advance(self, run: Run) -> str:
        return super().advance(run) if self.switch.is_made(run) else ""


class DrainIfSwitched(Drain, frozen=True, kw_only=True, tag="drain-if-switched"):
    switch: Switch
    # The UIDs of the workloads whose requests go back too.
    resized: tuple[str, ...]
    # What a rollback may evict besides: the owners that the action drained, and these namespaces. None means all.
    drained: tuple[str, ...] = ()
    namespaces: tuple[str, ...] | None = None

    def as_needed(self, run: Run) -> "DrainIfSwitched":
        """WITH_REBOOT may have been turned on since this was planned."""
        reboots = self.switch.is_mig and any(map(may_reboot, run.kube.list(GPU_OPERATOR_POLICY)))
        return msgspec.structs.replace(self, only_gpu_pods=False) if reboots else self

    def obstacle(self, run: Run) -> str:
        if (host := run.read_host(self.node.name)) is None:
            return f"{self.node} is gone."
        left = dict(self.switch.offered_before)
        for resident in host.evictable:
            for name, count in gpu_resources(resident.ask.requests).items():
                if name != WHOLE_GPU and resident.workload_uid not in self.resized:
                    left[name] = left.get(name, 0) - count
                    if left[name] < 0:
                        return f"{resident.owner} now uses {name} on {self.node}, and would lose it."
        return self.as_needed(run)._refusal(run, host)

    def advance(self, run: Run) -> str:
        return Drain.advance(self.as_needed(run), run) if self.switch.is_made(run) else ""

    def _refusal(self, run: Run, host: Host) -> str:
        for pod in () if run.is_revert else self.leaving(host):
            is_named = pod.owner in self.drained or pod.workload_uid in self.resized
            is_foreign = self.namespaces is not None and pod.ref.namespace not in self.namespaces
            if not is_named and (is_foreign or pod.is_last_replica):
                what = "outside the policy's reach" if is_foreign else "the last replica of a Real-time workload"
                return f"{pod.ref} has come to {self.node}, and is {what}. Revert would evict it."
        return super()._refusal(run, host)


def _listed(offered: dict[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in sorted(offered.items())) or "no GPU"
