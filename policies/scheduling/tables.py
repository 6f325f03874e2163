from typing import Any

from django.urls import reverse
from django.utils.html import format_html
from django_filters import BooleanFilter, CharFilter, ChoiceFilter, FilterSet, TypedChoiceFilter
from django_tables2 import Column

from core.ui.lists import SearchFilter
from core.ui.parts import Link
from core.ui.tables import AgeColumn, Table, two_lines
from core.ui.templatetags.ui import badge
from policies.scheduling.models import SchedulingPolicy, Trouble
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


def policy_links(policy: SchedulingPolicy) -> list[Link]:
    """An admin's actions: enable or disable, edit, and delete."""

    def url(name: str) -> str:
        return reverse(f"scheduling-{name}", args=[policy.uuid])

    switch = (
        Link("Disable", url("disable"), "pause", returns=True)
        if policy.enabled
        else Link("Enable", url("enable"), "play")
    )
    return [switch, Link("Edit", url("edit"), "pencil"), Link("Delete", url("delete"), "trash-2", danger=True)]


class PolicyTable(Table):
    name = Column()
    volcano_version = Column("Volcano Version Template")
    enabled = Column("Status")
    namespace = Column()
    created_at = AgeColumn("Creation Time")

    def render_name(self, record: SchedulingPolicy) -> str:
        return two_lines(record.name, f"Version {record.version}", record.get_absolute_url())

    def render_enabled(self, record: Any) -> str:
        state = badge("Enabled", "success") if record.enabled else badge("Disabled")
        return format_html("{} {}", state, badge(Trouble(record.trouble).label, "warning")) if record.trouble else state

    def render_namespace(self, record: SchedulingPolicy) -> str:
        return two_lines(record.namespace, f"on {record.cluster}")

    def row_actions(self, record: SchedulingPolicy) -> list[Link]:
        return policy_links(record) if self.actor.is_admin else []
