"""Hands a cluster's actions to workers a few at a time, so that clusters take turns and the queue stays short."""

from django.conf import settings
from django.db.models import Case, Q, When
from django.db.models.functions import Coalesce
from django.utils import timezone

from actions.models import Action, State
from core.db.leases import LEASE, enqueue_on_commit

EXECUTE = "core.actions.tasks.execute_action"
WAKE = "core.actions.tasks.wake"


def fill(cluster_id: int, *, skipping: int | None = None) -> None:
    """Send a message for each free place. Call with the cluster locked."""
    now, actions = timezone.now(), Action.objects.filter(cluster=cluster_id)
    running = actions.filter(state=State.RUNNING)
    taken = running.filter(lease_id__isnull=False, lease_until__gt=now) | actions.filter(hinted_until__gt=now)
    free = settings.ACTIONS_PER_CLUSTER - taken.count()
    if free <= 0:
        return
    ready = (running.filter(lease_until__lte=now) | actions.due_to_wake()).exclude(
        Q(hinted_until__gt=now) | Q(pk=skipping)
    )
    # Neither a cordoned node nor a person waits behind a heap of automatic stops.
    urgency = Case(When(Q(pk__in=actions.draining().values("pk")) | ~Q(by_hand=""), then=0), default=1)
    chosen = dict(ready.order_by(urgency, Coalesce("lease_until", "wake_at"), "id").values_list("pk", "state")[:free])
    # A message expires when its place does, so an action never has two that count.
    actions.filter(pk__in=chosen).update(hinted_until=now + LEASE)
    for action_id, state in chosen.items():
        enqueue_on_commit(EXECUTE if state == State.RUNNING else WAKE, action_id)
