"""DCGM's readings over days, in which each card has had many holders."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from functools import cached_property, reduce
from operator import or_
from statistics import fmean

from clusters.metrics import bitsets
from clusters.metrics.dcgm import _MOST_SLICES, Dcgm, _Gpu
from clusters.metrics.history import BUCKET, Device, Sighting
from clusters.pods.pod import Gpus, Pod

# A name that comes back after a longer silence is taken to be another pod's.
_LONGEST_SILENCE = timedelta(minutes=30) // BUCKET


class PastDcgm(Dcgm):
    """Load it before asking it anything."""

    @cached_property
    def _reported(self) -> dict[_Gpu, dict[tuple[str, str], int]]:
        return {
            gpu: {
                name: bitsets.with_readings(row.compute) | bitsets.with_readings(row.used)
                for name, row in gpu.by_owner.items()
            }
            for gpu in self._gpus.values()
        }

    def buckets_with_readings(self) -> int:
        """The buckets with a compute reading. Without one, nothing can be evaluated."""
        rows = (readings.compute for gpu in self._gpus.values() for readings in gpu.by_owner.values())
        return reduce(or_, map(bitsets.with_readings, rows), 0)

    def sightings(self) -> Iterator[Sighting]:
        node_of = {gpu: node for node, gpus in self._by_node.items() for gpu in gpus}
        for name, gpus in self._by_owner.items():
            for run in bitsets.runs(reduce(or_, (self._reported[gpu][name] for gpu in gpus)), _LONGEST_SILENCE):
                within = bitsets.between(run.start, run.stop)
                named = {gpu: (self._reported[gpu][name] & within).bit_count() for gpu in gpus}
                # A card carries its last holder's name for a little while.
                held = [gpu for gpu, buckets in named.items() if 2 * buckets > max(named.values())]
                kinds = Counter(
                    "time_sliced" if gpu.by_owner[name].shares else "mig" if gpu.instance else "whole" for gpu in held
                )
                since, until = self._clock.end_of(run[-1]), self._clock.end_of(run.start)
                fraction = fmean(gpu.slices / _MOST_SLICES if gpu.instance else 1 for gpu in held)
                yield Sighting(*name, node_of.get(held[0], ""), Gpus(**kinds, fraction=fraction), since, until)

    def _device(self, gpu: _Gpu, pod: Pod, *, shared: bool) -> Device:
        """Keeps only the holders of the card during the pod's life. Merging all of them would take quadratic time."""
        reported, name = self._reported[gpu], (pod.namespace, pod.name)
        if not shared and pod.running_since and reported[name]:
            life = bitsets.between(bitsets.newest(reported[name]), self._clock.buckets_since(pod.running_since))
            met = {owner: row for owner, row in gpu.by_owner.items() if owner == name or reported[owner] & life}
            gpu = replace(gpu, by_owner=met)
        return super()._device(gpu, pod, shared=shared)
