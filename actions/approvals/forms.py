from typing import Any

from django import forms

from actions.services import DEFAULT_SNOOZE_HOURS


class CommentForm(forms.Form):
    comment = forms.CharField(required=False, max_length=1000, help_text="It is kept in the audit log.")


class SnoozeForm(CommentForm):
    hours = forms.FloatField()
    field_order = ["hours"]

    def __init__(self, *args: Any, most_hours: float, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["hours"].initial = f"{min(DEFAULT_SNOOZE_HOURS, most_hours):g}"
        self.fields["hours"].help_text = f"From now, up to {most_hours:g}. A longer snooze stays as it is."
