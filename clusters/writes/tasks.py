import logging
from datetime import timedelta

from celery import shared_task
from django.utils import timezone

from clusters.kube.writing import was_refused
from clusters.writes.client import settle
from clusters.writes.models import PendingWrite
from core.errors import Unreachable

# A younger write is most likely still waiting for its answer.
LEFT_TO_ITS_WRITER = timedelta(seconds=10)

logger = logging.getLogger(__name__)


@shared_task(name="clusters.writes.tasks.sweep")
def sweep() -> None:
    """Settle the writes that a killed process or a lost answer left pending."""
    silent_clusters = set()
    for write in PendingWrite.objects.filter(created_at__lt=timezone.now() - LEFT_TO_ITS_WRITER).order_by("pk"):
        try:
            if write.cluster_id not in silent_clusters:
                settle(PendingWrite.objects.filter(pk=write.pk))
        except Unreachable as error:
            logger.warning("Could not read the %s in %s to settle a write: %s", write, write.cluster, error)
            if not was_refused(error):
                silent_clusters.add(write.cluster_id)
        except Exception:
            logger.exception("Could not settle the write to the %s in %s", write, write.cluster)
