from typing import Any

from django.db.models import QuerySet
from django_filters import BooleanFilter, CharFilter, ChoiceFilter, FilterSet

from clusters.workloads.models import STATUS_CHOICES, TYPE_CHOICES, IdleState, Workload
from clusters.workloads.snapshot import Status
from core.ui.lists import OwnerFilter, SearchFilter


class WorkloadSearch(FilterSet):
    search = SearchFilter("name", "namespace", "kind")
    type = ChoiceFilter(choices=TYPE_CHOICES, label="Type")
    workspace = OwnerFilter(label="Workspace")
    namespace = CharFilter(label="Namespace")
    tag = CharFilter(label="Detected workload tag")
    policy = CharFilter("policy_name", "iexact", label="Policy")
    project = OwnerFilter(label="Project")
    queue = CharFilter(label="Queue")
    cluster = CharFilter("cluster__name", label="Cluster")


class WorkloadFilter(WorkloadSearch):
    status = ChoiceFilter(choices=STATUS_CHOICES, help_text="Ended workloads are listed only with status=ended.")
    idle = ChoiceFilter("idle_state", choices=IdleState.choices)
    exempt = BooleanFilter("exempt_until", "isnull", exclude=True)

    class Meta:
        model = Workload
        fields = ["name", "kind", "uid"]

    def filter_queryset(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        is_list = self.request.parser_context["view"].action == "list"
        hide_ended = is_list and self.form.cleaned_data["status"] != Status.ENDED
        return super().filter_queryset(rows.filter(ended_at=None) if hide_ended else rows)
