from django import forms

from core.accounts.models import Workspace

URL_HELP = (
    "An apprise URL, such as mailtos://USER:PASSWORD@example.com?to=team@example.com, a Slack webhook's address, "
    "or jsons://HOST/PATH. It is stored encrypted, and never shown again."
)
# This widget never renders its value, even when the form is shown again with an error.
SECRET = forms.PasswordInput({"autocomplete": "new-password"})


class ChannelForm(forms.Form):
    name = forms.CharField(max_length=63)
    workspace = forms.ModelChoiceField(
        Workspace.objects.all(),
        to_field_name="name",
        required=False,
        label="For",
        empty_label="Approvers (every workspace)",
        help_text="A workspace gets the notices and stops of its own workloads. "
        "Approvers get approval requests, failures and the alarm.",
    )
    url = forms.CharField(label="URL", widget=SECRET, help_text=URL_HELP)


class ChannelEditForm(forms.Form):
    name = forms.CharField(max_length=63)
    url = forms.CharField(label="New URL", required=False, widget=SECRET, help_text=f"Empty keeps it. {URL_HELP}")
    enabled = forms.BooleanField(required=False, help_text="Turning it off drops the messages that are still queued.")
