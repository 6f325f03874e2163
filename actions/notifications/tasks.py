from celery import shared_task

from actions.notifications import sender


@shared_task(
    name="core.notifications.tasks.send_deliveries", time_limit=sender.TURN_SECONDS + 3 * sender.ATTEMPT_SECONDS
)
def send_deliveries() -> None:
    sender.send_due()
