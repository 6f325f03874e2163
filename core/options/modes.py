"""The mode of a policy says what follows its proposals. This module does not import Django."""

from enum import StrEnum


class Mode(StrEnum):
    AUTOMATIC = "automatic"
    APPROVE = "approve"
    RECOMMEND = "recommend"
