"""A stand-in for NVIDIA's MIG manager, device plugin and feature discovery. Each acts only when its label changes."""

import json
import time
from collections import Counter

import yaml

from clusters.kube.manifests import field_at
from clusters.kube.resources import CONFIG_MAP, GPU_OPERATOR_POLICY, NODE, POD, Manifest
from clusters.pods import mig
from clusters.pods.requests import gpus_in, requests_of
from portal.sandbox.controllers.pods import is_finished
from portal.sandbox.controllers.view import View, annotations, labels, name, status
from portal.sandbox.manifests import GPU

MIG_CONFIG, MIG_STATE = "nvidia.com/mig.config", "nvidia.com/mig.config.state"
PLUGIN_CONFIG = "nvidia.com/device-plugin.config"
# On a node: `fail`, or the seconds that each change takes.
BEHAVIOUR = "sandbox.gpuportal/reconfigure"
# What real ones keep in the hardware and in memory: the profiles on each card, and the label values last acted on.
LAYOUT = "sandbox.gpuportal/mig-layout"
MIG_SEEN, PLUGIN_SEEN = "sandbox.gpuportal/mig-config", "sandbox.gpuportal/plugin-config"
BUSY_UNTIL = "sandbox.gpuportal/busy-until"

Layout = list[list[str]]


def mig_manager(view: View) -> None:
    view.each((node for node in view.all(NODE) if _is_news(node, MIG_CONFIG, MIG_SEEN)), _repartition)


def device_plugin(view: View) -> None:
    view.each((node for node in view.all(NODE) if _is_news(node, PLUGIN_CONFIG, PLUGIN_SEEN)), _reload_plugin)


def layout_of(node: Manifest) -> Layout:
    if LAYOUT in annotations(node):
        return json.loads(annotations(node)[LAYOUT])
    return [[] for _ in range(int(labels(node).get("nvidia.com/gpu.count", 0)))]


def _is_news(node: Manifest, label: str, seen: str) -> bool:
    return labels(node).get(label, "") != annotations(node).get(seen, "")


def _repartition(view: View, node: Manifest) -> None:
    key = labels(node).get(MIG_CONFIG, "")
    if not key:
        _finish(view, node, MIG_SEEN, key)
        return
    wanted = _wanted_layout(view, node, key)
    # A layout that is there already succeeds at once.
    if wanted is not None and wanted != layout_of(node):
        if labels(node).get(MIG_STATE) != "pending":
            view.patch(NODE, node, {"metadata": {"labels": {MIG_STATE: "pending"}}})
        if _is_busy(view, node):
            return
        if annotations(node).get(BEHAVIOUR) == "fail" or _has_gpu_pods(view, node):
            wanted = None
        else:
            _advertise(view, node, wanted, _plugin_config(view, node) or {})
    _finish(view, node, MIG_SEEN, key, {MIG_STATE: "failed" if wanted is None else "success"})


def _reload_plugin(view: View, node: Manifest) -> None:
    """It has no way to report a failure: the node just stays as it is."""
    if _is_busy(view, node):
        return
    key, config = labels(node).get(PLUGIN_CONFIG, ""), _plugin_config(view, node)
    if config is not None and annotations(node).get(BEHAVIOUR) != "fail":
        _advertise(view, node, layout_of(node), config)
    _finish(view, node, PLUGIN_SEEN, key)


def _is_busy(view: View, node: Manifest) -> bool:
    if not (seconds := annotations(node).get(BEHAVIOUR, "")).isdecimal():
        return False
    if BUSY_UNTIL not in annotations(node):
        view.patch(NODE, node, {"metadata": {"annotations": {BUSY_UNTIL: str(time.time() + int(seconds))}}})
    return time.time() < float(annotations(node)[BUSY_UNTIL])


def _finish(view: View, node: Manifest, seen: str, key: str, new_labels: Manifest | None = None) -> None:
    view.patch(NODE, node, {"metadata": {"annotations": {seen: key, BUSY_UNTIL: None}, "labels": new_labels or {}}})


