from django import forms

from core.ui.forms import YamlEditor, YamlField

EXAMPLE = """\
# An example. Remove the "# " before the lines that you want.
#
# constraints:              # A request beyond these is refused, never trimmed.
#   priority_limit: 50
#   resources:
#     max_slots: 8          # GPUs over all replicas.
# invariant_config:         # Laid over what users write.
#   environment:
#     environment_variables:
#       cuda: [NCCL_DEBUG=WARN]
#   bind_mounts:            # Only platform admins may set these.
#     - host_path: /srv/datasets
#       container_path: /datasets
#       read_only: true
"""
WORKLOAD_EXAMPLE = "# A Kubernetes manifest, or a Determined configuration:\nresources:\n  slots_per_trial: 4"
STORAGE_EXAMPLE = "type: s3\nbucket: checkpoints"


class ConfirmForm(forms.Form):
    """The version is the one that the preview was made against."""

    version = forms.IntegerField(widget=forms.HiddenInput, min_value=0)


class PolicyForm(ConfirmForm):
    # An empty text gets the same message as in the API.
    text = YamlField(required=False, widget=YamlEditor({"aria-label": "Policy", "rows": 20}))


class TryForm(forms.Form):
    workload = YamlField(widget=YamlEditor({"aria-label": "Workload", "rows": 8, "placeholder": WORKLOAD_EXAMPLE}))
    priority_order = forms.ChoiceField(
        choices=[("higher_wins", "Higher priority wins"), ("lower_wins", "Lower priority wins")],
        widget=forms.Select({"aria-label": "Priority order"}),
    )


class StorageForm(forms.Form):
    checkpoint_storage = YamlField(
        required=False,
        widget=YamlEditor({"rows": 10, "placeholder": STORAGE_EXAMPLE}),
        help_text="As in a Determined configuration. Leave it empty for none. Credentials are not shown again.",
    )
