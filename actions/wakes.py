"""Resumes stopped workloads at the wake time that their stop stored, whatever has become of its policy."""

from datetime import timedelta

from django.utils import timezone

from actions import services
from actions.models import Action
from actions.runner import resumes
from actions.runner.effects import Effects
from core.accounts.actor import Actor
from core.errors import Conflict, Unreachable

RETRY_AFTER_REFUSAL = timedelta(minutes=5)
RETRY_AFTER_SILENCE = timedelta(seconds=20)


def wake(action_id: int) -> None:
    if not Action.objects.due_to_wake().filter(pk=action_id).update(wake_retry_at=timezone.now() + RETRY_AFTER_REFUSAL):
        return
    action = Action.objects.select_related("cluster").get(pk=action_id)
    still_stopped = Action.objects.filter(pk=action_id, state__in=resumes.SETTLED, in_effect=True)
    try:
        # Its owner may have got there first, and keeps the size that they chose.
        if not resumes.close_if_over(action, Effects(action)):
            services.revert(Actor.policy(action.policy_name), action)
    except Conflict as error:
        still_stopped.update(detail=f"It could not be woken, and is tried again every 5 minutes. {error}")
    except Unreachable as error:
        still_stopped.update(
            detail=f"It is woken once its cluster answers. {error}", wake_retry_at=timezone.now() + RETRY_AFTER_SILENCE
        )
