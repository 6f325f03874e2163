from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_save


class ActionsConfig(AppConfig):
    name = "actions"

    def ready(self) -> None:
        from actions import gate, records, services
        from actions.node_pages import services as node_groups
        from clusters.connections.models import Cluster
        from core.audit.models import Entry
        from core.audit.services import REVERTERS, Reverter

        REVERTERS[node_groups.OBJECT_TYPE] = Reverter(node_groups.revert_group)
        REVERTERS[records.OBJECT_TYPE] = Reverter(
            services.revert_entry, allowed=lambda actor, entry: actor.can_keep_running(entry.namespace)
        )

        def show_pause(instance: Entry, raw: bool = False, **_: Any) -> None:
            if not raw and instance.event in ("settings.updated", "cluster.updated"):
                gate.show_pause(Cluster.objects.all())

        post_save.connect(show_pause, Entry, weak=False)
