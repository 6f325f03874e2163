from celery import shared_task

from clusters.connections.models import Cluster
from policies.gpu.sync.copies import sync


@shared_task
def sync_policies(cluster_id: int) -> None:
    for cluster in Cluster.objects.filter(pk=cluster_id):
        sync(cluster)
