from django.db.models import Q, QuerySet
from django_filters import CharFilter, ChoiceFilter, FilterSet

from core.options.models import DefaultMode, Options
from core.ui.lists import SearchFilter
from policies.gpu.models import GpuPolicy, PolicyKind


class PolicySearch(FilterSet):
    search = SearchFilter("name", placeholder="Search by name")
    kind = ChoiceFilter(choices=PolicyKind.choices, label="Kind")
    mode = ChoiceFilter(choices=DefaultMode.choices, label="Mode", method="in_mode")
    paused = ChoiceFilter(choices=[("false", "Active"), ("true", "Paused")], label="State", method="in_state")

    def in_mode(self, rows: QuerySet[GpuPolicy], name: str, mode: str) -> QuerySet[GpuPolicy]:
        by_default = Q(manifest__spec__mode__isnull=True) if mode == Options.current().default_mode else Q()
        return rows.filter(Q(manifest__spec__mode=mode) | by_default)

    def in_state(self, rows: QuerySet[GpuPolicy], name: str, paused: str) -> QuerySet[GpuPolicy]:
        return rows.filter(paused=paused == "true")


class PolicyFilter(PolicySearch):
    name = CharFilter()
