"""Paging whose cost does not grow with the table, for pages and the API."""

from functools import cached_property
from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet

MAX_COUNTED = 10_000
# A huge page number must not overflow the database's LIMIT.
_MAX_ROWS = 2**62


class CappedPaginator(Paginator):
    """Stops counting at MAX_COUNTED rows, or at the end of the requested page if that is later."""

    def __init__(self, shown: Any, per_page: int, *, rows: QuerySet[Any], wanted_page: str | None) -> None:
        super().__init__(shown, per_page)
        self.rows = rows
        try:
            reach = int(wanted_page or 1) * per_page
        except ValueError:
            # Such as the API's `last`.
            reach = _MAX_ROWS
        self.limit = min(max(MAX_COUNTED, reach), _MAX_ROWS)

    @cached_property
    def count(self) -> int:
        return self.rows.order_by().values("pk")[: self.limit + 1].count()

    def set_count(self, count: int) -> None:
        """Use this count instead of a query. The caller has already counted all rows."""
        self.count, self.limit = count, _MAX_ROWS

    @property
    def is_capped(self) -> bool:
        return self.count > self.limit

    @property
    def counted(self) -> int:
        return min(self.count, self.limit)

    def page_numbers(self, around: int) -> list[Any]:
        """A capped list's last page is not known, so it ends in an ellipsis."""
        numbers = list(self.get_elided_page_range(around, on_each_side=1, on_ends=1))
        if not self.is_capped:
            return numbers
        return [*numbers[: numbers.index(around) + 1], around + 1, self.ELLIPSIS]
