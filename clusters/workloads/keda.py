"""KEDA scales its targets up from zero, so a stop pauses their ScaledObjects too."""

from collections import defaultdict
from dataclasses import replace

from clusters.adapters.base import Stop
from clusters.adapters.replicas import REPLICAS
from clusters.adapters.steps.base import Ref
from clusters.adapters.steps.keda import STOPPED_GENERATION, KeepCount, PauseScaler, ScalePaused, has_bounced
from clusters.adapters.steps.stops import SetField
from clusters.kube.manifests import annotation, field_at
from clusters.kube.resources import SCALED_OBJECT, Manifest

PAUSED_REPLICAS = annotation("autoscaling.keda.sh/paused-replicas")


def scale_target(scaler: Manifest) -> tuple[str, ...]:
    """The `target_key` of what a ScaledObject or a HorizontalPodAutoscaler scales."""
    api_version, kind, name = (
        str(field_at(scaler, ("spec", "scaleTargetRef", key)) or default)
        for key, default in (("apiVersion", "apps/v1"), ("kind", "Deployment"), ("name", ""))
    )
    return scaler["metadata"]["namespace"], api_version.rpartition("/")[0], kind, name


def target_key(ref: Ref) -> tuple[str, ...]:
    return ref.namespace, ref.resource.group, ref.resource.kind, ref.name


class Scalers:
    """A cluster's ScaledObjects, by what they scale."""

    def __init__(self, scaled_objects: list[Manifest]) -> None:
        self._by_target: dict[tuple[str, ...], list[Manifest]] = defaultdict(list)
        for scaler in sorted(scaled_objects, key=lambda item: item["metadata"]["name"]):
            self._by_target[scale_target(scaler)].append(scaler)

    def with_pause(self, ref: Ref, stop: Stop) -> Stop:
        pauses = [
            PauseScaler.on(SCALED_OBJECT, scaler, PAUSED_REPLICAS, "0")
            for scaler in self._unpaused(ref)
            if "deletionTimestamp" not in scaler["metadata"]
        ]
        match stop.steps:
            case [SetField(path=path, before=count)] if pauses and path == REPLICAS:
                keep = KeepCount(ref, path, count, 0, remove_on_undo=(STOPPED_GENERATION,))
                return replace(stop, steps=(keep, *pauses, ScalePaused(ref, path, count, 0)))
        return stop

    def is_wanted_back(self, ref: Ref, top: Manifest) -> bool:
        """Whether someone has tried to resume it, though it is still at zero."""
        was_paused = field_at(top, annotation(STOPPED_GENERATION)) is not None
        return was_paused and (has_bounced(top) or bool(self._unpaused(ref)))

    def _unpaused(self, ref: Ref) -> list[Manifest]:
        scalers = self._by_target.get(target_key(ref), [])
        return [scaler for scaler in scalers if field_at(scaler, PAUSED_REPLICAS) != "0"]
