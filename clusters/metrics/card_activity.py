"""Activity that DCGM sees on a card. It may belong to a pod that is measured in another way, such as a vGPU pod."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import msgspec

from clusters.connections.prometheus import Matcher
from clusters.metrics import rows
from clusters.metrics.dcgm import NODE_LABELS, UUID_LABELS, Dcgm
from clusters.metrics.history import Device
from clusters.metrics.names import Signal
from clusters.metrics.rows import Row, Source
from clusters.pods.pod import Pod

# The scrape job puts the exporter's own name on a card that no pod holds.
_NO_POD = tuple(
    Matcher(label, "=~", "(.*dcgm.*)?") if label == "pod" else Matcher(label, "=", "") for label in rows.POD_LABELS
)


class CardActivity:
    """Only readings above 0 are asked for, so the answers are small."""

    def __init__(self, source: Source, dcgm: Dcgm, stretches: Iterable[range]) -> None:
        self._source, self._dcgm, self._stretches = source, dcgm, list(stretches)
        self._by_card: dict[str, Row] = defaultdict(tuple)
        self._by_node: dict[str, Row] = defaultdict(tuple)

    def load_video(self) -> None:
        """HAMi measures only kernels, and video work runs none."""
        self._load([Signal.VIDEO], ())

    def load_unowned(self) -> None:
        """Where NVIDIA's runtime is a node's default, any pod on it can use a card without asking for one."""
        self._load([Signal.UTILIZATION, Signal.ENGINE, Signal.VIDEO], _NO_POD)

    def added_to(self, device: Device, pod: Pod) -> Device:
        """The device with the work on its card. If that is not known, with the work on any card of the pod's node."""
        work = self._by_card[device.card] if device.card else self._by_node[pod.node]
        return msgspec.structs.replace(device, compute_of_others=work) if work else device

    def _load(self, signals: list[Signal], only: tuple[Matcher, ...]) -> None:
        for metric in (metric for signal in signals for metric in self._dcgm.metrics[signal]):
            wanted = replace(metric, only=(*metric.only, *only), above_zero=True)
            for buckets in self._stretches:
                for labels, row in self._source.rows(wanted, buckets, None):
                    sure = self._dcgm.sure(metric, row)
                    for held, names in ((self._by_card, UUID_LABELS), (self._by_node, NODE_LABELS)):
                        if key := rows.first_label(labels, names):
                            held[key] = rows.with_highest(held[key], sure, buckets.start)
