"""Takes up a running action, or its revert. Any worker can go on wherever another one died."""

from contextlib import suppress
from uuid import uuid4

from django.utils import timezone

from actions.models import Action, State
from actions.runner.node_run import NodeRun
from actions.runner.stop_run import StopRun
from core import logs
from core.db.leases import LEASE, LeaseLost, renewing


def execute(action_id: int) -> None:
    now, lease_id = timezone.now(), uuid4()
    running = Action.objects.filter(pk=action_id, state=State.RUNNING)
    if not running.filter(lease_until__lte=now).update(lease_id=lease_id, lease_until=now + LEASE):
        return
    action = Action.objects.select_related("cluster").get(pk=action_id)
    run = StopRun(action) if action.is_stop else NodeRun(action)
    with (
        logs.about(cluster=action.cluster, action_id=action.uuid),
        renewing(running.filter(lease_id=lease_id)),
        suppress(LeaseLost),
    ):
        if action.revert_requested_at:
            run.revert()
        else:
            run.carry_out()
