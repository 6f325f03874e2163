"""What NVIDIA's GPU operator is set up to do, and the entries that the portal adds to its ConfigMaps. Pure.

The portal never edits ClusterPolicy: naming another ConfigMap there restarts NVIDIA's pods on every node, and the
next `helm upgrade` takes the name away again. What is missing blocks the action, with the remedy.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from clusters.kube.manifests import field_at
from clusters.kube.resources import Manifest
from clusters.nodes.fleet import Host
from clusters.pods.mig import RESOURCE_PREFIX, resource_of
from clusters.pods.requests import WHOLE_GPU, Requests

SHARED_GPU = "nvidia.com/gpu.shared"
MIG_CONFIG = "nvidia.com/mig.config"
MIG_STATE = "nvidia.com/mig.config.state"
MIG_STRATEGY = "nvidia.com/mig.strategy"
PLUGIN_CONFIG = "nvidia.com/device-plugin.config"
PRODUCT = "nvidia.com/gpu.product"
CARDS = "nvidia.com/gpu.count"
REPLICAS = "nvidia.com/gpu.replicas"
SHARING_STRATEGY = "nvidia.com/gpu.sharing-strategy"
MIG_FILE = "config.yaml"
# A node can claim any number.
MOST_CARDS = 64
NO_MIG = "all-disabled"
NO_MIG_ENTRY = [{"devices": "all", "mig-enabled": False}]

# The MIG profiles on each card. An empty one is a whole card.
Layout = Sequence[Sequence[str]]


@dataclass(frozen=True, slots=True)
class Configs:
    """A ConfigMap that ClusterPolicy names."""

    namespace: str = ""
    name: str = ""
    # By the label value that selects each.
    entries: Mapping[str, object] = field(default_factory=dict)
    # For a node without the label.
    default: str = ""
    # Why the portal cannot add to it, with the remedy.
    unusable_because: str = ""


@dataclass(frozen=True, slots=True)
class GpuOperator:
    mig_strategy: str = ""
    mig: Configs = Configs()
    plugin: Configs = Configs()
    # Why the operator's settings could not be read.
    missing_because: str = ""
    mig_may_reboot: bool = False

    def mig_obstacle(self, host: Host) -> str:
        labels = host.node.labels
        if self.missing_because:
            return self.missing_because
        if (strategy := labels.get(MIG_STRATEGY, self.mig_strategy)) != "mixed" or self.mig_strategy != "mixed":
            return (
                f"MIG needs the mixed strategy, and {host.name} has {strategy or 'none'}. "
                "Set mig.strategy to mixed in the GPU operator's values."
            )
        if self.mig.unusable_because:
            return self.mig.unusable_because
        if labels.get("nvidia.com/mig.capable") != "true":
            return f"{host.name} has no label nvidia.com/mig.capable=true, so no MIG manager runs on it."
        if labels.get(MIG_STATE) in ("pending", "rebooting"):
            return f"The MIG manager is still working on {host.name}."
        if self._is_shared(host):
            return f"{host.name} shares its GPUs by time-slicing or MPS. Turn that off first."
        if (earlier := labels.get(MIG_CONFIG) or NO_MIG) == NO_MIG:
            if any(name.startswith(RESOURCE_PREFIX) for name in gpu_resources(host.node.allocatable)):
                return f"{host.name} has slices that its label {MIG_CONFIG} does not list, so a rollback would fail."
        elif earlier not in self.mig.entries:
            return f"{host.name} uses the MIG config {earlier}. Add it to ConfigMap {self.mig.name}, for a rollback."
        return ""

    def time_slicing_obstacle(self, host: Host) -> str:
        if unusable := self.missing_because or self.plugin.unusable_because:
            return unusable
        if (key := self._plugin_key(host)) and not isinstance(self.plugin.entries.get(key), dict):
            return f"{host.name} uses the device plugin config {key}. Add it to ConfigMap {self.plugin.name}."
        if "-MIG-" in host.node.labels.get(PRODUCT, ""):
            return f"On {host.name}, {WHOLE_GPU} stands for a MIG slice."
        sharing = self._plugin_config(host).get("sharing")
        if self._is_shared(host) and sharing != _sharing(host.number(REPLICAS)):
            return f"{host.name} already shares its GPUs in another way. Turn that off first."
        return ""

    def time_slicing_entry(self, host: Host, replicas: int) -> Manifest:
        """The node's present config, with its other settings kept."""
        return {"version": "v1", **self._plugin_config(host), "sharing": _sharing(replicas)}

    def _plugin_key(self, host: Host) -> str:
        return host.node.labels.get(PLUGIN_CONFIG) or self.plugin.default

    def _plugin_config(self, host: Host) -> Manifest:
        entry = self.plugin.entries.get(self._plugin_key(host))
        return entry if isinstance(entry, dict) else {}

    def _is_shared(self, host: Host) -> bool:
        config = self._plugin_config(host)
        return (
            any(field_at(config, ("sharing", way, "resources")) for way in ("timeSlicing", "mps"))
            or host.node.labels.get(SHARING_STRATEGY, "none") != "none"
            or host.number(REPLICAS) > 1
        )


def may_reboot(cluster_policy: Manifest) -> bool:
    """With WITH_REBOOT, the MIG manager reboots a node, without a drain, whenever setting the MIG mode fails."""
    return any(
        item.get("valueFrom") or str(item.get("value") or "").lower() not in ("", "false", "f", "0")
        for item in field_at(cluster_policy, ("spec", "migManager", "env")) or ()
        if item.get("name") == "WITH_REBOOT"
    )


def gpu_resources(amounts: Requests) -> dict[str, int]:
    """The GPU resources above 0. The kubelet keeps a removed resource at 0."""
    names = (name for name in amounts if name in (WHOLE_GPU, SHARED_GPU) or name.startswith(RESOURCE_PREFIX))
    return {name: int(amounts[name]) for name in sorted(names) if amounts[name]}


def every_card(host: Host, layout: Layout) -> Layout:
    """The MIG manager never sees a config as applied unless it covers every GPU."""
    return [*layout, *[()] * (min(host.number(CARDS), MOST_CARDS) - len(layout))]


def mig_entry(layout: Layout) -> list[Manifest]:
    cards: dict[tuple[str, ...], list[int]] = {}
    for index, profiles in enumerate(layout):
        cards.setdefault(tuple(sorted(profiles)), []).append(index)
    return [
        {"devices": indexes, "mig-enabled": bool(profiles)}
        | ({"mig-devices": dict(Counter(profiles))} if profiles else {})
        for profiles, indexes in cards.items()
    ]


def offered_by(layout: Layout) -> dict[str, int]:
    return dict(Counter(name for card in layout for name in [*map(resource_of, card)] or [WHOLE_GPU]))


def offered_when_shared(host: Host, replicas: int) -> dict[str, int]:
    offered = gpu_resources(host.node.allocatable)
    cards = offered.pop(WHOLE_GPU, 0) + offered.pop(SHARED_GPU, 0) // max(host.number(REPLICAS), 1)
    return offered | {SHARED_GPU: cards * replicas}


def name_of(entry: object) -> str:
    """NVIDIA's programs act only when a label's value changes, so other content must have another name."""
    return "gpuportal-" + hashlib.sha256(json.dumps(entry, sort_keys=True).encode()).hexdigest()[:12]


def _sharing(replicas: int) -> Manifest:
    resources = [{"name": WHOLE_GPU, "replicas": replicas}]
    return {"timeSlicing": {"renameByDefault": True, "failRequestsGreaterThanOne": True, "resources": resources}}
