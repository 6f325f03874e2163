"""Finds the few moments at which a workload may be idle, so that planners need not be asked about the rest.

It only rules moments out, each time for a reason that `evaluate` is sure to share. It never decides that a pod is idle.
"""

import math
from collections.abc import Iterable
from datetime import timedelta
from functools import cached_property, reduce
from operator import and_, or_

from actions.proposals.stops import Policy
from actions.replay.engine.past import Past, PastPod, PastWorkload
from clusters.metrics import bitsets
from clusters.metrics.history import BUCKET, LABEL_DELAY, are_busy_together, busy_cores
from clusters.metrics.idle import IdleRule
from clusters.pods.pod import Pod


class PodScan:
    def __init__(self, past: Past, item: PastPod) -> None:
        usage, moments = past.usage, item.moments(past.usage)
        self.pod, self._since, self._usage = item.pod, item.since, usage
        self._devices = usage.of(item.pod)
        self.cores = self._devices[0].cores if self._devices else ()
        self.alive = bitsets.between(moments.start, min(moments.stop, past.moments.bit_length()))
        # Earlier readings may be those of a card's last holder. It may have worked in the bucket in which it ended.
        settled = min(usage.bucket_at(item.since + LABEL_DELAY), past.moments.bit_length())
        self._own = bitsets.between(moments.start - 1, settled)
        self._reported = [bitsets.with_readings(device.compute) for device in self._devices]
        self.measured = _any(self._reported) & self.alive
        self._computing: dict[float, int] = {}
        self._contested: dict[float, int] = {}
        self._holding: dict[float, int] = {}

    def computing(self, threshold: float) -> int:
        """Return the buckets in which one of the pod's devices reached this much compute."""
        if threshold not in self._computing:
            self._computing[threshold] = _any(
                bitsets.at_least(device.compute, _surely(threshold / device.compute_slices), self._own)
                for device in self._devices
            )
        return self._computing[threshold]

    def may_be_idle(self, rule: IdleRule) -> int:
        if self.pod.unmeasured_device or not (self.pod.gpus.total or rule.judge_cpu):
            return 0
        possible = self.alive & bitsets.between(0, self._usage.bucket_at(self._since + rule.duration) + 1) & self._fresh
        if not possible:
            return 0
        loud = self.computing(rule.compute_below) | self._used_by_others(rule.compute_below)
        if rule.memory_below is not None:
            possible &= self._with_memory
            loud |= self._holding_memory(rule.memory_below)
        return possible & ~bitsets.spread(loud, buckets_in(rule.duration))

    @cached_property
    def helping(self) -> int:
        """Return the buckets in which the pod used enough CPU to keep its workload's GPU pods from being idle."""
        limit = _surely(busy_cores(self.pod))
        return _any(bitsets.at_least(device.cores, limit, self._own) for device in self._devices)

    def has_run_for(self, span: timedelta) -> int:
        return self.alive & bitsets.between(0, self._usage.bucket_at(self._since + span) + 1)

    def may_be_idle_helper(self, rule: IdleRule) -> int:
        measured = _any(bitsets.with_readings(device.cores) for device in self._devices)
        return measured & ~bitsets.spread(self.helping, buckets_in(rule.duration))

    @cached_property
    def _fresh(self) -> int:
        pairs = list(zip(self._devices, self._reported, strict=True))
        frozen = _any(bitsets.where(device.frozen) & reported for device, reported in pairs)
        return self._enough(self._reported) & ~frozen

    @cached_property
    def _with_memory(self) -> int:
        return self._enough([bitsets.with_readings(device.memory) for device in self._devices])

    def _enough(self, reported: list[int]) -> int:
        """Devices beyond the number requested may belong to an earlier pod, and need no readings."""
        if any(device.shared for device in self._devices):
            return _any(reported)
        spare = len(reported) - max(1, self.pod.gpus.total)
        return 0 if spare < 0 else _any(reported) if spare else reduce(and_, reported)

    def _used_by_others(self, threshold: float) -> int:
        if threshold not in self._contested:
            self._contested[threshold] = _any(
                bitsets.at_least(device.compute_of_others, _surely(threshold / device.compute_slices), self._own & own)
                for device, own in zip(self._devices, self._reported, strict=True)
                if not device.shared
            )
        return self._contested[threshold]

    def _holding_memory(self, threshold: float) -> int:
        if threshold not in self._holding:
            rows = (device.memory for device in self._devices)
            self._holding[threshold] = _any(bitsets.at_least(row, _surely(threshold), self._own) for row in rows)
        return self._holding[threshold]


class Scan:
    """The scan of one workload. Its results are cached for the next setting."""

    def __init__(self, past: Past, item: PastWorkload) -> None:
        self.workload = item.workload
        self.pods = [PodScan(past, pod) for pod in item.pods]
        self.alive = _any(scan.alive for scan in self.pods)
        self._with_gpus = _any(scan.alive for scan in self.pods if scan.pod.gpus.total)
        self._without_gpus = [scan for scan in self.pods if not scan.pod.gpus.total]

    def pods_at(self, bucket: int) -> tuple[Pod, ...]:
        return tuple(scan.pod for scan in self.pods if scan.alive >> bucket & 1)

    def may_be_idle(self, rule: IdleRule) -> int:
        ruled_out = _any(self._deciding(scan, scan.alive & ~scan.may_be_idle(rule)) for scan in self.pods)
        by_helpers = _any(scan.alive & ~scan.may_be_idle_helper(rule) for scan in self._without_gpus)
        return self.alive & ~ruled_out & ~(by_helpers & self._with_gpus)

    def may_be_stopped(self, policy: Policy) -> int:
        overrun = _any(scan.has_run_for(policy.max_run) for scan in self.pods) if policy.max_run else 0
        return self.may_be_idle(policy.rule) | overrun

    def working(self, threshold: float) -> int:
        helping = (_any(scan.helping for scan in self._without_gpus) | self._helping_together) & self._with_gpus
        return helping | _any(self._deciding(scan, scan.computing(threshold)) for scan in self.pods)

    @cached_property
    def _helping_together(self) -> int:
        return bitsets.where(
            are_busy_together((scan.cores for scan in self._without_gpus if scan.alive >> bucket & 1), bucket)
            for bucket in range(self._with_gpus.bit_length() if len(self._without_gpus) > 1 else 0)
        )

    def _deciding(self, scan: PodScan, buckets: int) -> int:
        """The policy's thresholds apply to a pod without GPUs only while no pod of the workload has GPUs."""
        return buckets if scan.pod.gpus.total else buckets & ~self._with_gpus


def buckets_in(span: timedelta) -> int:
    return -(-span // BUCKET)


def _surely(threshold: float) -> float:
    """`evaluate` rounds a peak to four places before it compares."""
    return math.ceil(threshold * 10_000) / 10_000


def _any(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)
