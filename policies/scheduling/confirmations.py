"""The pages that ask before a scheduling policy, or a scheduler, is changed."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpResponse

from core.errors import Conflict, Unreachable
from core.ui.line_diff import compare
from core.ui.views import ConfirmPage, formatted
from policies.scheduling import applying, preview, services
from policies.scheduling.config_map import pending_for
from policies.scheduling.models import Target
from policies.scheduling.schedulers import place_of
from policies.scheduling.status import DELAY, status_of
from policies.scheduling.views import LIST_URL, PolicyPage


class Confirmation(PolicyPage, ConfirmPage):
    """`look()` gives what the page shows. Its `seen` values are sent back, so that what is done is what was shown."""

    template_name = "scheduling/confirm.html"
    admin_only = True
    danger = False
    asks_for_note = False
    title = formatted("{submit_label} {object}?")

    @property
    def back_url(self) -> str:
        return self.object.get_absolute_url()

    def look(self) -> dict[str, Any]:
        return {}

    def get_form(self) -> forms.BaseForm:
        form = super().get_form()
        if self.asks_for_note:
            form.fields["note"] = forms.CharField(required=False, max_length=services.MAX_NOTE_LENGTH)
        return form

    def show(self, form: forms.BaseForm, **context: Any) -> HttpResponse:
        # After a refusal, the page shows and submits the current state.
        vars(self).pop("object", None)
        try:
            context |= self.look()
        except (Conflict, Unreachable) as error:
            context["refusal"] = str(error)
        except ValidationError as error:
            context["refusal"] = " ".join(error.messages)
        return super().show(form, **context)

    def sent(self, name: str, field: forms.Field) -> Any:
        return field.clean(self.request.POST.get(name))

    @property
    def sent_fingerprint(self) -> str:
        return self.sent("fingerprint", forms.CharField())


class Enable(Confirmation):
    submit_label = "Enable"
    consequence = (
        "This writes the scheduler's ConfigMap. Disabling puts back what was there before the portal wrote it."
    )

    def look(self) -> dict[str, Any]:
        plan = applying.plan_enabling(self.actor, self.object)
        touches = [f"The scheduler {plan.scheduler}", *(f"Work in {name}" for name in plan.other_namespaces)]
        if plan.replaces and plan.replaces != self.object:
            touches.insert(1, f"{plan.replaces}, which will be disabled")
        return {
            "touches": touches,
            "warnings": [plan.question, *plan.warnings],
            "what_if": preview.what_if_written(self.actor, self.object, place_of(plan.scheduler), self.object.config),
            "diff": plan.diff,
            "diff_title": "From what is live to this policy",
            "seen": {"fingerprint": plan.fingerprint, "version": self.object.version, "confirm": bool(plan.question)},
        }

    def save(self, **fields: Any) -> str:
        applying.enable_policy(
            self.actor,
            self.object,
            confirm=self.sent("confirm", forms.BooleanField(required=False)),
            version=self.sent("version", forms.IntegerField()),
            fingerprint=self.sent_fingerprint,
            must_change=True,
        )
        return f"Enabled {self.object}, and wrote the ConfigMap. {DELAY}"


class DisableForm(forms.Form):
    leave = forms.BooleanField(
        required=False,
        label="Leave the ConfigMap as it is",
        help_text="For a cluster or a Volcano that is gone. The audit log keeps the original text.",
    )


class Disable(Confirmation):
    submit_label = "Disable"
    consequence = "The scheduler's ConfigMap gets back, byte for byte, what it held before the portal first wrote it."
    form_class = DisableForm

    def look(self) -> dict[str, Any]:
        target = Target.objects.filter(policy=self.object).first()
        if target is None:
            # It may still have an interrupted write to discard.
            if pending_for(self.object).exists():
                return {}
            raise Conflict(f"{self.object} is already disabled, so nothing was changed.")
        diff = compare(target.written, target.original)
        return {
            "touches": [f"The ConfigMap {target}"],
            "diff": diff,
            "diff_title": "From this policy to what is restored",
        }

    def save(self, **fields: Any) -> str:
        applying.disable_policy(self.actor, self.object, restore=not fields["leave"], must_change=True)
        outcome = "left the ConfigMap as it is." if fields["leave"] else f"restored the ConfigMap. {DELAY}"
        return f"Disabled {self.object}, and {outcome}"


class RollBack(Confirmation):
    submit_label = "Roll back"
    asks_for_note = True

    @property
    def consequence(self) -> str:
        applied = " The policy is enabled, so it is applied at once." if self.object.enabled else ""
        return f"This makes a new version with the configuration of the one that you chose.{applied}"

    def look(self) -> dict[str, Any]:
        wanted = self.request.GET.get("to")
        diff = services.compare_versions(self.actor, self.object, self.object.version, wanted)
        applies = self.object.enabled
        return {
            "what_if": preview.preview_policy(self.actor, self.object, version=wanted) if applies else None,
            "diff": diff,
            "diff_title": f"From the current version to {wanted}",
            "seen": {"version": self.object.version, "to": wanted},
        }

    def save(self, **fields: Any) -> str:
        seen = self.sent("version", forms.IntegerField())
        wanted = self.sent("to", forms.IntegerField())
        policy = services.roll_back(self.actor, self.object, version=wanted, current_version=seen, **fields)
        if policy.version == seen:
            return f"{policy} already has that configuration, so nothing changed."
        return f"Rolled {policy} back, as version {policy.version}. {DELAY if policy.enabled else ''}"


class DriftConfirmation(Confirmation):
    def look(self) -> dict[str, Any]:
        status = status_of(self.actor, self.object)
        if status.drift is None:
            raise Conflict(f"There is no change to adopt or undo. {status.detail}")
        title = "From what the portal wrote to what is live"
        return {"diff": status.drift, "diff_title": title, "seen": {"fingerprint": status.fingerprint}}


class Adopt(DriftConfirmation):
    title = "Adopt the live configuration?"
    submit_label = "Adopt"
    consequence = "It is checked, and becomes the policy's new version."
    asks_for_note = True

    def save(self, **fields: Any) -> str:
        policy = applying.adopt_drift(self.actor, self.object, fingerprint=self.sent_fingerprint, **fields)
        return f"Adopted the live configuration. {policy} is at version {policy.version}."


class Reapply(DriftConfirmation):
    submit_label = "Reapply"
    consequence = "This undoes the change below. The text that is live now becomes what disabling restores."

    def save(self, **fields: Any) -> str:
        applying.reapply_policy(self.actor, self.object, fingerprint=self.sent_fingerprint)
        return f"Reapplied {self.object}. {DELAY}"


class Delete(Confirmation):
    submit_label = "Delete"
    consequence = "No scheduler is changed. The audit log can bring the policy back, with its versions."
    back_url = LIST_URL
    danger = True

    def look(self) -> dict[str, Any]:
        if self.object.enabled:
            raise Conflict(f"{self.object} is enabled. Disable it before you delete it.")
        return {"touches": [self.object.name]}

    def save(self, **fields: Any) -> str:
        services.delete_policy(self.actor, self.object)
        return f"Deleted {self.object}."
