from django_filters import BooleanFilter, CharFilter, ChoiceFilter, FilterSet

from actions.admission.models import Outcome, Violation
from core.ui.lists import OwnerFilter, SearchFilter


class ViolationSearch(FilterSet):
    search = SearchFilter("name", "namespace", "message")
    outcome = ChoiceFilter(choices=Outcome.choices, label="Outcome")
    workspace = OwnerFilter(label="Workspace")
    cluster = CharFilter("cluster__name", label="Cluster")


class ViolationFilter(ViolationSearch):
    resolved = BooleanFilter("resolved_at", "isnull", exclude=True)

    class Meta:
        model = Violation
        fields = ["namespace", "name", "kind"]
