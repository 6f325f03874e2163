"""What the portal must be allowed in every cluster."""

from collections.abc import Callable

from clusters.adapters import ADAPTERS
from clusters.kube.permissions import Permission
from clusters.kube.resources import (
    CRD,
    EVENT,
    GPU_POLICY,
    GPU_POLICY_STATUS,
    NAMESPACE,
    NODE,
    POD_GROUP,
    PRIORITY_CLASS,
    QUEUE,
    RESOURCE_QUOTA,
    SCALED_OBJECT,
    VOLCANO_CRON_JOB,
)
from core.registry import Registry

PERMISSIONS = Registry[str, Callable[[], list[Permission]]]()


def all_permissions() -> list[Permission]:
    return [permission for needed in PERMISSIONS.values() for permission in needed()]


def of_adapters() -> list[Permission]:
    return [permission for adapter in ADAPTERS.values() for permission in adapter.permissions()]


def needed_permissions() -> list[Permission]:
    return [
        *((resource, "list") for resource in (NODE, NAMESPACE, RESOURCE_QUOTA, PRIORITY_CLASS, POD_GROUP)),
        *((CRD, verb) for verb in ("get", "create", "patch")),
        *((GPU_POLICY, verb) for verb in ("list", "create", "patch", "delete")),
        (GPU_POLICY_STATUS, "patch"),
        *((QUEUE, verb) for verb in ("get", "list", "create", "patch", "delete")),
        (VOLCANO_CRON_JOB, "list"),
        *of_adapters(),
        *((SCALED_OBJECT, verb) for verb in ("get", "list", "patch")),
        *((EVENT, verb) for verb in ("list", "create")),
    ]
