from django_filters import ChoiceFilter, FilterSet

from actions.replay.models import ReplayState
from core.ui.lists import SearchFilter


class ReplaySearch(FilterSet):
    search = SearchFilter("policy_name", "requested_by")
    state = ChoiceFilter(choices=ReplayState.choices, label="State")
