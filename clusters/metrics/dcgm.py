"""Readings from NVIDIA's DCGM exporter, and which pod each card's readings belong to."""

import operator
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property, reduce

import msgspec

from clusters.connections.prometheus import one_of
from clusters.metrics import bitsets, rows
from clusters.metrics.history import INVALID, LABEL_DELAY, MISSING, Device, Usage, has_reading
from clusters.metrics.names import Metrics, Signal, find_metrics
from clusters.metrics.readers import Labels, Question, Reader
from clusters.metrics.rows import Metric, Narrowing, Row, Source
from clusters.pods.pod import Pod

_COMPUTE = (Signal.ENGINE, Signal.UTILIZATION)
_OTHER_ENGINES = (Signal.VIDEO, Signal.UNITS)
_SCALE_LOOKBACK = timedelta(hours=1)
_POWER_LOOKBACK = timedelta(days=7)

UUID_LABELS = ("UUID", "uuid")
NODE_LABELS = ("Hostname", "hostname")
CARD_LABELS = (*UUID_LABELS, *NODE_LABELS, "gpu")
_LABELS = (*CARD_LABELS, "GPU_I_ID", "GPU_I_PROFILE", "vgpu", *rows.POD_LABELS, *rows.NAMESPACE_LABELS)
_MOST_SLICES = 7
# In percent. Unused cards were measured at a tenth of this.
_LEAST_TRAFFIC = 0.1
_POSITION = operator.attrgetter("card", "instance")


@dataclass(slots=True)
class _Readings:
    """What one card or MIG instance reported under one pod's name."""

    compute: Row = ()
    used: Row = ()
    free: Row = ()
    memory_traffic: Row = ()
    has_engine_metric: bool = False
    reporting: bool = False
    shares: frozenset[str] = frozenset()


@dataclass(slots=True, eq=False)
class _Gpu:
    """A card, or one MIG instance of it."""

    card: str
    # Empty unless it is a MIG instance.
    instance: str
    slices: int = 1
    # Two exporters may name the same card under different labels.
    uuid_labels: tuple[str, ...] = ()
    by_owner: dict[tuple[str, str], _Readings] = field(default_factory=dict)


