from django.apps import AppConfig
from django.db.models.signals import post_save


class NotificationsConfig(AppConfig):
    name = "actions.notifications"

    def ready(self) -> None:
        from actions.notifications import outbox
        from actions.notifications.services import revert_channel
        from actions.signals import proposals_stored
        from core.audit.models import Entry
        from core.audit.services import REVERTERS, Reverter

        REVERTERS["channel"] = Reverter(revert_channel)
        # Both are sent inside the transaction of the change, so a message commits with its cause.
        proposals_stored.connect(outbox.announce_proposals)
        post_save.connect(outbox.announce_entry, Entry)
