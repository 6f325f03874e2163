"""The form for a cluster. It never shows a credential, not even one that was just typed."""

import re
from typing import Any

from django import forms

from clusters.connections.models import Cluster, Connection
from clusters.connections.services import FIELDS, PROMETHEUS_SECRETS, SECRETS

_CODE = {"spellcheck": "false", "autocomplete": "off", "class": "font-monospace"}


class SecretTextarea(forms.Textarea):
    def format_value(self, value: Any) -> None:
        return None


class SecretInput(forms.TextInput):
    def format_value(self, value: Any) -> None:
        return None


class AddressInput(forms.TextInput):
    def format_value(self, value: Any) -> str:
        without_login = re.sub(r"^(\s*\w+://)?.*@", r"\1", value or "", flags=re.DOTALL)
        return re.split(r"[?#]", without_login)[0]


class CertificateTextarea(forms.Textarea):
    def format_value(self, value: Any) -> str | None:
        return None if "PRIVATE KEY" in (value or "") else value


def _secret_line(label: str) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(label=label, required=False, strip=False, widget=widget)


class ClusterForm(forms.Form):
    name = forms.CharField(help_text="Lower-case letters, digits and hyphens.")
    connection = forms.ChoiceField(label="Connect with", widget=forms.RadioSelect, initial=Connection.PASTED)
    kubeconfig = forms.CharField(
        required=False,
        strip=False,
        widget=SecretTextarea({**_CODE, "rows": 9}),
        help_text="What “kubectl config view --minify --flatten” prints, with a token or a client "
        "certificate. It may hold no exec, auth-provider or file path.",
    )
    prometheus_url = forms.CharField(
        label="URL", required=False, widget=AddressInput({"placeholder": "http://prometheus.monitoring:9090"})
    )
    prometheus_selector = forms.CharField(
        label="Label selector",
        required=False,
        widget=forms.TextInput(_CODE),
        help_text='For a store that several clusters share, such as cluster="east".',
    )
    prometheus_ca = forms.CharField(
        label="CA certificate",
        required=False,
        widget=CertificateTextarea({**_CODE, "rows": 3}),
        help_text="In PEM form, if a private authority signed its certificate.",
    )
    prometheus_token = _secret_line("Bearer token")
    prometheus_username = forms.CharField(
        label="User name", required=False, widget=SecretInput({"autocomplete": "off"})
    )
    prometheus_password = _secret_line("Password")
    prometheus_headers = forms.CharField(
        label="Extra headers",
        required=False,
        widget=SecretTextarea({**_CODE, "rows": 2}),
        help_text="One a line, such as X-Scope-OrgID: research.",
    )
    forget = forms.BooleanField(
        label="Remove the stored Prometheus credentials",
        required=False,
        help_text="What you enter above replaces them.",
    )
    user_prefix = Cluster._meta.get_field("user_prefix").formfield(widget=forms.TextInput(_CODE))
    trust_owner_annotations = Cluster._meta.get_field("trust_owner_annotations").formfield()

    def __init__(self, *args: Any, cluster: Cluster | None = None, **options: Any) -> None:
        super().__init__(*args, **options)
        from_file = cluster is not None and cluster.connection == Connection.FILE
        choices = [choice for choice in Connection.choices if from_file or choice[0] != Connection.FILE]
        self.fields["connection"].choices = choices  # type: ignore[attr-defined]
        first_choice = cluster.connection if cluster else Connection.PASTED
        stored = cluster.stored_secrets if cluster else []
        needs_one = "kubeconfig" not in stored and self.data.get("connection", first_choice) == Connection.PASTED
        self.fields["kubeconfig"].required = needs_one
        for name in stored:
            self.fields[name].widget.attrs["placeholder"] = "Stored. Leave empty to keep it."
        if PROMETHEUS_SECRETS.keys().isdisjoint(stored):
            del self.fields["forget"]
        if cluster:
            self.initial = {name: getattr(cluster, name) for name in FIELDS}

    @property
    def dropped_secrets(self) -> list[Any]:
        """Return the labels of the secret fields that were filled in, because they are shown empty again."""
        dropped = [self[name].label for name in SECRETS if self.data.get(name)]
        return [*dropped, "CA certificate"] if "PRIVATE KEY" in self.data.get("prometheus_ca", "") else dropped

    def clean_prometheus_headers(self) -> dict[str, str]:
        headers = {}
        for number, line in enumerate(self.cleaned_data["prometheus_headers"].splitlines(), start=1):
            name, colon, value = (part.strip() for part in line.partition(":"))
            if line.strip() and (not colon or name in headers):
                raise forms.ValidationError(f"Line {number}: write Name: value, with each name once.")
            if colon:
                headers[name] = value
        return headers

    def clean(self) -> dict[str, Any]:
        """An empty secret is left out, so that the stored one is kept."""
        removed = PROMETHEUS_SECRETS if self.cleaned_data.pop("forget", False) else ()
        return {
            name: value for name, value in self.cleaned_data.items() if value or name not in SECRETS or name in removed
        }
