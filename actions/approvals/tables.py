from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html
from django_tables2 import Column

from actions.approvals.charts import evidence_chart
from actions.models import WAITING, Action, State
from actions.services import may_revert
from clusters.workloads.models import Workload
from core.accounts.actor import Actor
from core.ui.parts import Link
from core.ui.tables import AgeColumn, Table, two_lines

STATE_TONES = {
    "recommended": "info",
    "pending": "warning",
    "scheduled": "accent",
    "blocked": "warning",
    "running": "accent",
    "done": "success",
    "failed": "danger",
}
MODE_TONES = {"automatic": "accent", "approve": "warning", "recommend": "info"}


def decision_links(actor: Actor, action: Action) -> list[Link]:
    """Return the links for what the actor can do to the action now."""

    def link(label: str, name: str, icon: str, **look: bool) -> Link:
        url = reverse(f"actions-{name}", query={"selected": action.uuid})
        return Link(label, url, icon, returns=True, **look)

    links = []
    if action.awaits_decision and actor.can_decide(action.namespace):
        links += [link("Approve", "approve", "check", primary=True, visible=True)] if action.is_runnable else []
        links.append(link("Reject", "reject", "x"))
    if action.is_waiting and action.is_runnable and actor.can_keep_running(action.namespace):
        if action.may_be_snoozed:
            links.append(link("Snooze", "snooze", "alarm-clock", visible=not links))
        elif action.workload and (workspace := vars(action).get("workspace")):
            links += exemption_links(actor, action.workload, workspace, visible=not links)
    if action.is_revertible and may_revert(actor, action):
        links.append(link(action.wording.revert_label, "revert", "undo-2", visible=True))
    return links


def exemption_links(actor: Actor, workload: Workload, workspace: str, *, visible: bool = False) -> list[Link]:
    if workload.ended_at or workload.spared_because or workload.namespace not in actor.namespace_roles:
        return []
    url = reverse("request-create", query={"kind": "exemption", "workspace": workspace, "workload": workload.uuid})
    return [Link("Ask for an exemption", url, "hand", returns=True, visible=visible)]


def stop_in_effect(workload: Workload) -> Action | None:
    """Return the stop that `actions/stopped_by.html` shows."""
    return workload.actions.filter(state=State.DONE, in_effect=True).defer("evidence").first()


def withdrawals(actions: QuerySet[Action]) -> list[str]:
    """List the open proposals that pausing or deleting a policy withdraws, for its confirmation page."""
    return [f"The proposal “{action}” is withdrawn" for action in actions.filter(state__in=WAITING).defer("evidence")]


class ActionTable(Table):
    target_name = Column("Action")
    evidence = Column("Evidence", orderable=False)
    gpus = Column("GPUs")
    state = Column()
    created_at = AgeColumn(verbose_name="Proposed")

    def render_target_name(self, record: Action) -> str:
        url = reverse("action-detail", args=[record.uuid])
        place = record.wording.place or f"On {record.cluster}"
        return two_lines(record.wording.heading, format_html("{}<br>{}", place, record.policy_name), url)

    def render_gpus(self, record: Action) -> str:
        return two_lines(record.gpus, record.part_of_cards) if record.part_of_cards else str(record.gpus)

    def render_evidence(self, record: Action) -> str:
        chart = evidence_chart(record)
        return render_to_string("actions/spark.html", {"chart": chart, "reason": record.shown_reason})

    def render_state(self, record: Action) -> str:
        return render_to_string("actions/state.html", {"action": record, "tone": STATE_TONES.get(record.state)})

    def selectable(self, record: Action) -> bool:
        return bool(decision_links(self.actor, record))

    def row_actions(self, record: Action) -> list[Link]:
        return [
            *decision_links(self.actor, record),
            Link("Details", reverse("action-detail", args=[record.uuid]), "eye"),
        ]
