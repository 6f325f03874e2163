from uuid import UUID

from django.core.validators import RegexValidator
from django.db.models import QuerySet
from django_filters import CharFilter, ChoiceFilter, FilterSet, MultipleChoiceFilter, UUIDFilter

from actions.models import MODE_CHOICES, Action, Kind, State
from core.ui.lists import NamespacesFilter, SearchFilter


class ActionSearch(FilterSet):
    search = SearchFilter("target_name", "namespace", "policy_name")
    state = ChoiceFilter(choices=State.choices, label="State")
    kind = ChoiceFilter(choices=Kind.choices, label="Kind")
    workspace = NamespacesFilter(label="Workspace")
    cluster = CharFilter("cluster__name", label="Cluster")
    policy = UUIDFilter("policy_uuid", label="Policy UUID")


class ActionFilter(ActionSearch):
    state = MultipleChoiceFilter(choices=State.choices, distinct=False)
    mode = ChoiceFilter(choices=MODE_CHOICES)
    name = CharFilter("target_name")
    workload = UUIDFilter("workload__uuid")
    uuid_prefix = CharFilter(
        method="starting_with",
        validators=[RegexValidator(r"\A[0-9a-fA-F]{1,32}\Z", "Give the first digits of a UUID, without hyphens.")],
        help_text="The first digits of its UUID, without hyphens.",
    )

    class Meta:
        model = Action
        fields = ["namespace"]

    def starting_with(self, actions: QuerySet[Action], name: str, digits: str) -> QuerySet[Action]:
        # This uses a range because each database formats UUIDs differently.
        return actions.filter(uuid__range=(UUID(digits.ljust(32, "0")), UUID(digits.ljust(32, "f"))))
