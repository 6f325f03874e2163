from celery import shared_task

from queues import overrides


@shared_task(name=overrides.APPLY)
def apply_overrides() -> None:
    overrides.apply_overrides()
