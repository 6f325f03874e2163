from django import forms

from actions.services import DEFAULT_SNOOZE_HOURS, MAX_SNOOZE_HOURS


class CommentForm(forms.Form):
    comment = forms.CharField(required=False, max_length=1000, help_text="It is kept in the audit log.")


class SnoozeForm(CommentForm):
    hours = forms.FloatField(
        initial=DEFAULT_SNOOZE_HOURS, help_text=f"From now, up to {MAX_SNOOZE_HOURS}. A longer snooze stays as it is."
    )
    field_order = ["hours"]