def _settings(view: View, part: str) -> tuple[Manifest, str]:
    """Return the data of the ConfigMap that ClusterPolicy names, and its default key."""
    for policy in view.all(GPU_OPERATOR_POLICY):
        config = field_at(policy, ("spec", part, "config")) or {}
        if config.get("name") and (found := view.kube.get(CONFIG_MAP, config["name"], status(policy)["namespace"])):
            return found.get("data") or {}, config.get("default", "")
    return {}, ""


def _wanted_layout(view: View, node: Manifest, key: str) -> Layout | None:
    """Return None for a config that is unknown, leaves a card out, or does not fit on one."""
    file = yaml.safe_load(_settings(view, "migManager")[0].get("config.yaml", ""))
    model, count = mig.model_of(labels(node)["nvidia.com/gpu.product"]), len(layout_of(node))
    cards: dict[int, list[str]] = {}
    for entry in field_at(file, ("mig-configs", key)) or ():
        profiles = sorted(Counter(entry.get("mig-devices", {}) if entry["mig-enabled"] else {}).elements())
        if profiles and (model is None or mig.placed(model, profiles) is None):
            return None
        cards |= dict.fromkeys(range(count) if entry["devices"] == "all" else entry["devices"], profiles)
    return [cards[index] for index in range(count)] if sorted(cards) == list(range(count)) else None


def _plugin_config(view: View, node: Manifest) -> Manifest | None:
    data, default = _settings(view, "devicePlugin")
    key = labels(node).get(PLUGIN_CONFIG) or default
    if not key:
        return {}
    config = yaml.safe_load(data.get(key, ""))
    shared = field_at(config, ("sharing", "timeSlicing", "resources")) or ()
    is_valid = field_at(config, ("version",)) == "v1" and all(item["replicas"] >= 2 for item in shared)
    return config if is_valid else None


def _has_gpu_pods(view: View, node: Manifest) -> bool:
    pods = view.kube.list(POD, fieldSelector=f"spec.nodeName={name(node)}")
    return any(gpus_in(requests_of(pod["spec"])).total and not is_finished(pod) for pod in pods)


def _advertise(view: View, node: Manifest, layout: Layout, config: Manifest) -> None:
    slicing = field_at(config, ("sharing", "timeSlicing")) or {}
    replicas = next((item["replicas"] for item in slicing.get("resources", ()) if item["name"] == GPU), 1)
    is_renamed = replicas > 1 and slicing.get("renameByDefault")
    slices = Counter(profile for card in layout for profile in card)
    offered = {f"{GPU}.shared" if is_renamed else GPU: layout.count([]) * replicas}
    offered |= {mig.resource_of(profile): count for profile, count in slices.items()}
    # The kubelet keeps a resource that has gone, at 0.
    gone = {key: 0 for key in status(node)["capacity"] if key.startswith("nvidia.com/")}
    amounts = {key: str(count) for key, count in (gone | offered).items()}
    view.patch(NODE, node, {"status": {"capacity": amounts, "allocatable": amounts}}, subresource="status")

    product = labels(node)["nvidia.com/gpu.product"].removesuffix("-SHARED")
    found: Manifest = {key: None for key in labels(node) if key.startswith(mig.RESOURCE_PREFIX)}
    found |= {
        "nvidia.com/gpu.product": product + ("-SHARED" if replicas > 1 and not is_renamed else ""),
        "nvidia.com/gpu.replicas": str(replicas),
        "nvidia.com/gpu.sharing-strategy": "time-slicing" if replicas > 1 else "none",
    }
    if model := mig.model_of(product):
        for profile, count in slices.items():
            found[f"{mig.resource_of(profile)}.count"] = str(count)
            found[f"{mig.resource_of(profile)}.memory"] = str(model.profiles[profile].memory_mib or "")
    view.patch(NODE, node, {"metadata": {"labels": found, "annotations": {LAYOUT: json.dumps(layout)}}})