class Dcgm:
    def __init__(self, reader: Reader, now: datetime) -> None:
        self._source = Source(reader, now, _LABELS)
        self._card_source = Source(reader, now, CARD_LABELS)
        self._clock = Usage(now)
        self._gpus: dict[tuple[str, str], _Gpu] = {}
        self._by_owner: dict[tuple[str, str], list[_Gpu]] = defaultdict(list)
        self._by_node: dict[str, dict[_Gpu, None]] = defaultdict(dict)
        self._energy: dict[str, Row] = {}
        # For cards without an energy counter: the power draw, in the buckets in which it did not change.
        self._steady_power: dict[str, Row] = {}
        self._in_percent: dict[Metric, bool] = {}

    @cached_property
    def metrics(self) -> Metrics:
        return find_metrics(self._source.reader.prometheus, self._source.now)

    def _of(self, *signals: Signal) -> list[Metric]:
        return [metric for signal in signals for metric in self.metrics[signal]]

    def find(self, pods: Sequence[Pod], lookback: timedelta) -> Narrowing:
        """Narrow to whole cards, since what they report under other names counts too."""
        matchers = [one_of(label, (pod.name for pod in pods)) for label in rows.POD_LABELS]
        if nodes := {pod.node for pod in pods if pod.node}:
            matchers += [one_of(label, nodes) for label in NODE_LABELS]
        return _cards(map(self._gpu, self._source.seen(self._of(*_COMPUTE, Signal.USED), lookback, matchers)))

    def find_held(self, pods: Sequence[Pod], lookback: timedelta) -> Narrowing:
        """As `find`, without cards that cannot belong to these pods. The nodes of many pods are most of the cluster."""
        metrics, names = self._of(*_COMPUTE, Signal.USED, Signal.FREE), {(pod.namespace, pod.name) for pod in pods}
        matchers = [one_of(label, (pod.name for pod in pods)) for label in rows.POD_LABELS]
        found = [labels for labels in self._source.seen(metrics, lookback, matchers) if rows.owner(labels) in names]
        sharers = {rows.owner(labels) for labels in found if labels.get("vgpu")}
        if nodes := {pod.node for pod in pods if pod.node and (may_share(pod) or (pod.namespace, pod.name) in sharers)}:
            found += self._source.seen(metrics, lookback, [one_of(label, nodes) for label in NODE_LABELS])
        return _cards(map(self._gpu, found))

    def narrow(self, pods: Sequence[Pod]) -> Narrowing:
        return _cards(gpu for pod in pods for gpu in self._place(pod)[0])

    def questions(self, buckets: range, narrowing: Narrowing) -> list[Question]:
        """The queries that `load` sends, in the same order."""
        of_devices = self._of(*_COMPUTE, *_OTHER_ENGINES, Signal.USED, Signal.FREE)
        return [
            *(self._source.question(metric, buckets, narrowing) for metric in of_devices),
            *(self._card_source.question(metric, buckets, narrowing) for metric in self._of(Signal.ENERGY)),
        ]

    def load(self, buckets: range, narrowing: Narrowing) -> None:
        start = buckets.start
        # A quick reader gives every metric of a device the same labels. Keeping them keeps their ids apart.
        known: dict[int, tuple[Labels, _Readings]] = {}

        def rows_of(*signals: Signal) -> Iterator[tuple[Metric, _Readings, Row]]:
            for metric in self._of(*signals):
                for labels, row in self._source.rows(metric, buckets, narrowing):
                    found = known.get(id(labels)) or known.setdefault(id(labels), (labels, self._readings(labels)))
                    yield metric, found[1], row

        for signal in _COMPUTE:
            for metric, readings, row in rows_of(signal):
                # The larger of the two, because the profiling metric can stick at 0 under load.
                readings.compute = rows.with_highest(readings.compute, self.sure(metric, row, readings.compute), start)
                readings.has_engine_metric |= signal is Signal.ENGINE
        for metric, readings, row in rows_of(*_OTHER_ENGINES):
            readings.compute = rows.raised_by(readings.compute, self.sure(metric, row))
        if any(gpu.instance for gpu in self._gpus.values()):
            for _, readings, row in rows_of(Signal.MEMORY_TRAFFIC):
                readings.memory_traffic = rows.with_highest(readings.memory_traffic, row, start)
        for _, readings, row in rows_of(Signal.USED):
            readings.used = rows.with_highest(readings.used, row, start)
        for _, readings, row in rows_of(Signal.FREE):
            readings.free = rows.with_lowest(readings.free, row, start)
        for metric in self._of(Signal.ENERGY):
            for labels, row in self._card_source.rows(metric, buckets, narrowing):
                card = _card(labels)
                self._energy[card] = rows.with_highest(self._energy.get(card, ()), row, start, metric.typecode)
        if without_counter := [gpu for gpu in self._gpus.values() if gpu.card not in self._energy]:
            for metric in self._of(Signal.POWER):
                self._load_steady_power(metric, buckets, narrowing or _cards(without_counter))

    def sure(self, metric: Metric, row: Row, profiled: Row = ()) -> Row:
        """A 1 can mean 1% or a ratio of 100%. Mark it invalid, unless the profiler or higher values show the scale."""
        if not metric.is_whole_percent or 1 not in row:
            return row
        unsure = [at for at, value in enumerate(row) if value == 1 and not (at < len(profiled) and profiled[at] > 0)]
        if unsure and metric not in self._in_percent:
            by_job = replace(self._source, labels=("job",))
            peaks = [peak for _, peak in by_job.at_present("max_over_time", [metric], _SCALE_LOOKBACK, None) if peak]
            self._in_percent[metric] = bool(peaks) and all(1 < peak <= metric.highest for peak in peaks)
        if not unsure or self._in_percent[metric]:
            return row
        marked = array("f", row)
        for at in unsure:
            marked[at] = INVALID
        return marked

    def _load_steady_power(self, metric: Metric, buckets: range, narrowing: Narrowing) -> None:
        """A card's power draw varies, even when it is unused. A value that is constant for a week is ignored."""
        source, steady = self._card_source, {}
        highs = {_card(labels): row for labels, row in source.rows(metric, buckets, narrowing)}
        for labels, lows in source.rows(replace(metric, function="min_over_time"), buckets, narrowing) if highs else ():
            pairs = zip(lows, highs.get(_card(labels), ()), strict=False)
            steady[_card(labels)] = array(metric.typecode, [low if low == high else MISSING for low, high in pairs])
        if not any(map(has_reading, steady.values())):
            return
        lowest, highest = (
            {
                _card(labels): value
                for labels, value in source.at_present(function, [metric], _POWER_LOOKBACK, narrowing)
            }
            for function in ("min_over_time", "max_over_time")
        )
        for card, row in steady.items():
            if lowest.get(card) != highest.get(card):
                held = self._steady_power.get(card, ())
                self._steady_power[card] = rows.with_highest(held, row, buckets.start, metric.typecode)

    def load_reporting(self, narrowing: Narrowing) -> None:
        for labels in self._source.reporting(self._of(*_COMPUTE), narrowing):
            self._readings(labels).reporting = True

    def compute_peak(self, pod: Pod) -> float:
        return max(
            (
                max(readings.compute, default=MISSING)
                for gpu in self._place(pod)[0]
                for readings in gpu.by_owner.values()
            ),
            default=MISSING,
        )

    def names(self, pod: Pod) -> bool:
        """Whether any series carried this pod's name in the newest bucket."""
        name = (pod.namespace, pod.name)
        return any(_has_reading(gpu.by_owner[name], 1) for gpu in self._by_owner.get(name, ()))

    def devices(self, pod: Pod) -> tuple[Device, ...]:
        gpus, shared = self._place(pod)
        # The order is fixed, since the result reports only the first problem with the data.
        return tuple(self._device(gpu, pod, shared=shared) for gpu in sorted(gpus, key=_POSITION))

    def _place(self, pod: Pod) -> tuple[Sequence[_Gpu], bool]:
        """The GPUs that the pod may be using, and whether it may be sharing them."""
        name = (pod.namespace, pod.name)
        named = self._by_owner.get(name, [])
        if not (may_share(pod) or any(gpu.by_owner[name].shares for gpu in named)):
            return named, False
        # An earlier pod of the same name proves nothing about where this one is.
        life = max(1, self._clock.bucket_at(pod.running_since + LABEL_DELAY)) if pod.running_since else 1
        proven = [gpu for gpu in named if _has_reading(gpu.by_owner[name], life)]
        if sum(len(gpu.by_owner[name].shares) or 1 for gpu in proven) >= pod.gpus.total:
            return proven, True
        # The exporter reports only one of the pods that share a card. The others could be on any card of their node.
        on_node = self._by_node.get(pod.node)
        return (list({**on_node, **dict.fromkeys(proven)}) if on_node else []), True

    def _device(self, gpu: _Gpu, pod: Pod, *, shared: bool) -> Device:
        name = (pod.namespace, pod.name)
        own = reduce(_merged, gpu.by_owner.values(), _Readings()) if shared else gpu.by_owner[name]
        used = own.used
        of_others: Row = ()
        for owner, readings in gpu.by_owner.items():
            if not shared and owner != name:
                used, of_others = _with_card_total(used, readings), rows.with_highest(of_others, readings.compute)
        is_mig = gpu.instance or pod.gpus.mig == pod.gpus.total
        device = Device(
            compute=() if is_mig and not own.has_engine_metric else own.compute,
            memory=rows.percent_of(used, own.free, operator.add),
            memory_mib=used,
            compute_of_others=of_others,
            frozen=_standstills(self._energy.get(gpu.card) or self._steady_power.get(gpu.card, ())),
            compute_slices=gpu.slices,
            shared=shared,
            reporting=own.reporting,
        )
        return _of_instance(device, self.metrics[Signal.ENGINE][0].name, own.memory_traffic) if is_mig else device

    def _gpu(self, labels: Labels) -> _Gpu:
        card, instance = _card(labels), labels.get("GPU_I_ID", "")
        gpu = self._gpus.get((card, instance))
        if gpu is None:
            gpu = self._gpus[card, instance] = _Gpu(card, instance)
        if (uuid_label := next(filter(labels.get, UUID_LABELS), "")) not in gpu.uuid_labels:
            gpu.uuid_labels += (uuid_label,)
        if instance:
            profile = re.search(r"([1-9])g\.", labels.get("GPU_I_PROFILE", ""))
            gpu.slices = max(gpu.slices, int(profile[1]) if profile else _MOST_SLICES)
        return gpu

    def _readings(self, labels: Labels) -> _Readings:
        gpu, owner = self._gpu(labels), rows.owner(labels)
        if node := rows.first_label(labels, NODE_LABELS):
            self._by_node[node][gpu] = None
        readings = gpu.by_owner.get(owner)
        if readings is None:
            readings = gpu.by_owner[owner] = _Readings()
            self._by_owner[owner].append(gpu)
        if share := labels.get("vgpu"):
            readings.shares |= {share}
        return readings


