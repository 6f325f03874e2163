from clusters.kube.permissions import Permission
from clusters.kube.resources import (
    EVICTION,
    MACHINE,
    MACHINE_DEPLOYMENT,
    NODE,
    NODE_CLAIM,
    NODE_POOL,
    VOLUME,
    VOLUME_CLAIM,
)

VERBS = {
    NODE: ("get", "patch"),
    EVICTION: ("create",),
    VOLUME_CLAIM: ("list",),
    VOLUME: ("list",),
    MACHINE_DEPLOYMENT: ("get", "list", "patch"),
    MACHINE: ("get", "list", "patch"),
    NODE_POOL: ("get", "list", "patch"),
    NODE_CLAIM: ("get", "list", "delete"),
}


def needed_permissions() -> list[Permission]:
    """The permissions to drain, add and remove nodes. The connection check skips kinds that are not installed."""
    return [(resource, verb) for resource, verbs in VERBS.items() for verb in verbs]
