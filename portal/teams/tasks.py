from celery import shared_task

from portal.teams import budgets


@shared_task
def announce_budgets() -> None:
    budgets.announce()
