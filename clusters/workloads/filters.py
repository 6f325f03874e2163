from typing import Any

from django.db.models import Q, QuerySet
from django_filters import CharFilter

from core.accounts.actor import Actor

ME = "me"


class ByOwner(CharFilter):
    """Filters by a workload's owner. `field_name` is the path to `Workload.owner`."""

    def __init__(self, field_name: str = "owner") -> None:
        about = "`me`, the name of a portal user, or a name that the cluster uses."
        super().__init__(field_name, label="Owner", help_text=about)

    def filter(self, rows: QuerySet[Any], value: str | None) -> QuerySet[Any]:
        if not value:
            return rows
        if value == ME:
            return rows.filter(**{f"{self.field_name}_user": Actor.of(self.parent.request).user})
        return rows.filter(Q(**{self.field_name: value}) | Q(**{f"{self.field_name}_user__username": value}))
