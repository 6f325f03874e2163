"""Read the usage of many pods from Prometheus, in a number of requests that doesn't grow with them."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Protocol

from clusters.connections.prometheus import Prometheus
from clusters.metrics.card_activity import CardActivity
from clusters.metrics.containers import Cpus, CpusWithoutMemory, VirtualGpus
from clusters.metrics.dcgm import CARD_LABELS, Dcgm, may_share
from clusters.metrics.dcgm_history import PastDcgm
from clusters.metrics.history import BUCKET, MISSING, Device, Usage
from clusters.metrics.readers import Question, QuickReader, Reader
from clusters.metrics.rows import Narrowing, Source
from clusters.pods.pod import Pod
from core.errors import Unreachable

# One bucket more than an hour, since the energy counter is compared with the bucket before.
_FIRST_STRETCH = range(timedelta(hours=1) // BUCKET + 1)
_BUCKETS_PER_REQUEST = timedelta(hours=12) // BUCKET


class _Family(Protocol):
    def find(self, pods: Sequence[Pod], lookback: timedelta) -> Narrowing:
        """The matchers that narrow queries to these pods, before anything is loaded."""

    def find_held(self, pods: Sequence[Pod], lookback: timedelta) -> Narrowing:
        """As `find`, but narrower for many pods. It costs one more request."""

    def narrow(self, pods: Sequence[Pod]) -> Narrowing:
        """The matchers that narrow queries to these pods, based on the readings that are loaded."""

    def questions(self, buckets: range, narrowing: Narrowing) -> list[Question]: ...

    def load(self, buckets: range, narrowing: Narrowing) -> None: ...

    def load_reporting(self, narrowing: Narrowing) -> None: ...

    def compute_peak(self, pod: Pod) -> float: ...


class HeadStart(QuickReader):
    """Starts loading the last hour of every GPU immediately, since every pass needs it."""

    def __init__(self, prometheus: Prometheus, now: datetime) -> None:
        super().__init__(prometheus)
        thread = ThreadPoolExecutor(1, thread_name_prefix="head-start")
        self._loading = {now: thread.submit(self._load, now)}
        thread.shutdown(wait=False)

    def take(self, now: datetime) -> Future[Dcgm] | None:
        """Waits until the reader is free. The readings are returned only once."""
        wait(self._loading.values())
        return self._loading.pop(now, None)

    def close(self) -> None:
        super().close()
        self._loading.clear()

    def _load(self, now: datetime) -> Dcgm:
        dcgm = Dcgm(self, now)
        self.expect(dcgm.questions(_FIRST_STRETCH, None))
        dcgm.load(_FIRST_STRETCH, None)
        return dcgm


def collect(
    prometheus: Prometheus,
    pods: Sequence[Pod],
    *,
    now: datetime,
    lookback: timedelta,
    with_cpu: bool = False,
    only_these_pods: bool = False,
    ceiling_percent: float | None = None,
    shortest: timedelta = timedelta(0),
    quick: QuickReader | None = None,
) -> Usage:
    """Load the pods' history up to `now`. A Prometheus error gives `Usage.failed`.

    With `ceiling_percent`, a pod's history ends once it shows compute use that high. That is enough to evaluate the
    present by any threshold up to the ceiling, but not for charts or replay. A rule that is shorter than
    `shortest` may wrongly give `unknown`. `quick` reads from the same Prometheus, and changes no result.
    """
    request = _Request(quick or Reader(prometheus), Usage(now), lookback, only_these_pods, ceiling_percent, shortest)
    gpu_pods = [pod for pod in pods if pod.gpus.total]
    # Whatever uses the reader must first wait for the head start, which shares its state.
    started = quick.take(now) if isinstance(quick, HeadStart) and (gpu_pods or with_cpu) else None
    try:
        if started and gpu_pods and not only_these_pods and next(request.stretches()) == _FIRST_STRETCH:
            request.load(dcgm := started.result(), gpu_pods, has_first_stretch=True)
        else:
            request.load(dcgm := Dcgm(request.reader, now), gpu_pods)
        return Usage(now, _devices(pods, request, dcgm, with_cpu=with_cpu), lookback)
    except Unreachable as error:
        return Usage.failed(now, str(error))


def collect_past(
    reader: Reader, choose: Callable[[PastDcgm], Sequence[Pod]], *, now: datetime, lookback: timedelta, with_cpu: bool
) -> Usage:
    """As `collect`, but `choose` picks the pods from those that the exporter reported. Raises Unreachable."""
    request, dcgm = _Request(reader, Usage(now), lookback, False, None, BUCKET), PastDcgm(reader, now)
    for buckets in request.stretches():
        reader.expect(dcgm.questions(buckets, None))
        dcgm.load(buckets, None)
    return Usage(now, _devices(choose(dcgm), request, dcgm, with_cpu=with_cpu), lookback)


@dataclass(frozen=True, slots=True)
class _Request:
    reader: Reader
    clock: Usage
    lookback: timedelta
    only_these_pods: bool
    ceiling_percent: float | None
    shortest: timedelta

    def load(self, family: _Family, pods: Sequence[Pod], *, has_first_stretch: bool = False) -> None:
        if not pods:
            return
        find = family.find_held if isinstance(self.reader, QuickReader) else family.find
        narrowing = find(pods, self.lookback + 2 * BUCKET) if self.only_these_pods else None
        for buckets in self.stretches():
            if buckets.start and self.ceiling_percent is not None:
                loaded_since = self.clock.end_of(buckets.start)
                pods = [
                    pod
                    for pod in pods
                    if pod.running_since
                    and pod.running_since < loaded_since
                    and MISSING < family.compute_peak(pod) < self.ceiling_percent
                ]
                narrowing = family.narrow(pods) if pods else []
            if narrowing is not None and not narrowing:
                return
            if buckets.start or not has_first_stretch:
                self.reader.expect(family.questions(buckets, narrowing))
                family.load(buckets, narrowing)
            if buckets.start == 0 and self.shortest < BUCKET:
                family.load_reporting(narrowing)

    def stretches(self) -> Iterator[range]:
        total = max(1, self.clock.buckets_since(self.clock.taken_at - self.lookback)) + 1
        start, length = 0, _BUCKETS_PER_REQUEST if self.ceiling_percent is None else len(_FIRST_STRETCH)
        while start < total:
            yield range(start, min(start + length, total))
            start, length = start + length, _BUCKETS_PER_REQUEST


def _devices(pods: Sequence[Pod], request: _Request, dcgm: Dcgm, *, with_cpu: bool) -> dict[str, tuple[Device, ...]]:
    now = request.clock.taken_at
    gpu_pods = [pod for pod in pods if pod.gpus.total]
    devices = {pod.uid: dcgm.devices(pod) for pod in gpu_pods}

    # HAMi hands out vGPUs under the whole card's resource name, so a pod that DCGM doesn't name may hold one too.
    virtual_pods = [pod for pod in gpu_pods if may_share(pod) or (pod.running_since and not dcgm.names(pod))]
    virtual = VirtualGpus(request.reader, now)
    request.load(virtual, virtual_pods)
    cards = Source(request.reader, now, CARD_LABELS)
    if vgpus := [(pod, found) for pod in virtual_pods if (found := virtual.devices(pod))]:
        video = CardActivity(cards, dcgm, request.stretches())
        video.load_video()
        devices |= {pod.uid: tuple(video.added_to(device, pod) for device in found) for pod, found in vgpus}

    cpu_pods = [pod for pod in pods if pod.is_helper or (with_cpu and not pod.gpus.total)]
    cpus = (Cpus if with_cpu else CpusWithoutMemory)(request.reader, now)
    # Helpers are few among a cluster's containers, so they are asked for by name.
    (request if with_cpu else replace(request, only_these_pods=True)).load(cpus, cpu_pods)
    unowned = CardActivity(cards, dcgm, request.stretches())
    if not all(pod.is_helper for pod in cpu_pods):
        unowned.load_unowned()
    return devices | {pod.uid: tuple(unowned.added_to(one, pod) for one in cpus.devices(pod)) for pod in cpu_pods}
