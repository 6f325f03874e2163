from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet
from django.template.defaultfilters import pluralize
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html
from django_filters import CharFilter, FilterSet
from django_tables2 import Column

from clusters.workloads.models import policy_label
from core.ui.lists import SearchFilter
from core.ui.parts import Link
from core.ui.tables import Table, two_lines
from core.ui.templatetags.ui import badge
from policies.rules.matches import Counts, counts_for
from policies.rules.models import PolicyRule


class RuleSearch(FilterSet):
    search = SearchFilter("name", "tag", placeholder="Search by name or tag")
    policy = CharFilter(method="with_policy", label="Policy")
    tag = CharFilter(label="Tag")

    def with_policy(self, rows: QuerySet[Any], name: str, value: str) -> QuerySet[Any]:
        return rows.filter(Q(built_in__iexact=value) | Q(gpu_policy__name=value))


class RuleTable(Table):
    precedence = Column()
    name = Column()
    rules = Column("Pods with", orderable=False)
    policy = Column(orderable=False)
    tag = Column("Workload tag")
    matches = Column(orderable=False, empty_values=())

    @cached_property
    def counts(self) -> Counts:
        return counts_for(self.actor)

    def render_name(self, record: PolicyRule) -> str:
        return two_lines(
            record.name, "", reverse("policy-rule-edit", args=[record.uuid]) if self.actor.is_admin else ""
        )

    def render_rules(self, record: PolicyRule) -> str:
        return render_to_string("policy_rules/identifiers.html", {"rule": record.parsed, "actor": self.actor})

    def render_policy(self, value: str) -> str:
        return policy_label(value)

    def render_tag(self, value: str) -> str:
        return format_html('<a href="{}">{}</a>', reverse("workloads", query={"tag": value}), badge(value, "accent"))

    def render_matches(self, record: PolicyRule) -> str:
        matched, applied = self.counts.matched[str(record.uuid)], self.counts.applied[str(record.uuid)]
        return two_lines(f"{matched:,} workload{pluralize(matched)}", f"Applies to {applied:,}" * (applied != matched))

    def row_actions(self, record: PolicyRule) -> list[Link]:
        if not self.actor.is_admin:
            return []

        def url(name: str) -> str:
            return reverse(f"policy-rule-{name}", args=[record.uuid])

        return [
            Link("Edit", url("edit"), "pencil", returns=True),
            Link("Move up", url("up"), "arrow-up", post=True),
            Link("Move down", url("down"), "arrow-down", post=True),
            Link("History", reverse("audit", query={"object_uuid": record.uuid}), "history"),
            Link("Delete", url("delete"), "trash-2", danger=True, returns=True),
        ]
