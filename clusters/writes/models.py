"""Writes that have begun, and whose outcome is not in the audit log yet."""

import json
from datetime import timedelta
from functools import cached_property
from typing import Any, Self

import msgspec
from django.db import models
from django.utils import timezone

from clusters.adapters.steps.base import Ref
from clusters.connections.models import Cluster
from clusters.kube.client import KubeClient
from clusters.kube.resources import GPU_POLICY, PRIORITY_CLASS, Manifest, Resource
from core.accounts.actor import Actor
from core.accounts.models import Token

# An API server works on a request for one minute at most, so a write that has not arrived by then never will.
ARRIVES_WITHIN = timedelta(minutes=2)
# The portal's role may list these, and has no `get` for them.
ONLY_LISTED = (GPU_POLICY, PRIORITY_CLASS)


def lock_name(target: Ref) -> str:
    return f"{target.resource.plural}.{target.resource.group}/{target.namespace}/{target.name}"


class PendingWriteQuerySet(models.QuerySet["PendingWrite"]):
    def to(self, cluster: Cluster, *resources: Resource) -> Self:
        return self.filter(cluster=cluster, stored_target__resource__kind__in=[one.kind for one in resources])

    def expired(self) -> Self:
        return self.filter(created_at__lt=timezone.now() - ARRIVES_WITHIN)


class PendingWrite(models.Model):
    """It is saved before the request is sent, and deleted in the transaction that records the outcome."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    # Allows one pending write for each object. Null only in rows from an older release, which allowed several.
    lock = models.CharField(max_length=700, null=True)
    stored_target = models.JSONField()
    # The actor's name and kind, and the name of their token.
    stored_actor = models.JSONField()
    intent = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    objects = PendingWriteQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cluster", "lock"], name="one_pending_write_per_object")]

    def __str__(self) -> str:
        return str(self.target)

    @cached_property
    def target(self) -> Ref:
        """Its UID is empty if the write creates the object."""
        return msgspec.convert(self.stored_target, Ref)

    @property
    def actor(self) -> Actor:
        name, kind, token = self.stored_actor
        return Actor(name, kind, token=Token(name=token) if token else None)

    @property
    def is_expired(self) -> bool:
        return self.created_at < timezone.now() - ARRIVES_WITHIN

    def is_same_as(self, fields: dict[str, Any]) -> bool:
        """The fields are compared as JSON, in which a tuple is a list."""
        return {name: getattr(self, name) for name in fields} == json.loads(json.dumps(fields))

    def read(self, kube: KubeClient) -> Manifest | None:
        """The object, unless it is gone or another has taken its name."""
        resource, namespace, name, uid = msgspec.structs.astuple(self.target)
        found = kube.list(resource) if resource in ONLY_LISTED else [kube.get(resource, name, namespace)]
        same = (one for one in found if one and one["metadata"]["name"] == name and uid in ("", one["metadata"]["uid"]))
        return next(same, None)
