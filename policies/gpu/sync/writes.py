"""Puts each write of the sync in the audit log once, also if its worker dies between the write and the entry."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any
from uuid import uuid5

from django.db import transaction
from django.utils import timezone

from clusters.connections.models import Cluster
from clusters.kube.client import ApiError, KubeClient
from clusters.kube.resources import CRD, GPU_POLICY, Manifest
from core.accounts.actor import Actor
from core.audit import services as audit
from policies.gpu.models import Write

CRD_NAME = f"{GPU_POLICY.plural}.{GPU_POLICY.group}"
# A write that has not arrived by then never will.
ARRIVES_WITHIN = timedelta(minutes=5)


@contextmanager
def recorded(
    cluster: Cluster, verb: str, name: str, summary: str, before: Manifest | None = None, after: Manifest | None = None
) -> Iterator[None]:
    """Around one write. Its intent is committed first."""
    write = Write.objects.create(cluster=cluster, verb=verb, name=name, summary=summary, before=before, after=after)
    try:
        yield
    except ApiError as error:
        # Only a refusal shows that the write did not arrive.
        if error.status < 500:
            write.delete()
        raise
    _record(write)


def record_unfinished(cluster: Cluster, kube: KubeClient) -> None:
    """Call it before anything is repaired, which would hide whether they arrived."""
    if not (writes := list(Write.objects.filter(cluster=cluster).order_by("pk"))):
        return
    live = {item["metadata"]["name"]: item for item in [*kube.list(GPU_POLICY), kube.get(CRD, CRD_NAME)] if item}
    for write in writes:
        if _has_arrived(write, live.get(write.name)):
            _record(write)
        elif timezone.now() - write.begun_at > ARRIVES_WITHIN:
            write.delete()


def holds(live: Any, wanted: Any) -> bool:
    """The API server adds defaults, and drops what is empty or false."""
    if isinstance(wanted, dict) and isinstance(live, dict):
        return all(holds(live.get(key), value) for key, value in wanted.items())
    if isinstance(wanted, list) and isinstance(live, list):
        return len(live) == len(wanted) and all(map(holds, live, wanted))
    return bool(live == wanted) or (live is None and not wanted)


def content_of(resource: Manifest) -> Manifest:
    metadata = {key: value for key in ("name", "labels", "annotations") if (value := resource["metadata"].get(key))}
    return {"metadata": metadata, "spec": resource.get("spec") or {}}


def _has_arrived(write: Write, live: Manifest | None) -> bool:
    if write.after is None:
        return live is None or "deletionTimestamp" in live["metadata"]
    return live is not None and content_of(live) != write.before and holds(live, write.after)


@transaction.atomic
def _record(write: Write) -> None:
    """Of the workers that made or found the same write, one records it."""
    cluster = write.cluster
    same = Write.objects.filter(cluster=cluster, name=write.name, verb=write.verb)
    if write.pk not in [other.pk for other in same.select_for_update().order_by("pk")]:
        return
    same.filter(pk__in=[other.pk for other in same if other.after == write.after]).delete()
    # Under the policy's own UUID, this entry would stand in the way of reverting the edit that caused it.
    subject = audit.Subject("gpu-policy-resource", uuid5(cluster.uuid, write.name), write.name, cluster=cluster.name)
    audit.record(Actor.system(), write.verb, subject, write.summary, before=write.before, after=write.after)
