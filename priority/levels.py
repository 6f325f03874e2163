"""The two priority levels, and the types of workload that get one by default."""

from enum import StrEnum

from clusters.adapters.base import WorkloadType

DEFAULTED_TYPES = (WorkloadType.CONTAINER_INSTANCE, WorkloadType.INFERENCE_SERVICE, WorkloadType.CUSTOM_SERVICE)


class Level(StrEnum):
    HIGH = "high"
    LOW = "low"

    @property
    def class_name(self) -> str:
        return f"gpuportal-{self}"

    @property
    def position(self) -> str:
        """For text that outlives a renaming, such as the audit log's."""
        return "upper" if self is Level.HIGH else "lower"


LEVELS_BY_CLASS = {level.class_name: level for level in Level}
