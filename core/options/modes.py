"""How far a policy goes by itself. Pure."""

from enum import StrEnum


class Mode(StrEnum):
    AUTOMATIC = "automatic"
    APPROVE = "approve"
    RECOMMEND = "recommend"
