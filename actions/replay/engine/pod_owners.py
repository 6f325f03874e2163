"""Finds the workloads of pods that appear in the metrics but that no pass recorded."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace

from actions.replay.engine.past import PastPod, PastWorkload
from clusters.metrics.history import BUCKET, Sighting
from clusters.pods.pod import Pod

# Kubernetes builds random name suffixes from these characters.
_RANDOM = "[bcdfghjklmnpqrstvwxz2456789]"
# What follows a workload's name in its pods' names. Kinds that run once are left out: an earlier pod of that name
# may be another run's.
_SUFFIXES = {
    "Deployment": rf"{_RANDOM}{{6,10}}-{_RANDOM}{{5}}",
    "ReplicaSet": rf"{_RANDOM}{{5}}",
    "CronJob": rf"[0-9]{{8,10}}(?:-[0-9]+)?-{_RANDOM}{{5}}",
    "StatefulSet": "[0-9]+",
    "Notebook": "0",
}
_UNIQUE_NAME = re.compile(rf".*-{_RANDOM}{{5}}")
# A card's pod label lags behind the pod's start and end.
_SLACK = 2 * BUCKET


def attribute(
    workloads: Sequence[PastWorkload], sightings: Iterable[Sighting], shared_nodes: Container[str] = ()
) -> tuple[list[PastWorkload], list[Sighting]]:
    """Add to each workload the pods that certainly belong to it. Also return the remaining pods."""
    recorded: dict[tuple[str, str], list[tuple[int, PastPod]]] = defaultdict(list)
    named: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, item in enumerate(workloads):
        named[item.workload.ref.namespace, item.workload.ref.name].append(index)
        for past_pod in item.pods:
            recorded[past_pod.pod.namespace, past_pod.pod.name].append((index, past_pod))

    def by_pattern(seen: Sighting) -> Iterator[int]:
        for dash in re.finditer("-", seen.name):
            for index in named.get((seen.namespace, seen.name[: dash.start()]), ()):
                suffix = _SUFFIXES.get(workloads[index].workload.ref.resource.kind)
                if suffix and re.fullmatch(suffix, seen.name[dash.end() :]):
                    yield index

    added, left = defaultdict(list), []
    for sighting in sightings:
        same_name = recorded.get((sighting.namespace, sighting.name), [])
        if seen := _unrecorded(sighting, [past_pod for _, past_pod in same_name]):
            on_record = {index for index, _ in same_name}
            owners = on_record if on_record and _UNIQUE_NAME.fullmatch(seen.name) else set(by_pattern(seen))
            if len(owners) == 1 and on_record <= owners:
                added[min(owners)].append(_pod_of(seen, shares_card=seen.node in shared_nodes))
            else:
                left.append(seen)
    return [replace(item, pods=(*item.pods, *added[index])) for index, item in enumerate(workloads)], left


def _unrecorded(seen: Sighting, records: list[PastPod]) -> Sighting | None:
    starts = [
        record.since
        for record in records
        if record.since <= seen.until + _SLACK and (record.until is None or record.until + _SLACK >= seen.since)
    ]
    until = min([seen.until, *starts])
    return replace(seen, until=until) if until - seen.since > _SLACK else None


def _pod_of(seen: Sighting, *, shares_card: bool) -> PastPod:
    uid = f"{seen.namespace}/{seen.name}/{seen.since.isoformat()}"
    pod = Pod(uid, seen.namespace, seen.name, seen.node, seen.since, seen.gpus, shares_card=shares_card)
    return PastPod(pod, seen.since, seen.until)
