from django_filters import BooleanFilter, CharFilter, ChoiceFilter, FilterSet, UUIDFilter

from clusters.nodes.models import CAPACITY_CHOICES, PROVIDER_CHOICES, NodeState
from core.ui.lists import SearchFilter

SHARING_CHOICES = [("whole", "Whole"), ("mig", "MIG"), ("time-sliced", "Time-sliced"), ("vgpu", "vGPU")]


class NodeSearch(FilterSet):
    search = SearchFilter("name", "product", "user_names", placeholder="Node, GPU model or workload")
    state = ChoiceFilter(choices=NodeState.choices, label="State")
    sharing = ChoiceFilter(choices=SHARING_CHOICES, lookup_expr="contains", label="Cards")
    group = CharFilter("group__name", label="Node group")
    pool = CharFilter(label="Pool")
    cluster = CharFilter("cluster__name", label="Cluster")


class NodeFilter(NodeSearch):
    name = CharFilter()
    group_uuid = UUIDFilter("group__uuid")


class GroupSearch(FilterSet):
    search = SearchFilter("name", "shown_pool", "shown_location", placeholder="Name, pool or location")
    provider = ChoiceFilter(choices=PROVIDER_CHOICES, label="Provider")
    capacity_type = ChoiceFilter("shown_capacity_type", choices=CAPACITY_CHOICES, label="Capacity")
    cluster = CharFilter("cluster__name", label="Cluster")


class GroupFilter(GroupSearch):
    name = CharFilter()
    pool = CharFilter("shown_pool")
    location = CharFilter("shown_location")
    priced = BooleanFilter("price_per_hour", "isnull", exclude=True)
    gone = BooleanFilter("gone_at", "isnull", exclude=True)
