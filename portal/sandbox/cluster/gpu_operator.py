"""Creates the objects that make NVIDIA's GPU operator look installed and set up for sharing."""

from actions.steps.gpu_configs import SYNC_SECONDS
from clusters.kube.client import KubeClient
from clusters.kube.resources import CONFIG_MAP, GPU_OPERATOR_POLICY, NAMESPACE

OPERATOR_NAMESPACE = "gpu-operator"
POLICY, MIG_CONFIGS, PLUGIN_CONFIGS = "cluster-policy", "mig-layouts", "device-plugin-configs"
DATA = {
    MIG_CONFIGS: {
        "config.yaml": "version: v1\nmig-configs:\n  all-disabled:\n    - {devices: all, mig-enabled: false}\n"
    },
    PLUGIN_CONFIGS: {"default": "version: v1\nflags: {migStrategy: mixed}\n"},
}
SPEC = {
    "mig": {"strategy": "mixed"},
    "migManager": {"enabled": True, "config": {"name": MIG_CONFIGS, "default": "all-disabled"}},
    "devicePlugin": {"enabled": True, "config": {"name": PLUGIN_CONFIGS, "default": "default"}},
}


def install(kube: KubeClient) -> None:
    """Create what is missing, and leave what was edited."""
    if kube.get(NAMESPACE, OPERATOR_NAMESPACE) is None:
        kube.create(NAMESPACE, {"metadata": {"name": OPERATOR_NAMESPACE}})
    for name, data in DATA.items():
        if kube.get(CONFIG_MAP, name, OPERATOR_NAMESPACE) is None:
            # The stand-ins read it through the API, so there is no kubelet to wait for.
            metadata = {"namespace": OPERATOR_NAMESPACE, "name": name, "annotations": {SYNC_SECONDS: "0"}}
            kube.create(CONFIG_MAP, {"metadata": metadata, "data": data})
    if kube.get(GPU_OPERATOR_POLICY, POLICY) is None:
        kube.create(GPU_OPERATOR_POLICY, {"metadata": {"name": POLICY}, "spec": SPEC})
    status = {"state": "ready", "namespace": OPERATOR_NAMESPACE}
    kube.patch(GPU_OPERATOR_POLICY, POLICY, "", {"status": status}, subresource="status")
