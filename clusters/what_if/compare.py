"""Compares what Volcano would do with a change and without it. It is pure."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from clusters.scheduler.amounts import gpus_of
from clusters.scheduler.config import Config
from clusters.scheduler.model import Eviction, Prediction, predict
from clusters.scheduler.state import KUBERNETES, Gang, Member, State

MOST_JOBS_LISTED = 50
MOST_PODS_LISTED = 20

NOT_RUNNING = "Volcano's scheduler is not running. This is what it would do if it were."
NEVER_SETTLES = "Volcano would go on evicting and placing pods, so more may be evicted than are listed."
OTHER_SCHEDULERS = "Jobs that use another scheduler are left out."
NO_BASELINE = (
    "The portal does not check {}, which applies without this change. "
    "So this compares with the cluster as it is, and includes what would happen anyway."
)


@dataclass(frozen=True)
class QueueChange:
    """`before` is without the change and `after` is with it. Both are None for a queue that would not exist."""

    name: str
    gpus_now: float
    # What it would hold once Volcano has nothing more to do.
    gpus_before: float | None
    gpus_after: float | None
    # Its share under what every queue asks for now. None without a plugin that divides the cluster.
    share_before: float | None
    share_after: float | None

    @property
    def is_unused(self) -> bool:
        return not any((self.gpus_now, self.gpus_before, self.gpus_after, self.share_before, self.share_after))


@dataclass(frozen=True)
class JobChange:
    """The pods of one gang that would be placed or evicted."""

    namespace: str
    name: str
    queue: str
    pods: int
    gpus: float
    # Of evicted pods. Pods that would start may not exist yet.
    pod_names: tuple[str, ...] = ()
    # A rule that the model does not check, and that may keep it from starting.
    unchecked: str = ""
    # `preempt` or `reclaim`.
    action: str = ""
    # The first job that its pods are evicted for, as namespace/name. Empty if the viewer may not know.
    evicted_for: str = ""
    falls_below_minimum: bool = False

    @property
    def unnamed_pods(self) -> int:
        return self.pods - len(self.pod_names)


@dataclass(frozen=True)
class JobChanges:
    """The totals include the jobs that are not listed."""

    count: int = 0
    pods: int = 0
    gpus: float = 0
    listed: tuple[JobChange, ...] = ()

    @property
    def unlisted(self) -> int:
        return self.count - len(self.listed)


@dataclass(frozen=True)
class WhatIf:
    # Why there is no prediction. If this is set, everything else is empty.
    not_predicted: str = ""
    notes: tuple[str, ...] = ()
    read_at: datetime | None = None
    # In the whole cluster. GPUs are devices here, as a queue's cap counts them.
    gpus: float | None = None
    queues: tuple[QueueChange, ...] = ()
    starts: JobChanges = JobChanges()
    # These pods would be placed without the change, and not with it.
    no_longer_start: JobChanges = JobChanges()
    evictions: JobChanges = JobChanges()

    @property
    def moves_anything(self) -> bool:
        return bool(self.starts.count or self.no_longer_start.count or self.evictions.count)

    @property
    def leaves_a_share_unmet(self) -> bool:
        """Whether some queue's share would grow, and the queue would get no more GPUs."""
        return any(
            (queue.share_after or 0) > max(queue.share_before or 0, queue.gpus_after or 0)
            and queue.gpus_after == queue.gpus_before
            for queue in self.queues
        )


def declined(unchecked: str) -> WhatIf:
    return WhatIf(not_predicted=f"The portal does not check {unchecked}, so it cannot say what would happen.")


