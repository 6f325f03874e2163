from django_filters import CharFilter, FilterSet

from core.ui.lists import SearchFilter


class ChannelSearch(FilterSet):
    search = SearchFilter("name", "service")
    workspace = CharFilter("workspace__name", label="Workspace")
