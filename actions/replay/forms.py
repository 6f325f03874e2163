import re
from typing import Any

from django import forms

from actions.replay.models import PERIOD_CHOICES


class NumbersField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=200, required=False, **options)

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(f"{number:.10g}" for number in value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[float]:
        try:
            return [float(word) for word in re.findall(r"[^\s,;]+", super().clean(value))]
        except ValueError:
            raise forms.ValidationError("Write numbers with commas between them, such as 2, 5, 7.5.") from None


class SettingsForm(forms.Form):
    """This form only parses input. The service validates it."""

    days = forms.TypedChoiceField(label="Period", choices=PERIOD_CHOICES, coerce=int, widget=forms.RadioSelect)
    thresholds = NumbersField(label="Compute thresholds (%)", help_text="The policy's own is always among them.")
    durations_hours = NumbersField(label="Durations (hours)", help_text="Each is tried with each threshold.")
