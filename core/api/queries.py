"""A query that is misspelt would otherwise be ignored: a list would show everything, and a dry run would save."""

from collections.abc import Iterable
from typing import Any

from django_filters import BooleanFilter, MultipleChoiceFilter
from django_filters.rest_framework import DjangoFilterBackend
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request


def check_query(request: Request, known: Iterable[str] = (), *, filtered_by: Any = None) -> None:
    """`filtered_by` is a view whose filters and ordering are known too."""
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
