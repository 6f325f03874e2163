"""How a workload's or a job's PriorityClass is shown."""

from collections.abc import Callable, Mapping
from typing import Any

from django.utils.html import format_html
from django_tables2 import Column
from rest_framework import serializers

from core.accounts.actor import Actor
from core.accounts.models import WorkspaceRole
from core.registry import Registry
from core.ui.tables import two_lines

# Each returns display names by the name of a PriorityClass.
PRIORITY_NAMES = Registry[str, Callable[[], Mapping[str, str]]]()


def priority_label(class_name: str, request: Any) -> str:
    """Its display name, or else its own. The names are read once for each request."""
    if "_priority_names" not in vars(request):
        request._priority_names = dict(pair for names in PRIORITY_NAMES.values() for pair in names().items())
    names: Mapping[str, str] = request._priority_names
    return names.get(class_name, class_name)


def may_change_priority(actor: Actor, namespace: str) -> bool:
    return actor.is_admin or actor.namespace_roles.get(namespace) == WorkspaceRole.ADMIN


class PriorityColumn(Column):
    """For rows with `priority_class` and `priority_value`."""

    def __init__(self) -> None:
        super().__init__("Priority", accessor="priority_class", order_by="priority_value", empty_values=())

    def render(self, record: Any, table: Any) -> str:
        if not record.priority_class:
            return format_html('<span class="text-body-secondary">{}</span>', "None")
        return two_lines(priority_label(record.priority_class, table.request), record.priority_value)


class PriorityLabelField(serializers.CharField):
    def __init__(self) -> None:
        help_text = "The display name of its level, or else the name of its PriorityClass. Empty if it has none."
        super().__init__(source="priority_class", read_only=True, help_text=help_text)

    def to_representation(self, value: str) -> str:
        return priority_label(value, self.context["request"])
