"""The policy version on whose authority nodes are changed. Pure."""

from dataclasses import dataclass
from uuid import UUID

from core.actions.proposals import Mode


@dataclass(frozen=True, slots=True)
class Grant:
    type: str
    uuid: UUID
    name: str
    version: int
    mode: Mode
    local_data_is_scratch: bool = False
