"""Reads the GPU operator's ClusterPolicy, and the ConfigMaps that it names."""

from contextlib import suppress

from actions.proposals.sharing import manager_of
from actions.steps.gpu_configs import mig_entries, parsed
from clusters.kube.client import ApiError, KubeClient
from clusters.kube.manifests import field_at
from clusters.kube.resources import CONFIG_MAP, GPU_OPERATOR_POLICY, Manifest
from clusters.nodes.gpu_operator import MIG_FILE, Configs, GpuOperator, may_reboot

# The operator overwrites this one, and recent MIG managers make one for each node.
GENERATED = "default-mig-parted-config"


def read_gpu_operator(kube: KubeClient) -> GpuOperator:
    try:
        return _read(kube)
    except ApiError as error:
        if error.status != 403:
            raise
        return GpuOperator(missing_because=f"The portal may not read the GPU operator's settings: {error.message}")


def config_maps_in_use(kube: KubeClient) -> list[tuple[str, str]]:
    """The namespace and name of each that the portal would add to."""
    with suppress(ApiError):
        if policy := _policy(kube):
            names = (field_at(policy, ("spec", part, "config", "name")) for part in ("migManager", "devicePlugin"))
            return [(policy["status"]["namespace"], name) for name in names if name and name != GENERATED]
    return []


def _policy(kube: KubeClient) -> Manifest | None:
    # The operator follows one ClusterPolicy, and marks any other as ignored.
    policies = [item for item in kube.list(GPU_OPERATOR_POLICY) if field_at(item, ("status", "state")) != "ignored"]
    return policies[0] if len(policies) == 1 and field_at(policies[0], ("status", "namespace")) else None


def _read(kube: KubeClient) -> GpuOperator:
    if (policy := _policy(kube)) is None:
        return GpuOperator(missing_because="Sharing needs NVIDIA's GPU operator, and no ClusterPolicy is in use.")
    strategy = field_at(policy, ("spec", "mig", "strategy")) or ""
    return GpuOperator(strategy, _mig(kube, policy), _plugin(kube, policy), mig_may_reboot=may_reboot(policy))


def _mig(kube: KubeClient, policy: Manifest) -> Configs:
    found = _config_map(kube, policy, "migManager", f"whose {MIG_FILE} holds every MIG config in use")
    if isinstance(found, str):
        return Configs(unusable_because=found)
    namespace, name = found["metadata"]["namespace"], found["metadata"]["name"]
    entries, unusable = mig_entries(field_at(found, ("data", MIG_FILE))), ""
    if entries is None:
        unusable = f"ConfigMap {namespace}/{name} needs a {MIG_FILE} with mig-configs in it."
    elif manager := manager_of(found):
        unusable = (
            f"{manager} manages ConfigMap {namespace}/{name}, and would remove the portal's layouts. "
            "Set migManager.config.name in the GPU operator's values to a copy that nothing manages."
        )
    return Configs(namespace, name, entries or {}, unusable_because=unusable)


def _plugin(kube: KubeClient, policy: Manifest) -> Configs:
    found = _config_map(kube, policy, "devicePlugin", 'with a key "default" that holds "version: v1"')
    if isinstance(found, str):
        return Configs(unusable_because=found)
    return Configs(
        found["metadata"]["namespace"],
        found["metadata"]["name"],
        {key: parsed(text) for key, text in (found.get("data") or {}).items()},
        field_at(policy, ("spec", "devicePlugin", "config", "default")) or "",
    )


def _config_map(kube: KubeClient, policy: Manifest, part: str, content: str) -> Manifest | str:
    """Or the remedy for its lack."""
    namespace, name = policy["status"]["namespace"], field_at(policy, ("spec", part, "config", "name"))
    if field_at(policy, ("spec", part, "enabled")) is False:
        return f"Set {part}.enabled to true in the GPU operator's values."
    if not name or name == GENERATED:
        return (
            f"The GPU operator has no ConfigMap that the portal may add to. Create one in {namespace} {content}, "
            f"and set {part}.config.name to it in the operator's values."
        )
    lacking = f"The GPU operator's ConfigMap {namespace}/{name} is missing. Create it, {content}."
    return kube.get(CONFIG_MAP, name, namespace) or lacking
