from typing import Any

from django.db.models import QuerySet
from django_filters import BooleanFilter, CharFilter, ChoiceFilter, FilterSet, ModelChoiceFilter

from clusters.connections.models import Cluster
from core.accounts.actor import Actor
from core.ui.lists import SearchFilter
from queues.models import Queue, QueueState


class QueueSearch(FilterSet):
    search = SearchFilter("name", "alias", placeholder="Search by name or alias")
    state = ChoiceFilter(choices=QueueState.choices, label="Status")
    recyclable = ChoiceFilter(choices=[(True, "Yes"), (False, "No")], label="Recyclable")
    cluster = ModelChoiceFilter(queryset=Cluster.objects.all(), to_field_name="name", label="Cluster")


class QueueFilter(QueueSearch):
    name = CharFilter()
    alias = CharFilter()
    cluster = CharFilter("cluster__name")
    recyclable = BooleanFilter()
    workspace = CharFilter(method="granted_to", help_text="The queues that name this workspace.")

    class Meta:
        model = Queue
        fields = ["weight"]

    def granted_to(self, queues: QuerySet[Queue], field: str, name: str) -> Any:
        return queues.filter(workspaces__in=Actor.of(self.request).workspaces().filter(name=name))
