from django.urls import reverse
from django_tables2 import Column

from actions.replay.kinds import REPLAY_KINDS
from actions.replay.models import Replay
from core.ui.parts import Link
from core.ui.tables import AgeColumn, BadgeColumn, Table, two_lines

STATE_TONES = {"queued": "neutral", "running": "info", "done": "success", "failed": "danger"}


def replay_links(replay: Replay) -> list[Link]:
    """Return the links for what an admin can do with the replay."""
    return [
        Link("Compare other settings", reverse("replay-repeat", args=[replay.uuid]), "sliders-horizontal"),
        Link("Delete", reverse("replay-delete", args=[replay.uuid]), "trash-2", danger=True),
    ]


class ReplayTable(Table):
    policy_name = Column("Policy")
    days = Column("Period")
    settings = Column("Settings compared", orderable=False)
    state = BadgeColumn(STATE_TONES)
    requested_by = Column()
    created_at = AgeColumn(verbose_name="Requested")

    def render_policy_name(self, record: Replay) -> str:
        label = REPLAY_KINDS[record.policy_type].label
        detail = label[0].upper() + label[1:] + ("" if record.policy_uuid else ", not saved")
        return two_lines(record.policy_name, detail, reverse("replay", args=[record.uuid]))

    def render_settings(self, value: list[tuple[float, float]]) -> int:
        return len(value)

    def row_actions(self, record: Replay) -> list[Link]:
        details = Link("Details", reverse("replay", args=[record.uuid]), "eye")
        return [details, *replay_links(record)] if self.actor.is_admin else [details]
