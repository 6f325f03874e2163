"""The bar of filters above a list or a report."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.forms import BaseForm, TextInput
from django.http import HttpRequest

from core.accounts.actor import Actor
from core.registry import Registry
from core.ui.forms import SuggestingInput

MAX_SUGGESTIONS = 500


@dataclass(frozen=True)
class Suggestions:
    """The names that every filter called `filter_name` offers: those of the rows that a user may see."""

    filter_name: str
    rows: Callable[[Actor], QuerySet[Any]]


SUGGESTIONS = Registry[str, Suggestions](key=lambda suggestions: suggestions.filter_name)


def filter_bar(request: HttpRequest, form: BaseForm, main: int) -> dict[str, Any]:
    """Return the context of `ui/filters.html`. The fields after the first `main` are hidden under More filters."""
    _suggest_names(Actor.of(request), form)
    fields = form.visible_fields()
    for field in fields:
        if type(field.field.widget) in (TextInput, SuggestingInput):
            field.field.widget.attrs.setdefault("placeholder", "All")
    used = [field for field in fields if request.GET.get(field.name)]
    return {
        "filter_form": form,
        "main_filters": fields[:main],
        "more_filters": fields[main:],
        "more_filters_used": any(field in used for field in fields[main:]),
        "filtered": bool(used),
    }


def _suggest_names(actor: Actor, form: BaseForm) -> None:
    """These filters match whole names, so offer the ones that this user may see."""
    for name, suggestions in SUGGESTIONS.items():
        if name in form.fields and type(form.fields[name].widget) is TextInput:
            names = suggestions.rows(actor).order_by("name").values_list("name", flat=True).distinct()
            form.fields[name].widget = SuggestingInput(list(names[:MAX_SUGGESTIONS]))
