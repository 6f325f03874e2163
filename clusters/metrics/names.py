"""The names and scales under which a store holds DCGM's fields, after any collector on the way has changed them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from enum import Enum, auto

from clusters.connections.prometheus import Matcher, Prometheus, one_of
from clusters.metrics.history import BUCKET
from clusters.metrics.rows import Metric
from core.errors import Unreachable


class Signal(Enum):
    UTILIZATION = auto()
    # The graphics and compute engine, from the profiler.
    ENGINE = auto()
    # These two can show that a GPU is busy. Low values do not show that it is idle.
    VIDEO = auto()
    UNITS = auto()
    # Only for MIG instances, which do not report the utilization of their video engines.
    MEMORY_TRAFFIC = auto()
    USED = auto()
    FREE = auto()
    ENERGY = auto()
    POWER = auto()


Metrics = dict[Signal, list[Metric]]

_MIB = 2**20
_PERCENT = Metric("", 100, is_whole_percent=True)
_RATIO = Metric("", 1, scale=100)
_MEMORY = Metric("", 2**24)
# Under MIG, utilization is absent or a constant 0.
_NOT_MIG = (Matcher("GPU_I_ID", "=", ""),)
# Each pattern has the field's name, its alias in newer DCGM, and its name in dcgm-exporter 1.x.
_FIELDS = (
    (Signal.UTILIZATION, "FI_DEV_GPU_UTIL|gpu_utilization", replace(_PERCENT, only=_NOT_MIG)),
    (Signal.ENGINE, "FI_PROF_GR_ENGINE_(?:ACTIVE|UTIL)", _RATIO),
    (Signal.VIDEO, "FI_DEV_(?:ENC|DEC|JPE?G|OFA)_UTIL|(?:enc|dec)_utilization", replace(_PERCENT, above_zero=True)),
    (
        Signal.VIDEO,
        "FI_PROF_NV(?:ENC|DEC|JPG|OFA)_?[0-9]*_(?:ACTIVE|UTIL(?:_[0-9]+)?)",
        replace(_RATIO, above_zero=True),
    ),
    (
        Signal.UNITS,
        "FI_PROF_(?:PIPE_)?(?:SM|TENSOR|FP[0-9]+|INT|(?:TENSOR_)?(?:IMMA|HMMA|DFMA))_(?:ACTIVE|UTIL)",
        replace(_RATIO, above_zero=True),
    ),
    (
        Signal.MEMORY_TRAFFIC,
        "FI_PROF_DRAM_(?:ACTIVE|UTIL)",
        replace(_RATIO, above_zero=True, only=(Matcher("GPU_I_ID", "!=", ""),)),
    ),
    (Signal.USED, "(?:FI_DEV_)?FB_USED", _MEMORY),
    (Signal.FREE, "(?:FI_DEV_)?FB_FREE", replace(_MEMORY, function="min_over_time")),
    (Signal.ENERGY, "(?:FI_DEV_)?TOTAL_ENERGY_CONSUMPTION", Metric("", 2**62, typecode="d")),
    (Signal.POWER, "(?:FI_DEV_)?POWER_USAGE", Metric("", 10**7, typecode="d")),
)
# What OpenTelemetry's translation appends. FB_USED_PERCENT is another field, so memory has its own.
_SHARE_UNITS = "ratio|percent"
_UNITS = {
    Signal.USED: "bytes|mebibytes|megabytes|MiB|MiBy",
    Signal.FREE: "bytes|mebibytes|megabytes|MiB|MiBy",
    Signal.ENERGY: "(?:milli)?joules|mJ",
    Signal.POWER: "(?:milli)?watts",
}
_PATTERNS = [
    f"(?:[a-z0-9_]*_)?DCGM_(?:{field})(?:_({_UNITS.get(signal, _SHARE_UNITS)}))?(?:_total)?"
    for signal, field, _ in _FIELDS
]
# The exporter's default names. They are always queried, so the search for other names usually reads no series.
USUAL = (
    "DCGM_FI_DEV_GPU_UTIL",
    "DCGM_FI_PROF_GR_ENGINE_ACTIVE",
    "DCGM_FI_DEV_ENC_UTIL",
    "DCGM_FI_DEV_DEC_UTIL",
    "DCGM_FI_PROF_PIPE_TENSOR_ACTIVE",
    "DCGM_FI_PROF_DRAM_ACTIVE",
    "DCGM_FI_DEV_FB_USED",
    "DCGM_FI_DEV_FB_FREE",
    "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION",
    "DCGM_FI_DEV_POWER_USAGE",
)
# How Google's Managed Service for Prometheus refuses a pattern for a metric's name.
_NO_SEARCH = re.compile("unsupported matchtype for the __name__|exact matcher on __name__ required")


def find_metrics(prometheus: Prometheus, now: datetime) -> Metrics:
    """The default metrics, and those with any other name seen in the last hour. It takes one query."""
    return metrics_named(other_names(prometheus, now) or ())


def other_names(prometheus: Prometheus, now: datetime) -> list[str] | None:
    """The names of DCGM metrics other than the defaults. None if the store cannot search for names."""
    others = prometheus.select(
        "",
        Matcher("__name__", "=~", f"(?i){'|'.join(_PATTERNS)}"),
        one_of("__name__", USUAL)._replace(operator="!~"),
    )
    query = f"max by (__name__) (last_over_time({others}[3600s]))"
    try:
        found = prometheus.query_range(query, end=now, step=BUCKET, steps=1)
    except Unreachable as error:
        if _NO_SEARCH.search(str(error)):
            return None
        raise
    return sorted(labels.get("__name__", "") for labels, _ in found)


def metrics_named(others: Iterable[str]) -> Metrics:
    metrics: Metrics = defaultdict(list)
    for name in (*USUAL, *others):
        for (signal, _, metric), pattern in zip(_FIELDS, _PATTERNS, strict=True):
            if match := re.fullmatch(pattern, name, re.IGNORECASE | re.ASCII):
                metrics[signal].append(_in_unit(replace(metric, name=name), (match[1] or "").lower()))
    return metrics


def _in_unit(metric: Metric, unit: str) -> Metric:
    """A unit may be appended without the values being changed, so a share can be in either scale."""
    if unit == "bytes":
        return replace(metric, highest=metric.highest * _MIB, scale=1 / _MIB)
    if unit == "percent":
        return replace(metric, highest=100, scale=1, is_whole_percent=True)
    if unit == "ratio" and metric.is_whole_percent:
        return replace(metric, highest=1, scale=100, is_whole_percent=False, may_be_percent=True)
    return metric
