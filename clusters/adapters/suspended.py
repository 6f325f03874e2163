from collections.abc import Sequence

from clusters.adapters.base import Adapter, Owned, Stop
from clusters.adapters.steps.stops import SetField
from clusters.kube.manifests import field_at
from clusters.kube.resources import Manifest

SUSPEND = ("spec", "suspend")


class Suspended(Adapter):
    """A kind that stops when one field is true."""

    switch_path: tuple[str, ...] = SUSPEND

    def is_stopped(self, manifest: Manifest) -> bool:
        return field_at(manifest, self.switch_path) is True

    def stop(self, manifest: Manifest, owned: Sequence[Owned]) -> Stop:
        return Stop((SetField.on(self.resource, manifest, self.switch_path, True),))
