from django.urls import reverse
from django.utils.html import format_html
from django_filters import BooleanFilter, CharFilter, ChoiceFilter, FilterSet
from django_tables2 import Column

from actions.admission.models import Outcome, Violation
from core.ui.lists import NamespacesFilter, SearchFilter
from core.ui.parts import Link
from core.ui.tables import AgeColumn, Table, two_lines
from core.ui.templatetags.ui import badge

TONES = {"refused": "neutral", "warned": "warning", "slipped_through": "danger"}


class ViolationSearch(FilterSet):
    search = SearchFilter("name", "namespace", "message")
    outcome = ChoiceFilter(choices=Outcome.choices, label="Outcome")
    workspace = NamespacesFilter(label="Workspace")
    cluster = CharFilter("cluster__name", label="Cluster")


class ViolationFilter(ViolationSearch):
    resolved = BooleanFilter("resolved_at", "isnull", exclude=True)

    class Meta:
        model = Violation
        fields = ["namespace", "name", "kind"]


class ViolationTable(Table):
    name = Column("Workload")
    outcome = Column()
    message = Column("Why", orderable=False)
    count = Column("Times")
    last_seen_at = AgeColumn(verbose_name="Last seen")

    def render_name(self, record: Violation) -> str:
        url = reverse("workload-detail", args=[record.workload.uuid]) if record.workload else ""
        return two_lines(record.name, f"{record.kind} in {record.namespace} on {record.cluster}", url)

    def render_outcome(self, record: Violation) -> str:
        if record.resolved_at:
            return two_lines(badge(record.get_outcome_display()), "Since resolved")
        return badge(record.get_outcome_display(), TONES[record.outcome])

    def render_message(self, record: Violation) -> str:
        sender = f"Sent by {record.requested_by}" if record.requested_by else ""
        return format_html('<div class="text-wrap">{}</div>', two_lines(record.message, sender))

    def row_actions(self, record: Violation) -> list[Link]:
        links = [Link("Config policies", reverse("config-policies"), "file-lock")]
        if record.workload:
            links.insert(0, Link("Workload", reverse("workload-detail", args=[record.workload.uuid]), "boxes"))
        return links