def may_share(pod: Pod) -> bool:
    return bool(pod.shares_card or pod.gpus.time_sliced or pod.gpus.virtual)


def _of_instance(device: Device, metric: str, traffic: Row) -> Device:
    """Kernels cannot keep memory busy for longer than they run. More traffic than that is another engine's work."""
    pairs = enumerate(zip(device.compute, traffic, strict=False))
    if hidden := {
        at for at, (compute, moved) in pairs if MISSING < compute < 1 and moved > max(compute, _LEAST_TRAFFIC)
    }:
        marked = array("f", [INVALID if at in hidden else value for at, value in enumerate(device.compute)])
        device, metric = (
            msgspec.structs.replace(device, compute=marked),
            f"{metric} (near 0 while memory was read or written, as in video work)",
        )
    return msgspec.structs.replace(device, compute_metric=metric)


def _has_reading(readings: _Readings, buckets: int) -> bool:
    return has_reading(readings.compute[:buckets]) or has_reading(readings.used[:buckets])


def _merged(one: _Readings, other: _Readings) -> _Readings:
    return _Readings(
        rows.with_highest(one.compute, other.compute),
        rows.with_highest(one.used, other.used),
        rows.with_lowest(one.free, other.free),
        rows.with_highest(one.memory_traffic, other.memory_traffic),
        one.has_engine_metric or other.has_engine_metric,
        one.reporting or other.reporting,
    )


def _with_card_total(used: Row, other: _Readings) -> Row:
    """An exporter that counts by process gives a pod 0 if it cannot see its processes.

    It then reports the card's used memory under no pod's name. Unlike an earlier holder's, that has no free memory.
    """
    totals = bitsets.with_readings(other.used) & ~bitsets.with_readings(other.free)
    if not totals:
        return used
    raised = array("f", used)
    for run in bitsets.runs(totals & bitsets.with_readings(used)):
        part = slice(run.start, run.stop)
        raised[part] = array("f", map(max, used[part], other.used[part]))
    return raised


def _standstills(energy: Row) -> bytes:
    same = bytes(map(operator.eq, energy, energy[1:]))
    return bytes(map(operator.and_, same, map(MISSING.__lt__, energy))) if True in same else same


def _card(labels: Labels) -> str:
    return rows.first_label(labels, UUID_LABELS) or f"{rows.first_label(labels, NODE_LABELS)}/{labels.get('gpu')}"


def _cards(gpus: Iterable[_Gpu]) -> Narrowing:
    cards = defaultdict(set)
    for gpu in gpus:
        for label in gpu.uuid_labels:
            cards[label].add(gpu.card)
    return None if "" in cards else [one_of(label, uuids) for label, uuids in cards.items()]
