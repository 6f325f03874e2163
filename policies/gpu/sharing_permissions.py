from clusters.kube.permissions import Permission
from clusters.kube.resources import (
    DEPLOYMENT,
    EVICTION,
    GPU_OPERATOR_POLICY,
    NODE,
    NOTEBOOK,
    POD_AUTOSCALER,
    STATEFUL_SET,
)
from policies.gpu.models import GpuPolicy, PolicyKind


def needed_permissions() -> list[Permission]:
    """With ClusterPolicy among them, the check also asks for the two ConfigMaps that it names."""
    if not GpuPolicy.objects.filter(kind=PolicyKind.SHARING).exists():
        return []
    edits = [(kind, verb) for kind in (NODE, DEPLOYMENT, STATEFUL_SET, NOTEBOOK) for verb in ("get", "patch")]
    return [(GPU_OPERATOR_POLICY, "list"), (POD_AUTOSCALER, "list"), (EVICTION, "create"), *edits]