def compare(
    without: tuple[State, Config], with_change: tuple[State, Config], namespaces: Container[str] | None = None
) -> WhatIf:
    """With `namespaces`, only their jobs are named and no queue is shown, because its figures cover other teams."""
    state, config = with_change
    # A configuration is often changed because the scheduler is down, and "nothing" would then be a useless answer.
    after = predict(state, replace(config, is_up=True))
    if after.declined:
        return declined(after.declined)
    before = after if without == with_change else predict(without[0], replace(without[1], is_up=True))
    has_other_schedulers = any(gang.queue and gang.scheduler not in (*config.names, KUBERNETES) for gang in state.gangs)
    notes = (
        "" if config.is_up else NOT_RUNNING,
        NO_BASELINE.format(before.declined) if before.declined else "",
        "" if after.settles else NEVER_SETTLES,
        OTHER_SCHEDULERS if has_other_schedulers else "",
    )
    result = WhatIf(
        notes=tuple(filter(None, notes)),
        starts=_summed(_further_starts(before, after), namespaces),
        no_longer_start=_summed(_further_starts(after, before), namespaces),
        evictions=_summed(_further_evictions(before, after, namespaces), namespaces),
    )
    if namespaces is not None:
        return result
    names = sorted(before.queues.keys() | after.queues.keys())
    gpus = sum(gpus_of(node.allocatable) for node in state.nodes)
    return replace(result, gpus=gpus, queues=tuple(_queue(name, before, after) for name in names))


def _queue(name: str, before: Prediction, after: Prediction) -> QueueChange:
    old, new = before.queues.get(name), after.queues.get(name)
    now = old.gpus_before if old else 0
    return QueueChange(
        name,
        now,
        gpus_before=(now if before.declined else old.gpus_after) if old else None,
        gpus_after=new.gpus_after if new else None,
        share_before=_rounded(old.gpus_share) if old and not before.declined else None,
        share_after=_rounded(new.gpus_share) if new else None,
    )


def _further_starts(fewer: Prediction, more: Prediction) -> Iterator[JobChange]:
    """An elastic job may start in both, with different numbers of pods."""
    anyway = _starts(fewer)
    for uid, pods in _starts(more).items():
        if further := pods[len(anyway.get(uid, ())) :]:
            gang = more.started.get(uid) or more.may_start[uid]
            yield replace(_job(gang, further), unchecked=more.unchecked(uid))


def _starts(prediction: Prediction) -> dict[str, list[Member]]:
    """The new pods of each gang. A gang that starts and is then evicted is left out."""
    evicted = {eviction.gang.uid for eviction in prediction.evictions}
    uids = () if prediction.declined else (prediction.started.keys() | prediction.may_start.keys()) - evicted
    return {uid: [pod for pod, _ in prediction.placements[uid]] for uid in uids}


def _further_evictions(before: Prediction, after: Prediction, namespaces: Container[str] | None) -> Iterator[JobChange]:
    """Gangs are compared by how many pods they lose, because Volcano chooses at random among equal pods."""
    anyway = _evictions_by_gang(before)
    for uid, evictions in _evictions_by_gang(after).items():
        known = {eviction.pod.uid for eviction in anyway.get(uid, ())}
        further = sorted(evictions, key=lambda one: (one.pod.uid not in known, one.pod.name))[len(known) :]
        if not further:
            continue
        gang, by = further[0].gang, further[0].by
        placed = gang.succeeded + sum(1 for pod in gang.members if pod.node)
        yield replace(
            _job(gang, [eviction.pod for eviction in further]),
            pod_names=tuple(eviction.pod.name for eviction in further[:MOST_PODS_LISTED]),
            action=further[0].action,
            evicted_for=f"{by.namespace}/{by.name}" if namespaces is None or by.namespace in namespaces else "",
            falls_below_minimum=placed - len(evictions) < gang.min_member <= placed,
        )


def _evictions_by_gang(prediction: Prediction) -> dict[str, list[Eviction]]:
    """Only pods that have a node now. The others lose no work."""
    found = defaultdict(list)
    for eviction in prediction.evictions:
        if eviction.pod.node:
            found[eviction.gang.uid].append(eviction)
    return found


def _job(gang: Gang, pods: Sequence[Member]) -> JobChange:
    return JobChange(gang.namespace, gang.name, gang.queue, len(pods), sum(gpus_of(pod.ask.requests) for pod in pods))


def _summed(jobs: Iterable[JobChange], namespaces: Container[str] | None) -> JobChanges:
    jobs = sorted(jobs, key=lambda job: (-job.gpus, job.namespace, job.name))
    listed = [job for job in jobs if namespaces is None or job.namespace in namespaces][:MOST_JOBS_LISTED]
    return JobChanges(len(jobs), sum(job.pods for job in jobs), sum(job.gpus for job in jobs), tuple(listed))


def _rounded(gpus: float | None) -> float | None:
    return None if gpus is None else round(gpus, 1)
