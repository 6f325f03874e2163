"""The buttons and the questions for stopping, holding and cancelling a workload by hand."""

from functools import cached_property
from typing import Any, NamedTuple

from django.urls import reverse

from actions import by_hand
from actions.approvals.forms import CommentForm
from actions.models import ByHand
from actions.proposals.by_hand import DELETES_THE_JOB, WouldLose, all_losses
from clusters.workloads.models import Workload
from clusters.workloads.snapshot import Status
from core.accounts.actor import Actor
from core.ui.parts import Link
from core.ui.views import ConfirmPage


class Words(NamedTuple):
    label: str
    icon: str
    result: str
    consequence: str


WORDS: dict[str, Words] = {
    ByHand.STOP: Words(
        "Stop",
        "circle-pause",
        "Stopping",
        "Its pods end now, even if they are busy, and what is only in memory is lost. No schedule starts it again.",
    ),
    ByHand.HOLD: Words(
        "Hold", "circle-pause", "Holding", "It leaves its queue, and does not start until it is released."
    ),
    ByHand.CANCEL: Words("Cancel job", "trash-2", "Cancelling", f"{DELETES_THE_JOB} This cannot be undone."),
}


def by_hand_links(actor: Actor, workload: Workload) -> list[Link]:
    """Return what the actor can do to the workload, as of the last pass. A hold takes the place of a stop."""
    verbs = [verb for verb in WORDS if by_hand.may(actor, verb, workload) and not by_hand.why_not(verb, workload)]
    return [
        Link(
            WORDS[verb].label,
            reverse(f"workload-{verb}", args=[workload.uuid]),
            WORDS[verb].icon,
            returns=True,
            danger=verb == ByHand.CANCEL,
        )
        for verb in verbs
        if verb != ByHand.STOP or ByHand.HOLD not in verbs
    ]


class ActByHand(ConfirmPage):
    template_name = "workloads/by_hand.html"
    form_class = CommentForm
    visible_rows = Workload.objects.visible_to
    verb = ""

    def dispatch(self, *args: Any, **kwargs: Any) -> Any:
        by_hand.require_role(self.actor, self.verb, self.object)
        return super().dispatch(*args, **kwargs)

    def get_template_names(self) -> list[str]:
        return ["ui/refusal.html"] if self.refusal and self.request.method == "GET" else super().get_template_names()

    @property
    def refusal(self) -> str:
        return by_hand.why_not(self.verb, self.object)

    @property
    def title(self) -> str:
        if self.refusal and self.request.method == "GET":
            return f"You cannot {self.verb} {self.object.name}"
        return f"{self.verb.capitalize()} {self.object.name}?"

    @property
    def consequence(self) -> str:
        return WORDS[self.verb].consequence

    @property
    def submit_label(self) -> str:
        return "Delete the job" if self.verb == ByHand.CANCEL else WORDS[self.verb].label

    @property
    def back_url(self) -> str:
        return reverse("workload-detail", args=[self.object.uuid])

    @cached_property
    def losses(self) -> list[str]:
        """The form sends these back, so that a stop loses only what the page showed."""
        workload = self.object
        irreversible_because = workload.irreversible_because if self.verb == ByHand.STOP else ""
        return all_losses(irreversible_because, workload.losses if workload.status == Status.RUNNING else [])

    @property
    def danger(self) -> bool:  # type: ignore[override]
        return self.verb == ByHand.CANCEL or bool(self.losses)

    def save(self, **fields: Any) -> str:
        try:
            by_hand.request(self.actor, self.verb, self.object, accepted=self.request.POST.getlist("loss"), **fields)
        except WouldLose as refusal:
            self.losses = refusal.losses
            raise
        return f"{WORDS[self.verb].result} {self.object.name}. A worker does it in a moment."
