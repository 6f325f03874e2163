"""The causes of waiting, and the words for amounts."""

from dataclasses import dataclass, field
from enum import StrEnum

from clusters.pods.requests import WHOLE_GPU, gpus_in

UNITS = {WHOLE_GPU: "GPU", "volcano.sh/vgpu-number": "vGPU", "cpu": "CPU core", "pods": "pod"}


class Code(StrEnum):
    """The first that is true is the main cause, so those that waiting will not fix come first."""

    SCHEDULER_MISSING = "scheduler_missing"
    SCHEDULER_DOWN = "scheduler_down"
    NO_ALLOCATE = "no_allocate"
    NO_POD_GROUP = "no_pod_group"
    QUEUE_MISSING = "queue_missing"
    QUEUE_CLOSED = "queue_closed"
    QUEUE_NOT_READY = "queue_not_ready"
    QUEUE_TREE_INVALID = "queue_tree_invalid"
    PRIORITY_CLASS_MISSING = "priority_class_missing"
    VOLUME_CLAIM_MISSING = "volume_claim_missing"
    PODS_REFUSED = "pods_refused"
    NO_MATCHING_NODE = "no_matching_node"
    NEVER_FITS = "never_fits"
    QUEUE_CAP = "queue_cap"
    NAMESPACE_QUOTA = "namespace_quota"
    GANG_DOES_NOT_FIT = "gang_does_not_fit"
    QUEUE_SHARE = "queue_share"
    HIGHER_PRIORITY = "higher_priority"
    OVERCOMMITTED = "overcommitted"
    TOO_FEW_PODS = "too_few_pods"
    CANNOT_START = "cannot_start"
    STARTING = "starting"
    # Volcano continues with its last good configuration, so this alone seldom blocks a job.
    CONFIG_REJECTED = "config_rejected"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Cause:
    """Whoever sees the job reads this, so it names nothing from another namespace."""

    cause: Code
    summary: str
    remedy: str
    # The resource that `numbers` are about.
    resource: str = ""
    numbers: dict[str, float] = field(default_factory=dict)
    # The queue whose settings are the remedy. Only platform admins are shown it, as a link.
    queue: str = ""


def gpus_first(resource: str) -> tuple[bool, bool, str]:
    """A sort key: people think of a job's size in GPUs."""
    return not gpus_in({resource: 1}).total, resource == "pods", resource


def tidy(value: float) -> float:
    rounded = round(value, 3)
    return int(rounded) if rounded == int(rounded) else rounded


def number(resource: str, value: float) -> str:
    return f"{tidy(round(value / 2**30, 2))} GiB" if _is_bytes(resource) else str(tidy(round(value, 2)))


def amount(resource: str, value: float, adjective: str = "") -> str:
    """Such as "8 free GPUs" or "64 GiB of memory"."""
    if resource in UNITS:
        words = [adjective, UNITS[resource] + ("" if value == 1 else "s")]
    else:
        words = ["of" if _is_bytes(resource) else "", adjective, resource]
    return " ".join(filter(None, [number(resource, value), *words]))


def _is_bytes(resource: str) -> bool:
    return resource in ("memory", "ephemeral-storage") or resource.startswith("hugepages-")
