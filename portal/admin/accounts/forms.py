from datetime import timedelta
from typing import Any

from django import forms
from django.utils import timezone

from core.accounts import visibility
from core.accounts.actor import Actor
from core.accounts.models import ROLE_CHOICES, PlatformRole, User, Workspace, WorkspaceRole
from core.ui.forms import SuggestingInput
from queues.models import Queue
from queues.spec import ROOT

NAME_HELP = "Lower-case letters, digits and hyphens."
PASSWORD_HELP = "At least 8 characters, and not a common one."
REQUIRE_QUEUE_HELP = "All its GPU work goes through Volcano into this queue, so the queue's cap is the team's total."
BUDGET_HELP = "Messages go out at 80% and 100%. Running work is not stopped. Leave it empty for no budget."


class NamespacesField(forms.Field):
    widget = forms.Textarea({"rows": 6, "spellcheck": "false", "class": "font-monospace"})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> list[str]:
        return (value or "").replace(",", " ").split()


def _password(autocomplete: str, **options: Any) -> forms.CharField:
    return forms.CharField(strip=False, widget=forms.PasswordInput({"autocomplete": autocomplete}), **options)


def _workspaces(label: str, help_text: str) -> forms.Field:
    return forms.ModelMultipleChoiceField(
        Workspace.objects.all(),
        to_field_name="name",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        label=label,
        help_text=help_text,
    )


class WorkspaceForm(forms.Form):
    name = forms.CharField(help_text=NAME_HELP)
    namespaces = NamespacesField(required=False, help_text="One a line. A name applies in every cluster.")
    default_queue = forms.CharField(required=False, help_text="Volcano's work that names no queue goes here.")
    require_queue = forms.BooleanField(label="Require the queue", required=False, help_text=REQUIRE_QUEUE_HELP)
    gpu_hours_per_month = forms.FloatField(label="GPU-hours per month", required=False, help_text=BUDGET_HELP)
    over_budget_weight = forms.IntegerField(
        label="Weight once it is spent",
        required=False,
        help_text="A lower weight for the default queue, until the month ends. Leave it empty to keep its weight.",
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        names = Queue.objects.exclude(name=ROOT).order_by("name").values_list("name", flat=True).distinct()
        self.fields["default_queue"].widget = SuggestingInput(list(names))


class ProjectEditForm(forms.Form):
    name = forms.CharField(help_text=NAME_HELP)
    namespaces = NamespacesField(required=False, help_text="One a line. Each must already belong to the workspace.")


class ProjectForm(ProjectEditForm):
    workspace = forms.ModelChoiceField(Workspace.objects.all(), to_field_name="name", empty_label="Choose one")

    field_order = ["name", "workspace"]


class UserForm(forms.Form):
    username = forms.CharField(widget=forms.TextInput({"autocomplete": "off"}))
    email = forms.CharField(required=False, widget=forms.EmailInput)
    password = _password("new-password", required=False, help_text=f"{PASSWORD_HELP} Needed to sign in.")
    is_active = forms.BooleanField(
        label="Active",
        required=False,
        initial=True,
        help_text="Turning this off signs them out, and permanently revokes their tokens.",
    )
    role = forms.ChoiceField(
        label="Platform role",
        choices=[("", "None: only their own workspaces"), *PlatformRole.choices],
        required=False,
        help_text="Viewers read everything. Approvers also approve, reject and revert. Admins may do anything.",
    )
    administered = _workspaces("Workspace admin of", "Reads, approves, rejects and reverts there.")
    memberships = _workspaces("Workspace member of", "Reads, snoozes and resumes there.")

    def __init__(self, *args: Any, user: User | None = None, **options: Any) -> None:
        super().__init__(*args, **options)
        if user:
            self.fields["password"].help_text = f"{PASSWORD_HELP} Leave it empty to keep the present one."
            self.initial = {name: getattr(user, name) for name in ("username", "email", "is_active", "role")}
            for name, role in (("administered", WorkspaceRole.ADMIN), ("memberships", WorkspaceRole.MEMBER)):
                self.initial[name] = [one.workspace for one in user.memberships.all() if one.role == role]
        if user and user.has_identity:
            for name in ("email", "password", "role", "administered", "memberships"):
                self.fields[name].disabled = True
                self.fields[name].help_text = "Managed by single sign-on."

    def clean(self) -> dict[str, Any]:
        fields = self.cleaned_data
        fields["memberships"] = [
            *({"workspace": one, "role": WorkspaceRole.ADMIN} for one in fields.pop("administered", ())),
            *({"workspace": one, "role": WorkspaceRole.MEMBER} for one in fields.get("memberships", ())),
        ]
        return fields


class GroupMappingForm(forms.Form):
    group = forms.CharField(help_text="Exactly as the identity provider sends it.")
    role = forms.ChoiceField(choices=[("", "Choose one"), *ROLE_CHOICES])
    workspace = forms.ModelChoiceField(
        Workspace.objects.all(),
        to_field_name="name",
        required=False,
        empty_label="None",
        help_text="For a workspace role only.",
    )


class TokenForm(forms.Form):
    name = forms.CharField(help_text="What it is for. The audit log shows this beside each change.")
    user = forms.ModelChoiceField(User.objects.none(), to_field_name="username", empty_label=None)
    expires_at = forms.TypedChoiceField(
        label="Expires",
        choices=[(7, "In 7 days"), (30, "In 30 days"), (90, "In 90 days"), (365, "In a year"), (0, "Never")],
        initial=90,
        coerce=lambda days: timezone.now() + timedelta(days=int(days)) if int(days) else None,
    )
    read_only = forms.BooleanField(label="Read-only", required=False, help_text="It can change nothing.")
    apply_only = forms.BooleanField(
        label="Only diff and apply", required=False, help_text="For a pipeline that keeps policies in Git."
    )

    def __init__(self, *args: Any, actor: Actor, **options: Any) -> None:
        super().__init__(*args, **options)
        self.initial = {"user": actor.user}
        if actor.is_admin:
            self.fields["user"].queryset = visibility.token_owners(actor)  # type: ignore[attr-defined]
        else:
            del self.fields["user"], self.fields["apply_only"]


class PasswordForm(forms.Form):
    current_password = _password("current-password")
    new_password = _password("new-password", help_text=PASSWORD_HELP)
    repeated = _password("new-password", label="New password again")

    def clean(self) -> None:
        if not self.errors and self.cleaned_data.pop("repeated") != self.cleaned_data["new_password"]:
            self.add_error("repeated", "The two passwords differ.")
