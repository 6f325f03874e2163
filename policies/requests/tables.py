"""The list of requests, its filters, and the links that decide on one."""

from django.urls import reverse
from django_filters import CharFilter, ChoiceFilter, FilterSet
from django_tables2 import Column

from core.accounts.actor import Actor
from core.ui.lists import SearchFilter
from core.ui.parts import Link
from core.ui.tables import AgeColumn, BadgeColumn, Table, two_lines
from policies.requests.kinds import REQUEST_KINDS
from policies.requests.models import Request, RequestState, may_decide

STATE_TONES = {RequestState.PENDING: "warning", RequestState.APPROVED: "info", RequestState.ACTIVE: "success"}


def kind_choices() -> list[tuple[str, str]]:
    return [(kind.name, kind.label) for kind in REQUEST_KINDS.values()]


class RequestSearch(FilterSet):
    search = SearchFilter("title", "reason", "requested_by")
    workspace = CharFilter("workspace__name", label="Workspace")
    kind = ChoiceFilter(choices=kind_choices, label="Kind")


class RequestFilter(RequestSearch):
    state = ChoiceFilter(choices=RequestState.choices)


class RequestTable(Table):
    title = Column("Request")
    workspace = Column(order_by="workspace__name")
    state = BadgeColumn(STATE_TONES, verbose_name="Status")
    created_at = AgeColumn(verbose_name="Asked")
    ends_at = AgeColumn(verbose_name="Ends")

    def render_title(self, record: Request) -> str:
        reason = record.reason if len(record.reason) <= 120 else f"{record.reason[:119]}…"
        return two_lines(record.title, reason, reverse("request-detail", args=[record.uuid]))

    def render_workspace(self, record: Request) -> str:
        return two_lines(record.workspace.name, record.requested_by)

    def row_actions(self, record: Request) -> list[Link]:
        return decision_links(self.actor, record)


def decision_links(actor: Actor, request: Request) -> list[Link]:
    def url(verb: str) -> str:
        return reverse(f"request-{verb}", args=[request.uuid])

    if request.is_waiting and may_decide(actor) and not request.is_from(actor):
        return [
            Link("Approve", url("approve"), "check", returns=True, primary=True, visible=True),
            Link("Reject", url("reject"), "x", returns=True, visible=True),
        ]
    if request.is_open and request.may_be_revoked_by(actor):
        return [Link("Revoke", url("revoke"), "undo-2", returns=True, visible=True)]
    return []
