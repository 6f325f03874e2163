from celery import shared_task

from portal.reports import surveys, weekly


@shared_task(time_limit=600)
def survey(cluster_id: int) -> None:
    surveys.survey(cluster_id)


@shared_task(time_limit=300)
def send_summaries() -> None:
    weekly.send_summaries()
