"""Turns two passes' views of a job into entries of its history. Pure: no Django, I/O or clock."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from clusters.kube.manifests import field_at
from clusters.kube.resources import Manifest
from clusters.objects import ODD_OBJECT
from queues.jobs.listing import Status, status_of

UNKNOWN = "unknown"
BY_HAND = "by_hand"
# Volcano posts the Event `Evict` on a pod, with the name of its action after these words. It names no other job.
VOLCANO_SAYS = "Pod is evicted, because of "
VOLCANO_CAUSES = {
    "preempt": "preempt",
    "gangpreempt": "preempt",
    "reclaim": "reclaim",
    "gangreclaim": "reclaim",
    "shuffle": "shuffle",
}
# Pods that are created this soon after their job are its first ones.
FIRST_PODS = timedelta(minutes=1)


class Stage(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    STOPPED = "stopped"
    ENDED = "ended"


class Happened(StrEnum):
    SUBMITTED = "submitted"
    STARTED = "started"
    EVICTED = "evicted"
    # It waits again, and no Event says that a pod was evicted.
    INTERRUPTED = "interrupted"
    STOPPED = "stopped"
    RESUMED = "resumed"
    ENDED = "ended"


class Entry(NamedTuple):
    kind: Happened
    at: datetime
    cause: str = ""
    pods: int = 0
    policy_name: str = ""
    # Only the first start has it, and only if it is known to be the first.
    waited_seconds: int | None = None


class Eviction(NamedTuple):
    cause: str
    at: datetime


@dataclass(frozen=True, slots=True)
class Before:
    """What the previous pass recorded."""

    stage: Stage
    started_at: datetime | None


@dataclass(frozen=True, slots=True)
class Sighting:
    """A job as this pass sees it."""

    job: Manifest
    submitted_at: datetime
    # The fewest further pods that it needs, besides those that have succeeded.
    minimum: int
    pods: Sequence[Manifest]
    workload_is_stopped: bool = False
    # The evictions of its pods since the previous pass.
    evictions: Sequence[Eviction] = ()
    # If a stop of its workload is in effect: its cause, and the name of its policy.
    stopped_by: tuple[str, str] | None = None


def follow(before: Before | None, seen: Sighting, now: datetime) -> tuple[Stage, list[Entry]]:
    """Return the job's stage, and what has happened to it since the previous pass."""
    was, started_at = (before.stage, before.started_at) if before else (Stage.WAITING, None)
    placed = [pod for pod in seen.pods if pod["spec"].get("nodeName")]
    stage = _stage(was, seen, len(placed))
    if before and stage == was and not seen.evictions:
        return stage, []
    entries = [] if before else [Entry(Happened.SUBMITTED, seen.submitted_at)]
    entries += eviction_entries(seen.evictions)
    placed = sorted(placed, key=lambda pod: _started(pod, now))[: max(seen.minimum, 1)]
    whole_at = max(_started(placed[-1], now), seen.submitted_at) if placed and stage == Stage.RUNNING else None

    if was in (Stage.STOPPED, Stage.ENDED) and stage in (Stage.WAITING, Stage.RUNNING):
        entries.append(Entry(Happened.RESUMED, whole_at or now))
    if started_at is None:
        entries += _first_start(seen, placed, whole_at, was_seen_waiting=before == Before(Stage.WAITING, None))
    elif whole_at and whole_at > started_at and (was != stage or any(whole_at >= one.at for one in seen.evictions)):
        entries.append(Entry(Happened.STARTED, whole_at))

    changed_at = _time(seen.job, "status", "state", "lastTransitionTime") or now
    if (was, stage) == (Stage.RUNNING, Stage.WAITING) and not seen.evictions:
        entries.append(Entry(Happened.INTERRUPTED, now, UNKNOWN))
    elif stage == Stage.STOPPED != was:
        entries.append(stop_entry(changed_at, seen.stopped_by))
    elif stage == Stage.ENDED != was:
        entries.append(Entry(Happened.ENDED, changed_at, status_of(seen.job).value))
    return stage, entries


def stop_entry(at: datetime, stopped_by: tuple[str, str] | None) -> Entry:
    cause, policy_name = stopped_by or (UNKNOWN, "")
    return Entry(Happened.STOPPED, at, cause, policy_name=policy_name)


def eviction_entries(evictions: Iterable[Eviction]) -> Iterator[Entry]:
    """The pods that one pass finds evicted for one cause are one eviction of the job."""
    times = defaultdict(list)
    for cause, at in evictions:
        times[cause].append(at)
    return (Entry(Happened.EVICTED, min(ats), cause, len(ats)) for cause, ats in times.items())


def evictions_in(events: Iterable[Manifest], now: datetime) -> Mapping[tuple[str, str], Eviction]:
    """Return the evictions that these Events report, by the pod's namespace and UID."""
    found = {}
    for event in events:
        if cause := eviction_cause(event):
            at = _time(event, "lastTimestamp") or _time(event, "eventTime") or now
            found[event["metadata"]["namespace"], event["involvedObject"].get("uid")] = Eviction(cause, min(at, now))
    return found


def eviction_cause(event: Manifest) -> str:
    reason, message = event.get("reason"), event.get("message") or ""
    if reason == "Evict":
        return VOLCANO_CAUSES.get(message.removeprefix(VOLCANO_SAYS), UNKNOWN)
    if reason == "TaintManagerEviction":
        # The same reason also reports a cancelled eviction.
        return "taint" if message.startswith("Marking for deletion") else ""
    return {"Preempted": "kubernetes_preempt", "Evicted": "kubelet"}.get(reason or "", "")


def _stage(was: Stage, seen: Sighting, placed: int) -> Stage:
    status = status_of(seen.job)
    if status == Status.ABORTED or (seen.workload_is_stopped and status in (Status.PENDING, Status.RUNNING)):
        return Stage.STOPPED
    if status not in (Status.PENDING, Status.RUNNING):
        return Stage.ENDED
    if placed >= max(seen.minimum, 1):
        return Stage.RUNNING
    # A job that only has fewer pods than before may be finishing.
    is_restarting = status == Status.PENDING and field_at(seen.job, ("status", "state")) is not None
    wants_pods = placed < len(seen.pods) or is_restarting or seen.evictions
    return Stage.RUNNING if was == Stage.RUNNING and not wants_pods else Stage.WAITING


def _first_start(
    seen: Sighting, placed: Sequence[Manifest], whole_at: datetime | None, *, was_seen_waiting: bool
) -> Iterator[Entry]:
    # A Volcano Job lists its past phases, so its start is known even if no pass saw its first pods.
    phases = field_at(seen.job, ("status", "conditions"))
    ran = [
        _time(one, "lastTransitionTime")
        for one in (phases if isinstance(phases, list) else ())
        if field_at(one, ("status",)) == "Running"
    ]
    ran_at = min(filter(None, ran), default=None)
    if at := min(filter(None, (ran_at, whole_at)), default=None):
        at = max(at, seen.submitted_at)
        created = (_time(pod, "metadata", "creationTimestamp") or at for pod in placed)
        is_first = ran_at or was_seen_waiting or max(created) - seen.submitted_at <= FIRST_PODS
        waited = round((at - seen.submitted_at).total_seconds()) if is_first else None
        yield Entry(Happened.STARTED, at, waited_seconds=waited)


def _started(pod: Manifest, now: datetime) -> datetime:
    return _time(pod, "status", "startTime") or now


def _time(manifest: Manifest, *path: str) -> datetime | None:
    with suppress(*ODD_OBJECT):
        moment = datetime.fromisoformat(field_at(manifest, path))
        return moment if moment.tzinfo else None
    return None
