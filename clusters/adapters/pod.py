from collections.abc import Sequence

from clusters.adapters.base import Adapter, Owned, PodSet, Stop, WorkloadType
from clusters.adapters.steps.base import Ref
from clusters.adapters.steps.stops import Delete
from clusters.kube.resources import POD, Manifest, Resource


class BarePod(Adapter):
    resource = POD
    children = ()
    type = WorkloadType.CONTAINER_INSTANCE

    def permissions(self) -> list[tuple[Resource, str]]:
        return [(POD, verb) for verb in ("get", "list", "delete")]

    def pod_sets(self, manifest: Manifest) -> list[PodSet]:
        return [PodSet((), manifest, 1)]

    def is_stopped(self, manifest: Manifest) -> bool:
        return False

    def stop(self, manifest: Manifest, owned: Sequence[Owned]) -> Stop:
        return Stop((Delete(Ref.to(POD, manifest)),), "A pod with no controller can only be deleted.")
