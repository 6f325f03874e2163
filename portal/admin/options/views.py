from typing import Any

from django import forms
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.urls import reverse_lazy

from actions.impact.views import ChecksImpact
from core.options.models import Options
from core.ui.parts import Section
from core.ui.views import FormPage
from portal.admin.accounts.forms import NamespacesField
from portal.admin.options.services import FIELDS, options_for, update_options


class SettingsForm(forms.ModelForm):
    config_policy_exempt_namespaces = NamespacesField(
        required=False,
        label="Namespaces exempt from config policies",
        help_text="One a line. Nothing is limited or forced in these, in any cluster.",
    )

    class Meta:
        model = Options
        fields = FIELDS


class GeneralSettings(ChecksImpact, FormPage):
    """Every role may read these."""

    template_name = "settings/general.html"
    section = "general"
    title = "Settings"
    subtitle = "The limits on what the portal does by itself, in every cluster."
    form_class = SettingsForm
    back_url = reverse_lazy("settings")
    sections = [
        Section("Pause", ["automation_paused"], "Each cluster also has a switch of its own."),
        Section(
            "Safeguards",
            ["max_automatic_stops", "alarm_above_percent", "alarm_min_workloads"],
            "They limit the harm that a wrong policy or broken metrics can do.",
        ),
        Section("GPU policies", ["default_mode"], "Whether they only recommend, ask first, or act by themselves."),
        Section("Exemptions", ["ignore_user_exemptions"], "What users can write on their own workloads."),
        Section(
            "Config policies",
            ["workspaces_may_tighten_limits", "config_policy_exempt_namespaces"],
            "How limits combine, and where they apply.",
        ),
    ]

    def get_object(self) -> Options:
        return options_for(self.actor)

    def get_form(self) -> BaseForm:
        form = super().get_form()
        for field in form.fields.values():
            field.disabled = not self.actor.is_admin
        return form

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        self.actor.require_admin()
        return super().post(request, *args, **kwargs)

    def save(self, **fields: Any) -> str:
        self.checked(update_options, self.actor, **fields)
        return "Saved the settings."
