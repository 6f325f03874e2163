from celery import shared_task

from portal.monitoring import outages, retention


@shared_task(time_limit=300)
def prune() -> None:
    retention.prune()


@shared_task(time_limit=60)
def announce_outages() -> None:
    outages.announce_outages()
