from collections.abc import Mapping
from datetime import datetime
from typing import Any

import django_tables2 as tables
from django.urls import reverse
from django.utils.html import format_html

from core.accounts.actor import Actor
from core.ui.parts import Link
from core.ui.templatetags.ui import age, badge


class Table(tables.Table):
    @property
    def actor(self) -> Actor:
        return Actor.of(self.request)

    def row_actions(self, record: Any) -> list[Link]:
        """Return the links for the row's More Actions menu, and its `visible` buttons."""
        return []

    def selectable(self, record: Any) -> bool:
        """Say whether the row can be selected for the page's bulk actions."""
        return True

    def page_rows(self) -> list[dict[str, Any]]:
        rows = []
        for row in self.paginated_rows:
            actions = self.row_actions(row.record)
            rows.append(
                {
                    "record": row.record,
                    "cells": list(row.items()),
                    "selectable": self.selectable(row.record),
                    "buttons": [link for link in actions if link.visible],
                    "menu": [link for link in actions if not link.visible],
                }
            )
        return rows


class AgeColumn(tables.Column):
    def render(self, value: datetime) -> str:
        return age(value)


class BadgeColumn(tables.Column):
    """Shows a value as a badge. `tones` maps each stored value to a colour."""

    def __init__(self, tones: Mapping[Any, str], **options: Any) -> None:
        super().__init__(**options)
        self.tones = tones

    def render(self, value: Any, record: Any, bound_column: Any) -> str:
        return badge(value, self.tones.get(bound_column.accessor.resolve(record), "neutral"))


def two_lines(main: object, detail: object, url: str = "") -> str:
    """Render a cell with a second line in grey."""
    first = format_html('<a href="{}">{}</a>', url, main) if url else main
    return format_html('<div class="cell-main">{}</div><div class="cell-detail">{}</div>', first, detail)


class ManagedTable(Table):
    """A table whose rows platform admins can edit and delete."""

    def row_url(self, record: Any, verb: str) -> str:
        return reverse(f"{record._meta.model_name}-{verb}", args=[record.uuid]) if self.actor.is_admin else ""

    def row_actions(self, record: Any) -> list[Link]:
        if not self.actor.is_admin:
            return []
        return [
            Link("Edit", self.row_url(record, "edit"), "pencil", returns=True),
            Link("Delete", self.row_url(record, "delete"), "trash-2", danger=True, returns=True),
        ]
