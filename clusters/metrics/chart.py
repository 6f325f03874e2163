"""A workload's use over time, ready to draw."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from itertools import islice, zip_longest
from typing import NamedTuple

from clusters.metrics.history import BUCKET, MISSING, Usage, deciding_pods, peak
from clusters.pods.pod import Pod


class ChartPoint(NamedTuple):
    """Peaks, in percent, of the five minutes up to `at`. None is a gap."""

    at: datetime
    compute: float | None
    memory: float | None


def chart_points(pods: Sequence[Pod], usage: Usage) -> list[ChartPoint]:
    """The peak over all of the workload's devices in each bucket, oldest first. Empty if it has no devices."""
    devices = [device for pod in deciding_pods(pods) for device in usage.of(pod)]
    if not devices:
        return []
    buckets = usage.buckets_since(usage.taken_at - usage.lookback) or max(len(device.compute) for device in devices)
    compute = _peaks([device.compute for device in devices], buckets)
    memory = _peaks([device.memory for device in devices], buckets)
    return list(map(ChartPoint, _times(usage.taken_at, buckets), reversed(compute), reversed(memory)))


@lru_cache(maxsize=8)
def _times(end: datetime, buckets: int) -> tuple[datetime, ...]:
    return tuple(end - bucket * BUCKET for bucket in reversed(range(buckets)))


def _peaks(rows: Sequence[Sequence[float]], buckets: int) -> list[float | None]:
    columns = islice(zip_longest(*rows, fillvalue=MISSING), buckets)
    peaks = [None if max(column) == MISSING else peak(column) for column in columns]
    return peaks + [None] * (buckets - len(peaks))
