from django.apps import AppConfig


class ClustersConfig(AppConfig):
    name = "core.clusters"

    def ready(self) -> None:
        from core.audit.services import REVERTERS, Reverter
        from core.clusters.services import revert_cluster

        REVERTERS["cluster"] = Reverter(revert_cluster)
