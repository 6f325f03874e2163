from typing import Any

from django.apps import AppConfig
from django.db import transaction


class AdmissionConfig(AppConfig):
    name = "actions.admission"

    def ready(self) -> None:
        from clusters.connections.services import admission_changed

        admission_changed.connect(_reconcile_once_saved)


def _reconcile_once_saved(cluster: Any, **_: Any) -> None:
    from actions.admission.services import reconcile

    transaction.on_commit(lambda: reconcile(cluster), robust=True)
