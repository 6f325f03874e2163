"""Rows of actions, for tests that need no cluster."""

from uuid import uuid4

from django.utils import timezone

from actions.models import Action
from actions.steps.base import to_json
from clusters.adapters.steps.base import Ref
from clusters.adapters.steps.stops import SetField
from clusters.kube.resources import DEPLOYMENT


def make_action(cluster, name="app", **fields):
    now = timezone.now()
    usual = {"target_api_version": "apps/v1", "target_kind": "Deployment", "namespace": "research", "gpus": 1}
    usual |= {"policy_type": "recycle-strategy", "policy_uuid": uuid4(), "policy_name": "idle", "policy_version": 1}
    usual |= {"state": "pending", "mode": "approve", "reason": "It is idle.", "idle_since": now, "stop_from": now}
    usual |= {"steps": scale_to_zero(name)}
    return Action.objects.create(cluster=cluster, target_name=name, target_uid=uuid4().hex, **usual | fields)


def scale_to_zero(name):
    return to_json([SetField(Ref(DEPLOYMENT, "research", name, "uid"), ("spec", "replicas"), 1, 0)])


def set_progress(**fields):
    """Sets fields of `Progress`, or columns, on every action."""
    for action in Action.objects.all():
        Action.objects.filter(pk=action.pk).update(**action.as_columns(**fields))
