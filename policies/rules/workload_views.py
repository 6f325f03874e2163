"""The pages that choose, explain and restore workloads' policies."""

from functools import cached_property
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from django.template.defaultfilters import pluralize
from django.urls import reverse

from actions.impact.views import ChecksImpact
from actions.workload_pages.views import WorkloadPage
from clusters.connections.models import Cluster
from clusters.workloads.models import Workload, policy_label
from core.audit.audited_edits import MOST_NAMED
from core.errors import Conflict, Unreachable
from core.ui.parts import Link
from core.ui.views import ConfirmPage, FormPage, formatted
from policies.rules.choices import choose_policy, require_chooser
from policies.rules.explanation import explain
from policies.rules.forms import ChoiceForm, PlaceForm, RestoreForm
from policies.rules.restoring import restore_detected_policy


class ChoosePolicy(ChecksImpact, WorkloadPage, ConfirmPage):
    template_name = "ui/confirm.html"
    form_class = ChoiceForm
    submit_label = "Choose policy"
    danger = False
    consequence = (
        "Rules then don't apply to it, until its detected policy is restored. "
        "No policy or recycling strategy stops a Protected workload."
    )
    title = formatted("Choose the policy of {workload.name}")

    @property
    def back_url(self) -> str:
        return reverse("workload-detail", args=[self.workload.uuid])

    def get_form_kwargs(self) -> dict[str, Any]:
        require_chooser(self.actor, self.workload.namespace)
        return {"actor": self.actor, "initial": {"policy": self.workload.policy_name}}

    def save(self, **fields: Any) -> str:
        self.checked(choose_policy, self.actor, self.workload, fields["policy"])
        return f"{self.workload.name} is now under {policy_label(fields['policy'])}."


class Explain(WorkloadPage):
    template_name = "policy_rules/explain.html"
    title = formatted("The policy of {workload.name}")

    @property
    def breadcrumbs(self) -> list[Link]:  # type: ignore[override]
        own = Link(self.workload.name, reverse("workload-detail", args=[self.workload.uuid]))
        return [*WorkloadPage.breadcrumbs, own]

    @property
    def buttons(self) -> list[Link]:
        return self.policy_links

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        try:
            return super().get_context_data(explanation=explain(self.actor, self.workload))
        except (Conflict, Unreachable) as error:
            return super().get_context_data(error=error)


class Restore(ChecksImpact, FormPage):
    """The query string selects the workloads. GET shows what would change, and POST changes it."""

    template_name = "policy_rules/restore.html"
    title = "Restore Detected Policy"
    subtitle = "Removes manual choices, the annotation gpuportal/policy included, so that rules apply again."
    breadcrumbs = WorkloadPage.breadcrumbs
    form_class = RestoreForm

    @cached_property
    def workload(self) -> Workload | None:
        if "workload" not in self.request.GET:
            return None
        try:
            uuid = UUID(self.request.GET["workload"])
        except ValueError:
            raise Http404 from None
        return get_object_or_404(Workload.objects.visible_to(self.actor), uuid=uuid)

    @cached_property
    def place_form(self) -> PlaceForm:
        first = Cluster.objects.values_list("name", flat=True).first()
        return PlaceForm({"cluster": first, **self.request.GET.dict()})

    @cached_property
    def place(self) -> dict[str, Any]:
        if self.workload:
            return {"cluster": self.workload.cluster, "workload": self.workload}
        return self.place_form.cleaned_data if self.place_form.is_valid() else {}

    @property
    def back_url(self) -> str:
        return reverse("workload-detail", args=[self.workload.uuid]) if self.workload else reverse("workloads")

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        require_chooser(self.actor, self.workload.namespace if self.workload else request.GET.get("namespace", ""))
        return super().dispatch(request, *args, **kwargs)

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        try:
            if self.place:
                plan = restore_detected_policy(self.actor, **self.place, dry_run=True, restart_pods=True)
                context |= {"plan": plan, "restarting": sum(bool(item.restarts) for item in plan.workloads)}
        except Unreachable as error:
            context["error"] = error
        return super().get_context_data(**context)

    def save(self, **fields: Any) -> str:
        if not self.place:
            raise ValidationError("Choose a cluster and a namespace.")
        done = self.checked(restore_detected_policy, self.actor, **self.place, **fields)
        for item in done.skipped[:MOST_NAMED]:
            messages.warning(self.request, f"{item.workload} keeps its manual choice. {item.reason}")
        skipped = f" Skipped {len(done.skipped):,}." if done.skipped else ""
        return f"Restored the detected policy of {done.count:,} workload{pluralize(done.count)}.{skipped}"
