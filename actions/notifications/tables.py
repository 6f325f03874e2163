from django.urls import reverse
from django.utils.html import format_html
from django_tables2 import Column

from actions.notifications.models import Channel
from core.ui.parts import Link
from core.ui.tables import AgeColumn, ManagedTable, two_lines
from core.ui.templatetags.ui import badge


class ChannelTable(ManagedTable):
    name = Column()
    audience = Column(verbose_name="For", order_by="workspace__name")
    standing = Column(verbose_name="State", orderable=False)
    queued = Column()
    last_sent_at = AgeColumn(verbose_name="Last sent")

    def render_name(self, record: Channel) -> str:
        return two_lines(record.name, record.service, self.row_url(record, "detail"))

    def render_standing(self, record: Channel) -> str:
        return format_html('{}<div class="cell-detail">{}</div>', badge(*record.standing), record.error)

    def row_actions(self, record: Channel) -> list[Link]:
        test = Link("Send a test", reverse("channel-test", args=[record.uuid]), "send", post=True, visible=True)
        return [test, *super().row_actions(record)]
