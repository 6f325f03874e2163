"""Paging, ordering and the check of query parameters, the same for every list."""

from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet
from django_filters import BooleanFilter, MultipleChoiceFilter
from django_filters.rest_framework import DjangoFilterBackend
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.filters import OrderingFilter
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response

from core.api.serializers import parsed
from core.db.paging import MAX_COUNTED, CappedPaginator

MAX_PAGE_SIZE = 1000


class PageQuery(serializers.Serializer[Any]):
    page = serializers.RegexField(
        r"\A([1-9][0-9]{0,17}|last)\Z", required=False, error_messages={"invalid": "Give a number from 1, or last."}
    )
    page_size = serializers.IntegerField(required=False, min_value=1, max_value=MAX_PAGE_SIZE)


class Pagination(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    page_size_query_description = f"Up to {MAX_PAGE_SIZE:,}. By default {page_size}."

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any] | None:
        check_query(request, ["page", "page_size"], filtered_by=view)
        self.page_size = parsed(PageQuery, request.query_params).get("page_size", self.page_size)
        return super().paginate_queryset(queryset, request, view)

    def django_paginator_class(self, rows: QuerySet[Any], per_page: int) -> CappedPaginator:  # type: ignore[override]
        assert self.request
        wanted = self.request.query_params.get(self.page_query_param)
        self.counter = CappedPaginator(rows, per_page, rows=rows, wanted_page=wanted)
        return self.counter

    def get_paginated_response(self, data: Any) -> Response:
        links = {"next": self.get_next_link(), "previous": self.get_previous_link()}
        return Response(
            {"count": self.counter.counted, "count_is_capped": self.counter.is_capped, **links, "results": data}
        )

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        paged = super().get_paginated_response_schema(schema)
        about = f"There are more than `count`. Counting stops at {MAX_COUNTED:,}, or at the end of a later page."
        paged["properties"]["count_is_capped"] = {"type": "boolean", "description": about}
        return paged


class Ordering(OrderingFilter):
    # A view that lists none offers none, where the default would offer every field of its serializer.
    ordering_fields = ()

    def remove_invalid_fields(self, queryset: QuerySet[Any], fields: Any, view: Any, request: Request) -> list[str]:
        valid = super().remove_invalid_fields(queryset, fields, view, request)
        if unknown := [field for field in fields if field and field not in valid]:
            offered = ", ".join(name for name, _ in self.get_valid_fields(queryset, view)) or "nothing"
            raise ValidationError({"ordering": [f"Cannot order by {unknown[0]}. This list orders by: {offered}."]})
        # Rows that sort equally would otherwise move between pages.
        return [*valid, "pk"] if valid else []


def check_query(request: Request, known: Iterable[str] = (), *, filtered_by: Any = None) -> None:
    """Refuse unknown parameters. If a typo were ignored, a list would show everything and a dry run would save.

    `filtered_by` is a view whose filters and ordering are also allowed.
    """
    filters: dict[str, Any] = {}
    if DjangoFilterBackend in getattr(filtered_by, "filter_backends", ()):
        filters = getattr(getattr(filtered_by, "filterset_class", None), "base_filters", {})
        known = [*known, *filters, "ordering"]
    offered = sorted(known)
    problems = {}
    for name, values in request.query_params.lists():
        if name not in offered:
            problems[name] = [f"Unknown query parameter. This route takes {', '.join(offered) or 'none'}."]
        elif len(values) > 1 and not isinstance(filters.get(name), MultipleChoiceFilter):
            problems[name] = ["Give this only once."]
        elif isinstance(filters.get(name), BooleanFilter) and values[0] not in ("", "true", "false", "True", "False"):
            problems[name] = ["Give true or false."]
    if problems:
        raise ValidationError(problems)
