from django.template.defaultfilters import truncatechars
from django.urls import reverse
from django_tables2 import Column

from core.audit.models import Entry, Outcome
from core.audit.services import offers_revert
from core.ui.parts import Link
from core.ui.tables import AgeColumn, BadgeColumn, Table, two_lines

OUTCOME_TONES: dict[str, str] = {Outcome.DONE: "success", Outcome.FAILED: "danger", Outcome.REQUESTED: "info"}


def revert_link(entry: Entry) -> Link:
    return Link("Revert", reverse("audit-revert", args=[entry.uuid]), "undo-2", returns=True, visible=True)


def history_link(entry: Entry) -> Link:
    return Link("History", f"{reverse('audit')}?object_uuid={entry.object_uuid}", "history")


class EntryTable(Table):
    summary = Column(verbose_name="Change", order_by="event")
    actor_name = Column(verbose_name="Actor", accessor="actor")
    workspace = Column(empty_values=())
    outcome = BadgeColumn(OUTCOME_TONES)
    at = AgeColumn(verbose_name="When")

    class Meta:
        order_by = "-at"

    def render_summary(self, record: Entry) -> str:
        return two_lines(truncatechars(record.summary, 140), record.event, reverse("audit-entry", args=[record.uuid]))

    def render_actor_name(self, record: Entry) -> str:
        if record.approved_by not in ("", record.actor):
            return two_lines(record.actor, f"approved by {record.approved_by}")
        return two_lines(record.actor, f"token {record.token_name}" if record.token_name else record.actor_kind)

    def render_workspace(self, record: Entry) -> str:
        return two_lines(record.workspace or "—", record.cluster and f"on {record.cluster}")

    def row_actions(self, record: Entry) -> list[Link]:
        links = [Link("Details", reverse("audit-entry", args=[record.uuid]), "eye"), history_link(record)]
        return [*links, revert_link(record)] if offers_revert(self.actor, record) else links
