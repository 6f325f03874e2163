"""Small pages over workspaces that use each part of the kit. Tests mount this module as their URLs."""

from django import forms
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import Q
from django.shortcuts import get_object_or_404
from django_filters import FilterSet, NumberFilter
from django_tables2 import Column

from core.accounts.models import Workspace
from core.db.versioning import locked
from core.errors import Conflict, Unreachable
from core.ui.lists import ListPage, SearchFilter
from core.ui.parts import Link, Section, Tab
from core.ui.tables import AgeColumn, BadgeColumn, Table
from core.ui.views import ConfirmPage, FormPage, PostAction, page
from portal import urls

REFUSALS = {
    "taken": ValidationError({"name": "That name is taken.", "quota": "There is none left."}),
    "busy": Conflict("It is in use."),
    "offline": Unreachable("The cluster did not answer."),
    "secret": PermissionDenied("Only its owner may."),
    "broken": RuntimeError("a private detail"),
}


class Filters(FilterSet):
    search = SearchFilter("name")
    version = NumberFilter(label="Version")


class Rows(Table):
    name = Column()
    version = BadgeColumn({1: "success"})
    created_at = AgeColumn()

    def row_actions(self, record):
        return [
            Link("Edit", f"/things/{record.name}", returns=True, visible=True),
            Link("Touch", f"/things/{record.name}/touch", "hand", post=True),
        ]


class Things(ListPage):
    title = "Things"
    table_class, filterset_class = Rows, Filters
    tabs = [Tab("all", "All"), Tab("edited", "Edited", Q(version__gt=1))]
    create = Link("Create Thing", "/things/create")
    bulk_actions = [Link("Count", "/things/count", post=True), Link("Remove", "/things/remove", danger=True)]
    empty_title = "No things yet"
    page_size = 3

    def get_queryset(self):
        return self.actor.workspaces()


class ThingForm(forms.Form):
    name = forms.CharField(help_text="Lower case.")
    size = forms.IntegerField(required=False)
    enabled = forms.BooleanField(required=False, help_text="Off keeps it as a draft.")
    mode = forms.ChoiceField(choices=[("a", "Approve"), ("b", "Automatic")], widget=forms.RadioSelect, required=False)


class Edit(FormPage):
    title, form_class, back_url = "Edit thing", ThingForm, "/things"
    sections = [Section("Basics", [("name", "size")], "What it is called.")]
    admin_only = True

    def get_object(self):
        return get_object_or_404(Workspace, name=self.kwargs["name"])

    @transaction.atomic
    def save(self, name, version, **_):
        if name in REFUSALS:
            raise REFUSALS[name]
        Workspace.objects.filter(pk=locked(self.object, version).pk).update(name=name, version=version + 1)
        return f"Saved {name}."


class Touch(PostAction):
    back_url = "/things"

    def run(self):
        if self.kwargs["name"] in REFUSALS:
            raise REFUSALS[self.kwargs["name"]]
        return f"Touched {self.kwargs['name']}."


class Count(PostAction):
    def run(self):
        return f"Counted {len(self.selected)}."


class Remove(ConfirmPage):
    title, back_url = "Remove these things?", "/things"

    @property
    def touches(self):
        return Workspace.objects.filter(uuid__in=self.selected)

    def save(self):
        self.touches.delete()
        return "Removed."


urlpatterns = [
    page("things", Things.as_view(), "things"),
    page("things/count", Count.as_view()),
    page("things/remove", Remove.as_view()),
    page("things/<name>", Edit.as_view()),
    page("things/<name>/touch", Touch.as_view()),
    *urls.urlpatterns,
]
