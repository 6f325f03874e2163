"""Decides whose each workload is. An owner may stop the workload, so in doubt there is none."""

from collections import Counter
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import Any

from django.db.models import Q
from django.utils.crypto import salted_hmac

from clusters.adapters import ADAPTERS
from clusters.connections.models import Admission, Cluster
from clusters.kube.resources import Manifest, Resource
from clusters.objects import ODD_OBJECT
from clusters.workloads import models
from clusters.workloads.owner_stamp import MAX_CLOCK_DIFFERENCE, OwnerStamp, Signer, annotated_owner
from clusters.workloads.snapshot import Snapshot, Workload
from core.accounts.directory import Directory


def signer_for(cluster: Cluster) -> Signer:
    return Signer(salted_hmac("owner", str(cluster.uuid), algorithm="sha256").digest())


def owner_fields(cluster: Cluster, snapshot: Snapshot, rows: dict[str, models.Workload]) -> dict[str, dict[str, Any]]:
    """Return the fields to store, by UID. An owner never changes, but its user is looked up again in every pass."""
    undecided = (one for one in snapshot.workloads if not ((row := rows.get(one.uid)) and row.owner + row.owner_stamp))
    found = _Finder(cluster, snapshot).fields(list(undecided))
    directory = Directory()
    for workload in snapshot.workloads:
        row, fields = rows.get(workload.uid), found.setdefault(workload.uid, {})
        if owner := fields.get("owner") or (row and row.owner):
            fields["owner_user_id"] = directory.user_id(owner, cluster.user_prefix, workload.ref.namespace)
    return found


class _Finder:
    def __init__(self, cluster: Cluster, snapshot: Snapshot) -> None:
        self.cluster, self.snapshot, self.signer = cluster, snapshot, signer_for(cluster)

    def fields(self, workloads: list[Workload]) -> dict[str, dict[str, Any]]:
        found: dict[str, dict[str, Any]] = {}
        for workload in workloads:
            with suppress(*ODD_OBJECT):
                stamps, names = [], set()
                for resource, manifest in self._objects_of(workload):
                    if stamp := self._stamp(resource, manifest):
                        stamps.append(stamp.signature)
                    names.add(stamp.owner if stamp else self._unchecked_owner(manifest))
                if len(names) == 1 and (owner := names.pop()):
                    found[workload.uid] = {"owner": owner, "owner_stamp": min(stamps, default="")}
        if uses := Counter(fields["owner_stamp"] for fields in found.values() if fields["owner_stamp"]):
            uses.update(self._recent_stamps())
        for fields in found.values():
            # It was copied with a manifest. The row keeps the stamp, and so never gets an owner.
            if uses[fields["owner_stamp"]] > 1:
                fields["owner"] = ""
        return found

    def _objects_of(self, workload: Workload) -> list[tuple[Resource, Manifest]]:
        """The workload itself, or the pods of a kind that the portal does not read. Those must all agree."""
        by_uid, kind = self.snapshot.objects.by_uid, workload.ref.resource
        if kind in ADAPTERS:
            uids = [workload.uid]
        elif any((known.group, known.kind) == (kind.group, kind.kind) for known in ADAPTERS):
            uids = []
        else:
            uids = [pod.uid for pod in workload.pods]
        return [(by_uid[uid].resource, by_uid[uid].manifest) for uid in uids]

    def _stamp(self, resource: Resource, manifest: Manifest) -> OwnerStamp | None:
        stamp = self.signer.read(resource, manifest["metadata"]["namespace"], manifest)
        return stamp if stamp and stamp.fits(manifest) else None

    def _unchecked_owner(self, manifest: Manifest) -> str:
        """Only for what is older than admission. Otherwise a call that timed out would let anyone name an owner."""
        if not self.cluster.trust_owner_annotations or not (owner := annotated_owner(manifest)):
            return ""
        created = datetime.fromisoformat(manifest["metadata"]["creationTimestamp"])
        return owner if self._admission_since is None or created < self._admission_since else ""

    @cached_property
    def _admission_since(self) -> datetime | None:
        if self.cluster.admission == Admission.OFF:
            return None
        webhook = getattr(self.cluster, "webhook", None)
        return webhook.on_since if webhook else self.cluster.updated_at

    def _recent_stamps(self) -> list[str]:
        """A copy is about as old as its stamp, and is new since the last pass. So older rows cannot have that stamp."""
        since = (self.cluster.observed_at or self.snapshot.taken_at) - 3 * MAX_CLOCK_DIFFERENCE
        recent = self.cluster.workloads.filter(Q(ended_at=None) | Q(ended_at__gte=since)).exclude(owner_stamp="")
        return list(recent.order_by().values_list("owner_stamp", flat=True))
