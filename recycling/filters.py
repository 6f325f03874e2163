from django_filters import CharFilter, ChoiceFilter, FilterSet

from core.ui.lists import SearchFilter
from recycling.models import SCOPE_CHOICES, Level, Strategy


class StrategySearch(FilterSet):
    search = SearchFilter("name", placeholder="Search by name")
    type = ChoiceFilter(choices=Level.choices, label="Type")
    scope = ChoiceFilter(choices=SCOPE_CHOICES, label="Scope")


class StrategyFilter(StrategySearch):
    workspace = CharFilter("workspace__name")
    project = CharFilter("project__name")

    class Meta:
        model = Strategy
        fields = ["name", "mode", "enabled"]
