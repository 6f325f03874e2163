"""Starts the notice of a stop once its owners are told, and tells them what happens through Kubernetes Events."""

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from actions import audience, gate
from actions.models import Action, ActionQuerySet, State
from actions.records import when
from clusters.connections.connect import kube_for
from clusters.connections.models import Cluster
from clusters.kube.manifests import timestamp
from clusters.kube.resources import EVENT
from core.errors import Unreachable
from core.options.models import Options


def under_notice(cluster: Cluster) -> ActionQuerySet:
    """The stops that owners are to hear of. During a pause there are none, since no stop is coming."""
    actions = cluster.actions.defer("evidence", "steps", "undo_steps", "memory")
    if gate.pause_reason(cluster, Options.current()):
        return actions.none()
    return actions.owing_notice() | actions.filter(state=State.SCHEDULED).exclude(notice_until=None)


def deliver(cluster: Cluster) -> None:
    """Post each notice as an Event. Where no message can carry it, that starts it. The next pass tries again."""
    untold = list(under_notice(cluster).exclude(notice_started=True, notice_delivered=True))
    owing = cluster.actions.owing_notice().filter(audience.notice_goes_by_message())
    by_message = set(owing.values_list("pk", flat=True)) if untold else set()
    for action in untold:
        is_the_only_way = action.owes_notice and action.pk not in by_message
        if action.notice_delivered and not is_the_only_way:
            continue
        message = (
            f"{action.reason} The policy {action.policy_name} will stop it from {earliest_stop(action)}"
            f" unless {action.way_out}. {''.join(f'{loss} ' for loss in action.losses)}"
            f"To keep it, {'snooze the stop' if action.may_be_snoozed else 'ask for an exemption'}: {link_to(action)}"
        )
        error = post_event(action, "IdleStopScheduled", message, warning=True)
        Action.objects.filter(pk=action.pk).update(notice_delivered=not error, notice_error=error)
        if is_the_only_way and error:
            leave_to_a_person(action, "The Event could not be posted, and its workspace has no channel.")
        elif is_the_only_way:
            start(action)


@transaction.atomic
def start(action: Action) -> None:
    """The whole notice runs from now, however long it took to tell the owners."""
    _locked(action).update(
        state=State.SCHEDULED, detail="", notice_started=True, notice_until=timezone.now() + action.notice
    )


def leave_to_a_person(action: Action, why: str) -> None:
    detail = f"Its notice has not reached its owners, so it needs approval until it does. {why}"
    if (action.state, action.detail) != (State.PENDING, detail):
        with transaction.atomic():
            _locked(action).update(state=State.PENDING, detail=detail)


def _locked(action: Action) -> ActionQuerySet:
    """Empty if it has been decided or paused meanwhile, or has had its notice."""
    return under_notice(gate.lock(action.cluster_id)).owing_notice().filter(pk=action.pk)


def earliest_stop(action: Action) -> str:
    return when(action.due_at or action.stop_from)


def link_to(action: Action) -> str:
    return settings.PUBLIC_URL + reverse("action-detail", args=[action.uuid])


def post_event(action: Action, reason: str, message: str, *, warning: bool = False) -> str:
    """Returns what went wrong, if anything."""
    now = timestamp(timezone.now())
    event = {
        "metadata": {"generateName": "gpuportal-", "namespace": action.namespace},
        "involvedObject": {
            "apiVersion": action.target_api_version,
            "kind": action.target_kind,
            "namespace": action.namespace,
            "name": action.target_name,
            "uid": action.target_uid,
        },
        "reason": reason,
        "message": message,
        "type": "Warning" if warning else "Normal",
        "source": {"component": "gpuportal"},
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }
    try:
        kube_for(action.cluster).create(EVENT, event)
    except Unreachable as error:
        return str(error)
    return ""
