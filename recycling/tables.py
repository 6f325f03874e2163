"""The table and the filters of the list of strategies."""

from typing import Any

from django.template.defaultfilters import pluralize
from django.urls import reverse
from django_filters import CharFilter, ChoiceFilter, FilterSet
from django_tables2 import Column

from actions.approvals.tables import MODE_TONES
from actions.replay.links import replay_link
from clusters.pods.pod import gpus_in_words
from core.ui.lists import SearchFilter
from core.ui.parts import Link
from core.ui.tables import Table, two_lines
from core.ui.templatetags.ui import badge
from recycling.models import POLICY_TYPE, SCOPE_CHOICES, Level, Strategy


class StrategyTable(Table):
    type = Column()
    name = Column()
    scope = Column()
    memory_below = Column("Memory Utilization", empty_values=())
    compute_below = Column("Compute Utilization")
    duration_hours = Column("Duration (hours)")
    mode = Column()
    gpus_reclaimed = Column("Reclaimed")

    def render_type(self, record: Strategy) -> str:
        return two_lines(record.get_type_display(), record.place)

    def render_name(self, record: Strategy) -> str:
        url = reverse("strategy-edit", args=[record.uuid]) if self.actor.is_admin else ""
        return two_lines(record.name, "Only when needed" if record.only_when_needed else "", url)

    def render_memory_below(self, value: float | None) -> str:
        return "Left out" if value is None else f"< {value:g}%"

    def render_compute_below(self, value: float) -> str:
        return f"< {value:g}%"

    def render_duration_hours(self, value: float, record: Strategy) -> str:
        limit = record.max_run_hours
        return two_lines(f"{value:g}", f"Runs at most {limit:g}") if limit else f"{value:g}"

    def render_mode(self, record: Strategy) -> str:
        return badge(record.get_mode_display(), MODE_TONES[record.mode]) if record.enabled else badge("Disabled")

    def render_gpus_reclaimed(self, value: float, record: Any) -> str:
        if not record.stops:
            return "Nothing yet"
        url = reverse("approvals", query={"tab": "closed", "policy": record.uuid})
        return two_lines(gpus_in_words(value), f"{record.stops} stop{pluralize(record.stops)}", url)

    def row_actions(self, record: Strategy) -> list[Link]:
        if not self.actor.is_admin:
            return []

        def url(name: str) -> str:
            return reverse(f"strategy-{name}", args=[record.uuid])

        switch = (
            Link("Disable", url("disable"), "pause", returns=True)
            if record.enabled
            else Link("Enable", url("enable"), "play", returns=True)
        )
        return [
            Link("Edit", url("edit"), "pencil", returns=True),
            replay_link(POLICY_TYPE, record.uuid),
            switch,
            Link("History", reverse("audit", query={"object_uuid": record.uuid}), "history"),
            Link("Delete", url("delete"), "trash-2", danger=True, returns=True),
        ]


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
