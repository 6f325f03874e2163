"""The base of the config policy pages, which take the workspace and the workload type from the URL's query."""

from functools import cached_property
from urllib.parse import urlencode

from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404

from core.ui.views import PortalView
from policies.config.models import PolicyType
from policies.config.scopes import Slot
from policies.config.services import Saved

ROOT = "/admin/ai/manage/config-policies"


def address(slot: Slot, suffix: str = "", **more: object) -> str:
    scope = {"workspace": slot.workspace.name} if slot.workspace else {}
    return f"{ROOT}{suffix}?{urlencode({**scope, 'type': slot.workload_type, **more})}"


class SlotView(PortalView):
    @cached_property
    def slot(self) -> Slot:
        name = self.request.GET.get("workspace", "")
        workload_type = self.request.GET.get("type", PolicyType.EXPERIMENTS.value)
        if workload_type not in PolicyType.values or not name.isprintable():
            raise Http404
        return Slot(workload_type, get_object_or_404(self.actor.workspaces(), name=name) if name else None)

    @property
    def back_url(self) -> str:
        return address(self.slot)

    def report(self, saved: Saved, done: str) -> HttpResponse:
        messages.success(self.request, done if saved.changed else "Nothing changed, so no version was added.")
        for warning in saved.warnings:
            messages.warning(self.request, warning)
        return HttpResponseRedirect(self.back_url)
