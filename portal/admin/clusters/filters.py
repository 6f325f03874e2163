"""Filters only on the fields that every role may see."""

from django_filters import FilterSet

from clusters.connections.models import Cluster
from core.ui.lists import SearchFilter


class ClusterSearch(FilterSet):
    search = SearchFilter("name")


class ClusterFilter(ClusterSearch):
    class Meta:
        model = Cluster
        fields = ["name", "automation_paused"]
