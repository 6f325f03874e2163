"""What a workload has needed of one card, and for which workloads that can be known. Pure."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from clusters.adapters.base import WorkloadType
from clusters.pods.pod import Gpus
from clusters.workloads.snapshot import Workload

LEAST_HISTORY = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Peak:
    """The peak use of the workload's most demanding pod."""

    memory_mib: float
    # The average over its busiest hour, as a share of the whole card.
    compute_percent: float


def is_single_gpu(workload: Workload) -> bool:
    """Each of its pods has one whole card to itself, and they do not work as one."""
    if len(workload.pods) > 1 and workload.type in (WorkloadType.TRAINING_JOB, WorkloadType.FINE_TUNING_JOB):
        return False
    return bool(workload.pods) and all(pod.gpus == Gpus(whole=1) and not pod.shares_card for pod in workload.pods)


def why_unmeasurable(workload: Workload, now: datetime) -> str:
    if not is_single_gpu(workload):
        return "Its pods do not each have one whole card."
    starts = [pod.running_since for pod in workload.pods if pod.running_since]
    if len(starts) < len(workload.pods):
        return "Not all of its pods are running."
    return "It has run for less than a day." if now - min(starts) < LEAST_HISTORY else ""
