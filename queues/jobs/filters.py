from django_filters import CharFilter, ChoiceFilter, FilterSet

from core.ui.lists import OwnerFilter, SearchFilter
from queues.jobs.models import CAUSE_CHOICES, STATUS_CHOICES


class JobFilter(FilterSet):
    search = SearchFilter("name", "namespace", "workload__name")
    status = ChoiceFilter(choices=STATUS_CHOICES, label="Status")
    queue = CharFilter(label="Queue")
    cluster = CharFilter("cluster__name", label="Cluster")
    cause = ChoiceFilter(choices=CAUSE_CHOICES, label="Cause of waiting")
    workspace = OwnerFilter(label="Workspace")
    namespace = CharFilter(label="Namespace")
    name = CharFilter(label="Name")
