"""Steps as actions store them."""

from collections.abc import Sequence

import msgspec

from clusters.adapters.steps.base import Delete, SetField, Step
from clusters.adapters.steps.keda import KeepCount, PauseScaler, ScalePaused
from clusters.adapters.steps.volcano import AbortVolcanoJob
from clusters.kube.resources import Manifest


def to_json(steps: Sequence[msgspec.Struct]) -> list[Manifest]:
    return msgspec.json.decode(msgspec.json.encode(steps))


def from_json(stored: list[Manifest]) -> tuple[Step, ...]:
    return msgspec.convert(
        stored, tuple[SetField | KeepCount | PauseScaler | ScalePaused | AbortVolcanoJob | Delete, ...]
    )
