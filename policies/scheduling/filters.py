from django_filters import BooleanFilter, CharFilter, ChoiceFilter, FilterSet, TypedChoiceFilter

from core.ui.lists import SearchFilter
from policies.scheduling.models import SchedulingPolicy
from policies.scheduling.volcano import VERSIONS


class PolicySearch(FilterSet):
    search = SearchFilter("name", placeholder="Search by name")
    volcano_version = ChoiceFilter(choices=[(one, one) for one in VERSIONS], label="Volcano Version Template")
    enabled = TypedChoiceFilter(
        choices=[("", "All"), ("true", "Enabled"), ("false", "Disabled")],
        coerce=lambda text: text == "true",
        label="Status",
    )
    namespace = CharFilter(label="Namespace")


class PolicyFilter(PolicySearch):
    enabled = BooleanFilter()
    cluster = CharFilter("cluster__name")

    class Meta:
        model = SchedulingPolicy
        fields = ["name"]
