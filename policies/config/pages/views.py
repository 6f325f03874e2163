"""The smaller pages around the editor."""

from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from core.account_services import update_workspace
from core.accounts.models import Workspace
from core.documents.credentials import hide_credentials
from core.documents.findings import DocumentError
from core.documents.reading import load_yaml
from core.documents.yaml_writer import as_yaml
from core.errors import Conflict
from core.ui.parts import Link
from core.ui.views import FormPage, Page, formatted
from policies.config import checks, services
from policies.config.pages.base import SlotView
from policies.config.pages.forms import ConfirmForm, StorageForm, TryForm
from policies.config.preview import preview


class Download(SlotView):
    def get(self, request: HttpRequest) -> HttpResponse:
        text = self.slot.text_for(self.actor, self.slot.policy().current) or "{}\n"
        name = f"{self.slot.workspace or 'global'}-{self.slot.workload_type}.yaml"
        headers = {"Content-Disposition": content_disposition_header(True, name)}
        return HttpResponse(text, content_type="application/yaml; charset=utf-8", headers=headers)


class TryWorkload(SlotView):
    def post(self, request: HttpRequest) -> HttpResponse:
        try:
            verdict = self.verdict(TryForm(request.POST))
            context = {"verdict": verdict, "merged": as_yaml(verdict.merged)}
        except DocumentError as error:
            context = {"errors": [{"message": error.problem, "line": error.line}]}
        except ValidationError as error:
            context = {"errors": [{"message": message} for message in error.messages]}
        return render(request, "config_policies/verdict.html", context)

    def verdict(self, form: TryForm) -> checks.Verdict:
        if not form.is_valid():
            raise ValidationError("Paste a Kubernetes manifest or a Determined configuration first.")
        workload = load_yaml(form.cleaned_data["workload"])
        if isinstance(workload, dict) and workload.keys() & {"apiVersion", "kind"}:
            return checks.check_manifest(self.actor, workload, self.slot.workspace, None)
        return checks.check_config(self.actor, self.slot, workload, form.cleaned_data["priority_order"])


class Change(SlotView, Page):
    """Shows what a change would do on GET, and makes it on POST."""

    template_name = "config_policies/confirm.html"

    def new_text(self) -> str | None:
        raise NotImplementedError

    def save(self, version: int) -> HttpResponse:
        raise NotImplementedError

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        self.slot.require_writer(self.actor)
        try:
            draft = services.draft_policy(self.actor, self.slot, self.new_text())
        except (ValidationError, PermissionDenied) as error:
            return self.refuse(error)
        form = ConfirmForm(initial={"version": draft.policy.version})
        return self.render_to_response(self.get_context_data(form=form, preview=preview(self.actor, draft)))

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        self.slot.require_writer(self.actor)
        form = ConfirmForm(request.POST)
        try:
            if not form.is_valid():
                raise ValidationError("The form was incomplete. Go back and try again.")
            return self.save(form.cleaned_data["version"])
        except (ValidationError, PermissionDenied, Conflict) as error:
            return self.refuse(error)

    def refuse(self, error: Exception) -> HttpResponse:
        refusals = error.messages if isinstance(error, ValidationError) else [str(error)]
        return self.render_to_response(self.get_context_data(refusals=refusals))


class Delete(Change):
    submit_label, danger = "Delete", True
    consequence = "New workloads are no longer held to it. Its history stays, so it can be restored."
    title = formatted("Delete the {slot}?")

    def new_text(self) -> None:
        return None

    def save(self, version: int) -> HttpResponse:
        return self.report(services.delete_policy(self.actor, self.slot, version=version), f"Deleted the {self.slot}.")


class Restore(Change):
    submit_label, danger = "Restore", False
    consequence = "It is saved again as a new version. What already runs is left alone."
    title = formatted("Restore version {number} of the {slot}?")

    @property
    def number(self) -> int:
        text = self.request.GET.get("number", "")
        if not (text.isascii() and text.isdigit() and len(text) < 10):
            raise Http404
        return int(text)

    def new_text(self) -> str | None:
        return services.text_of_version(self.slot, self.number)

    def save(self, version: int) -> HttpResponse:
        saved = services.restore_version(self.actor, self.slot, self.number, version=version)
        return self.report(saved, f"Restored version {self.number} of the {self.slot}.")


class EditStorage(SlotView, FormPage):
    admin_only = True
    template_name = "config_policies/storage.html"
    form_class = StorageForm
    subtitle = "Only a default for Determined experiments: a user's configuration beats it, and invariants beat both."
    title = formatted("Checkpoint storage of {object}")

    @property
    def breadcrumbs(self) -> list[Link]:
        return [Link("Config Policies", self.back_url)]

    def get_object(self) -> Workspace:
        if self.slot.workspace is None:
            raise Http404
        return self.slot.workspace

    def get_form_kwargs(self) -> dict[str, Any]:
        storage = hide_credentials(self.object.checkpoint_storage)
        return {"initial": {"checkpoint_storage": as_yaml(storage) if storage else ""}}

    def save(self, **fields: Any) -> str:
        try:
            storage = load_yaml(fields["checkpoint_storage"])
        except DocumentError as error:
            raise ValidationError({"checkpoint_storage": str(error)}) from None
        update_workspace(self.actor, self.object, version=fields["version"], checkpoint_storage=storage)
        return f"Saved the checkpoint storage of {self.object}."
