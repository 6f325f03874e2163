from django import forms

from core.options.models import Options
from portal.admin.accounts.forms import NamespacesField
from portal.admin.options.services import FIELDS


class SettingsForm(forms.ModelForm):
    config_policy_exempt_namespaces = NamespacesField(
        required=False,
        label="Namespaces exempt from config policies",
        help_text="One a line. Nothing is limited or forced in these, in any cluster.",
    )

    class Meta:
        model = Options
        fields = FIELDS
