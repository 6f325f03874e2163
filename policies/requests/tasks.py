from celery import shared_task

from policies.requests import services


@shared_task(name="policies.requests.tasks.advance")
def advance() -> None:
    services.advance()
