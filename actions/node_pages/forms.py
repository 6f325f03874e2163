from typing import Any

from django import forms

from clusters.nodes.models import CAPACITY_CHOICES, NodeGroup


class GroupForm(forms.Form):
    """This form only parses input. The service validates it."""

    price_per_hour = forms.DecimalField(
        label="Price per node-hour ($)", required=False, help_text="Without it, a cost limit blocks new nodes."
    )
    transfer_per_gpu_hour = forms.DecimalField(
        label="Transfer per GPU-hour ($)", required=False, help_text="Your estimate. Burst adds it to the price."
    )
    pool = forms.CharField(required=False, help_text="A pool may span groups.")
    location = forms.CharField(required=False, help_text="Such as aws/eu-central-1 or onprem/dc1.")
    capacity_type = forms.ChoiceField(required=False)
    gpus_per_node = forms.IntegerField(label="GPUs per node", required=False)

    def __init__(self, *args: Any, group: NodeGroup, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in ("pool", "location", "gpus_per_node"):
            self.fields[name].widget.attrs["placeholder"] = getattr(group, f"found_{name}") or "Not discovered"
        capacity: Any = self.fields["capacity_type"]
        capacity.choices = [("", f"As discovered ({group.found_capacity_type})"), *CAPACITY_CHOICES]


class ImportForm(forms.Form):
    file = forms.FileField(
        label="CSV file",
        required=False,
        allow_empty_file=True,
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt"}),
        help_text="Up to 1 MiB and 5,000 rows.",
    )
    text = forms.CharField(
        label="Or paste from a spreadsheet",
        required=False,
        strip=False,
        widget=forms.Textarea(
            {"rows": 6, "class": "font-monospace", "placeholder": "name,price_per_hour\nh100-spot,12.50"}
        ),
    )
