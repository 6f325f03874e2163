from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse, reverse_lazy
from django.utils import timezone

from core.actions import services
from core.actions.charts import evidence_chart
from core.actions.filters import ActionSearch
from core.actions.forms import CommentForm, SnoozeForm
from core.actions.models import OPEN, QUEUED, Action, Kind, State
from core.actions.tables import STATE_TONES, ActionTable, decision_links
from core.audit.models import Entry
from core.errors import Conflict, Unreachable
from core.ui.lists import ListPage
from core.ui.parts import Link, Tab
from core.ui.views import ConfirmPage, Page


class Approvals(ListPage):
    title = "Approvals"
    subtitle = (
        "What policies propose, with the evidence. Each action is checked again on fresh data just before it runs."
    )
    table_class, filterset_class = ActionTable, ActionSearch
    main_filters = 4
    page_size = 25
    tabs = [
        Tab("pending", "Waiting for approval", Q(state=State.PENDING)),
        Tab("recommended", "Recommended", Q(state=State.RECOMMENDED)),
        Tab("scheduled", "Scheduled", Q(state__in=[*QUEUED, State.RUNNING])),
        Tab("stopped", "Stopped now", Q(in_effect=True, kind=Kind.STOP)),
        Tab("closed", "History", ~Q(state__in=OPEN)),
    ]
    empty_icon = "circle-check-big"

    @property
    def empty_title(self) -> str:
        return "Nothing waits for approval" if self.tab.key == "pending" else "Nothing here at the moment"

    empty_text = (
        "Actions appear when a policy finds an idle workload, or nodes to change. The other tabs hold the rest."
    )

    @property
    def bulk_actions(self) -> list[Link]:
        actor = self.actor
        # No namespace has the empty name, so it stands for those where only a platform role counts.
        places = ["", *actor.namespace_roles]
        if not any(map(actor.can_keep_running, places)):
            return []
        if self.tab.key in ("stopped", "closed"):
            return [Link("Resume" if self.tab.key == "stopped" else "Revert", reverse("actions-revert"), "undo-2")]
        snooze = Link("Snooze", reverse("actions-snooze"), "alarm-clock")
        if not any(map(actor.can_decide, places)):
            return [snooze]
        approve = Link("Approve", reverse("actions-approve"), "check", primary=True)
        return [approve, Link("Reject", reverse("actions-reject"), "x"), snooze]

    def get_queryset(self) -> QuerySet[Action]:
        return Action.objects.visible_to(self.actor)


class ActionDetail(Page):
    template_name = "actions/detail.html"
    breadcrumbs = [Link("Approvals", "/admin/ai/approvals")]

    @cached_property
    def action(self) -> Action:
        return get_object_or_404(Action.objects.visible_to(self.actor), uuid=self.kwargs["uuid"])

    @property
    def title(self) -> str:
        return self.action.title or f"Stop {self.action.target_name}"

    @property
    def buttons(self) -> list[Link]:
        return decision_links(self.actor, self.action)[::-1]

    @property
    def is_under_way(self) -> bool:
        """The page then follows it."""
        due = self.action.runs_at if self.action.state == State.SCHEDULED else None
        return self.action.state == State.RUNNING or (due is not None and due <= timezone.now())

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(
            action=self.action,
            tone=STATE_TONES.get(self.action.state),
            chart=evidence_chart(self.action) if self.action.is_stop else None,
            entries=Entry.objects.visible_to(self.actor).filter(object_uuid=self.action.uuid),
            **context,
        )


class Wording(NamedTuple):
    question: str
    result: str
    consequence: str


class Decide(ConfirmPage):
    """Does one thing to the ticked actions. One that is refused doesn't hold up the others."""

    template_name = "actions/decide.html"
    form_class: Callable[..., Any] = CommentForm
    back_url = reverse_lazy("approvals")
    danger = False
    service: ClassVar[Callable[..., None]]
    # For stops alone, and for any other choice of actions.
    of_stops: ClassVar[Wording]
    of_changes: ClassVar[Wording]

    @cached_property
    def actions(self) -> list[Action]:
        found = list(Action.objects.visible_to(self.actor).filter(uuid__in=self.selected).order_by("idle_since"))
        if not found:
            raise Http404
        return found

    @property
    def wording(self) -> Wording:
        return self.of_stops if all(action.is_stop for action in self.actions) else self.of_changes

    @property
    def title(self) -> str:
        return self.wording.question.format(_named(self.actions))

    @property
    def consequence(self) -> str:
        return self.wording.consequence

    def get_object(self) -> list[Action]:
        return self.actions

    def save(self, **fields: Any) -> str:
        done, refusals = [], []
        for action in self.actions:
            try:
                type(self).service(self.actor, action, **fields)
                done.append(action)
            except (Conflict, Unreachable, PermissionDenied) as refusal:
                refusals.append(refusal)
        if not done:
            raise refusals[0]
        for reason in dict.fromkeys(map(str, refusals)):
            messages.error(self.request, reason)
        return self.wording.result.format(_named(done))


class Approve(Decide):
    service = services.approve
    submit_label = "Approve"
    of_stops = Wording(
        "Stop {}?",
        "Approved. A worker checks {} once more, and then stops it.",
        "Its pods end, so anything that is only in memory or on local disk is lost.",
    )
    of_changes = Wording(
        "Approve {}?",
        "Approved {}. A worker checks the cluster once more, and then starts.",
        "It runs only if the same steps are still called for. Pods that are evicted lose what is only in memory.",
    )

    @property
    def danger(self) -> bool:  # type: ignore[override]
        return not all(action.undoable for action in self.actions)


class Reject(Decide):
    service = services.reject
    submit_label = "Reject"
    of_stops = Wording("Keep {} running?", "Rejected the stop of {}.", "The stop is not proposed again for 24 hours.")
    of_changes = Wording("Reject {}?", "Rejected {}.", "Nothing is proposed for the same target for 24 hours.")


class Snooze(Decide):
    service = services.snooze
    form_class = SnoozeForm
    submit_label = "Snooze"
    of_stops = Wording(
        "Snooze the stop of {}?",
        "Snoozed the stop of {}.",
        "It keeps running until then. If it gets back to work, the stop is called off.",
    )
    of_changes = Wording("Snooze {}?", "Snoozed {}.", "It does not start before then.")


class Revert(Decide):
    service = services.revert
    of_stops = Wording(
        "Resume {}?",
        "Resuming {}. A worker does it in a moment.",
        "This restores what the stop changed. New pods start when GPUs are free, with a fresh idle clock.",
    )
    of_changes = Wording(
        "Revert {}?",
        "Reverting {}. A worker starts in a moment.",
        "This restores what was changed, which may drain the node again. Policies then leave it alone for 24 hours.",
    )

    @property
    def submit_label(self) -> str:
        return "Resume" if self.wording is self.of_stops else "Revert"


def _named(actions: list[Action]) -> str:
    if len(actions) > 1:
        return f"{len(actions)} {'workloads' if all(action.is_stop for action in actions) else 'actions'}"
    return actions[0].target_name if actions[0].is_stop else f"“{actions[0].title}”"
