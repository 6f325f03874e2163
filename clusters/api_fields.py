"""API fields that several apps share: a cluster's name, and an amount of GPUs."""

from typing import Any

from rest_framework import serializers
from rest_framework.fields import SkipField

from clusters.connections.models import Cluster
from clusters.pods.pod import rounded_cards
from core.api.serializers import ByName


class ClusterField(ByName):
    """A cluster by name. If it is left out, a create uses the only cluster, and an edit keeps the present one."""

    def __init__(self, **options: Any) -> None:
        options.setdefault("help_text", "The cluster's name. May be left out while there is only one.")
        super().__init__(queryset=Cluster.objects.all(), required=False, **options)

    def get_default(self) -> Cluster:
        if self.root.instance is not None or getattr(self.root, "partial", False):
            raise SkipField
        clusters = list(Cluster.objects.all()[:2])
        if len(clusters) != 1:
            problem = "There are several clusters, so name one." if clusters else "Connect a cluster first."
            raise serializers.ValidationError(problem)
        return clusters[0]


class Cards(serializers.FloatField):
    """GPUs, with a slice or a share as its part of a card. A whole number is written as an integer."""

    def to_representation(self, value: float) -> Any:
        return rounded_cards(value)


class OwnerField(serializers.CharField):
    """A workload without an owner stores an empty name, and shows null."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)

    def get_attribute(self, instance: Any) -> str | None:
        return super().get_attribute(instance) or None
