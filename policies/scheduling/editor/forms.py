"""The editor's fields. The choices are not among them: they reach the server as edits to the YAML."""

from typing import Any

import msgspec
from django import forms
from django.core.exceptions import ValidationError

from clusters.connections.models import Cluster
from core.ui.forms import YamlField
from policies.scheduling.volcano import VERSIONS
from policies.scheduling.volcano.editing import Edit, UnknownEdit, apply_edits

MAX_EDITS = 1_000


class DraftForm(forms.Form):
    """The YAML, and the form edits that are not yet applied to it. Saving sends both, so no edit is lost."""

    volcano_version = forms.ChoiceField(
        label="Volcano version template", choices=[(one, one) for one in VERSIONS[::-1]]
    )
    config = YamlField(label="Configuration (YAML)", required=False)
    edits = forms.CharField(widget=forms.HiddenInput, required=False)
    # False while the YAML is too broken for the edits to be applied.
    edits_applied = False

    def clean_edits(self) -> list[Edit]:
        try:
            edits = msgspec.json.decode(self.cleaned_data["edits"] or "[]", type=list[Edit])
        except msgspec.DecodeError:
            raise ValidationError("The form's changes could not be read. Reload the page.") from None
        if len(edits) > MAX_EDITS:
            raise ValidationError(f"Send at most {MAX_EDITS:,} changes at once.")
        return edits

    def clean(self) -> dict[str, Any]:
        fields = self.cleaned_data
        if fields.keys() >= {"config", "edits", "volcano_version"}:
            try:
                edited = apply_edits(fields["config"], fields["edits"], fields["volcano_version"])
            except UnknownEdit as error:
                raise ValidationError(str(error)) from None
            if edited is not None:
                fields["config"], self.edits_applied = edited, True
                # If the form is shown again, it shows the result and does not repeat the edits.
                self.data = {**{name: self.data[name] for name in self.data}, "config": edited, "edits": ""}
        fields.pop("edits", None)
        return fields


class PolicyForm(DraftForm):
    name = forms.CharField()
    cluster = forms.ModelChoiceField(Cluster.objects.order_by("name"), to_field_name="name", empty_label=None)
    namespace = forms.CharField(
        widget=forms.TextInput({"list": "namespaces", "autocomplete": "off"}),
        help_text="Picks the scheduler: the one installed there, or else the one that serves its workloads.",
    )
    note = forms.CharField(required=False, help_text="Why this version was made. It shows in the history.")

    def __init__(self, *args: Any, choose_cluster: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not choose_cluster:
            del self.fields["cluster"]
