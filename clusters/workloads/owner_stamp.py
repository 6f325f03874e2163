"""The annotation `gpuportal/created-by`, in which admission records a workload's owner.

Anyone can write an annotation while the webhook is off or not reached. So the stamp is signed, and counts only on an
object of the same kind, namespace and name that the API server created at the time in it.
"""

import hmac
import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated

import msgspec

from clusters.kube.manifests import annotation, field_at
from clusters.kube.resources import Manifest, Resource

CREATED_BY = "gpuportal/created-by"
OWNER = "gpuportal/owner"
# The first that is set counts. JupyterHub's label of the same name is escaped, so only its annotation is read.
OWNER_ANNOTATIONS = (
    OWNER,
    "hub.jupyter.org/username",
    "notebooks.kubeflow.org/creator",
    "notebooks.kubeflow.org/created-by",
)
MAX_OWNER_LENGTH = 512
# The webhook's clock dates a stamp, and the API server's clock dates the object.
MAX_CLOCK_DIFFERENCE = timedelta(minutes=2)
# The API server makes a name from this much of `generateName`, and this many random characters.
_PREFIX_LENGTH, _SUFFIX_LENGTH = 58, 5


class OwnerStamp(msgspec.Struct, frozen=True):
    owner: str
    at: Annotated[datetime, msgspec.Meta(tz=True)]
    signature: str

    def fits(self, manifest: Manifest) -> bool:
        """Whether the object is as old as the stamp. Nobody can set or edit its `creationTimestamp`."""
        return abs(datetime.fromisoformat(manifest["metadata"]["creationTimestamp"]) - self.at) <= MAX_CLOCK_DIFFERENCE


@dataclass(frozen=True)
class Signer:
    """Writes and reads the stamps of one cluster."""

    key: bytes

    def write(self, resource: Resource, namespace: str, manifest: Manifest, owner: str, now: datetime) -> str:
        signature = self._signature(resource, namespace, _names(manifest)[0], owner, now)
        return msgspec.json.encode(OwnerStamp(owner, now, signature)).decode()

    def read(self, resource: Resource, namespace: str, manifest: Manifest) -> OwnerStamp | None:
        """Return the object's stamp, if it was signed for an object of this kind and name."""
        if not (text := field_at(manifest, annotation(CREATED_BY))):
            return None
        try:
            stamp = msgspec.json.decode(text, type=OwnerStamp)
        except (TypeError, ValueError, RecursionError, msgspec.DecodeError):
            return None
        expected = (self._signature(resource, namespace, name, stamp.owner, stamp.at) for name in _names(manifest))
        return stamp if any(hmac.compare_digest(one.encode(), stamp.signature.encode()) for one in expected) else None

    def _signature(self, resource: Resource, namespace: str, name: str, owner: str, at: datetime) -> str:
        signed = json.dumps([resource.group, resource.kind, namespace, name, owner, at.isoformat()])
        return hmac.digest(self.key, signed.encode(), "sha256")[:16].hex()


def annotated_owner(manifest: Manifest) -> str:
    """Who the object says that it is for. That is only as true as whoever wrote it."""
    written = (field_at(manifest, annotation(key)) for key in OWNER_ANNOTATIONS)
    return usable_name(next(filter(None, written), ""))


def usable_name(name: str) -> str:
    """A name that cannot be stored is dropped, not cut, since the rest could be another person's."""
    return name if name.strip() and len(name) <= MAX_OWNER_LENGTH and "\0" not in name else ""


def _names(manifest: Manifest) -> list[str]:
    """Admission comes before the API server generates a name, so it signs the prefix. No name contains a `*`."""
    if name := manifest["metadata"].get("name"):
        return [name, f"{name[:-_SUFFIX_LENGTH]}*"]
    return [f"{manifest['metadata'].get('generateName', '')[:_PREFIX_LENGTH]}*"]
