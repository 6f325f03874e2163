from django.apps import AppConfig


class ClustersConfig(AppConfig):
    name = "clusters.connections"
    label = "clusters"

    def ready(self) -> None:
        from clusters.connections.models import Cluster
        from clusters.connections.services import revert_cluster
        from core.audit.services import REVERTERS, Reverter
        from core.ui.filter_bar import SUGGESTED_ROWS

        REVERTERS["cluster"] = Reverter(revert_cluster)
        SUGGESTED_ROWS["cluster"] = lambda actor: Cluster.objects.all()
