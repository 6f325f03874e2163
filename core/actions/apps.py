from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_save


class ActionsConfig(AppConfig):
    name = "core.actions"

    def ready(self) -> None:
        from core.actions import gate, records, services
        from core.audit.models import Entry
        from core.audit.services import REVERTERS, Reverter
        from core.clusters.models import Cluster

        REVERTERS[records.OBJECT_TYPE] = Reverter(
            services.revert_entry, allowed=lambda actor, entry: actor.can_keep_running(entry.namespace)
        )

        def show_pause(instance: Entry, raw: bool = False, **_: Any) -> None:
            if not raw and instance.event in ("settings.updated", "cluster.updated"):
                gate.show_pause(Cluster.objects.all())

        post_save.connect(show_pause, Entry, weak=False)
