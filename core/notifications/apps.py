from django.apps import AppConfig
from django.db.models.signals import post_save


class NotificationsConfig(AppConfig):
    name = "core.notifications"

    def ready(self) -> None:
        from core.actions.signals import proposals_stored
        from core.audit.models import Entry
        from core.audit.services import REVERTERS, Reverter
        from core.notifications import outbox
        from core.notifications.services import revert_channel

        REVERTERS["channel"] = Reverter(revert_channel)
        # Both are sent inside the transaction of the change, so a message commits with its cause.
        proposals_stored.connect(outbox.announce_proposals)
        post_save.connect(outbox.announce_entry, Entry)
