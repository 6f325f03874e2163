"""The editor's two tabs. Both submit the manifest's text, and the form tab applies its edits to that text."""

from typing import Any

from django import forms

from core.ui.forms import YamlField
from policies.gpu.editor.controls import Data, edited
from policies.gpu.editor.layout import controls_for
from policies.gpu.format import API_VERSION, KINDS, RESOURCE_KIND, Finding, Refused, as_yaml
from policies.gpu.format.definition import OWNERS
from policies.gpu.format.reading import read_document


def blank(kind: str) -> str:
    return as_yaml({"apiVersion": API_VERSION, "kind": RESOURCE_KIND, "metadata": {"name": ""}, "spec": {"kind": kind}})


def with_kind(text: str, kind: str) -> str:
    """Change the policy's kind, and keep the fields that all kinds have."""
    data = _with_a_form(text)
    spec = {key: value for key, value in data["spec"].items() if OWNERS.get(key, kind) == kind}
    return as_yaml(data | {"spec": spec | {"kind": kind}})


def _with_a_form(text: str) -> Data:
    document = read_document(text)
    data: Data = document.value
    if not isinstance(data.get("spec"), dict) or data["spec"].get("kind") not in KINDS:
        message = f"spec.kind: The form needs one of {', '.join(KINDS)}."
        raise Refused([Finding(message, document.line("spec", "kind"), "spec.kind")])
    return data


class YamlForm(forms.Form):
    tab = "yaml"

    manifest = YamlField(label="Manifest (YAML)", required=False)
    note = forms.CharField(
        required=False, max_length=500, help_text="Why you made this change. It goes in the history."
    )

    def text(self) -> str:
        return str(self.cleaned_data["manifest"])


class FieldsForm(YamlForm):
    tab = "form"

    def __init__(self, text: str, *, fixed_name: str = "", **options: Any) -> None:
        """Raises Refused if the text cannot be shown as a form."""
        super().__init__(**options)
        self.written, self.base = text, _with_a_form(text)
        self.kind: str = self.base["spec"]["kind"]
        self.controls = controls_for(self.kind)
        self.fields["manifest"].widget = forms.HiddenInput()
        self.fields.update({control.path: control.field(self.base) for control in self.controls})
        name = self.fields["metadata.name"]
        name.disabled = bool(fixed_name) and name.initial == fixed_name

    def text(self) -> str:
        data = edited(self.base, self.controls, self.cleaned_data)
        # Comments are kept as long as the form changes nothing.
        return self.written if as_yaml(data) == as_yaml(self.base) else as_yaml(data)

    def add_findings(self, findings: list[Finding]) -> None:
        for finding in findings:
            # An entry of a list or a mapping is shown at the field that holds it.
            path = next((name for name in self.fields if f"{finding.path}.".startswith((f"{name}.", f"{name}["))), None)
            if finding.path == "metadata":
                path = "metadata.name"
            if path is None:
                self.add_error(None, f"{finding.message} See the YAML tab.")
                continue
            message = finding.message.removeprefix(f"{finding.path}: ")
            entry = finding.path[len(path) :].strip(".[]")
            if entry:
                message = (
                    f"Entry {int(entry) + 1}: {message}" if finding.path[len(path)] == "[" else f"{entry}: {message}"
                )
            self.add_error(path, message)
