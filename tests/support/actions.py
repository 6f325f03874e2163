"""Rows of actions, for tests that need no cluster."""

from uuid import uuid4

from django.utils import timezone

from actions.models import Action


def make_action(cluster, name="app", **fields):
    now = timezone.now()
    usual = {"target_api_version": "apps/v1", "target_kind": "Deployment", "namespace": "research", "gpus": 1}
    usual |= {"policy_type": "recycle-strategy", "policy_uuid": uuid4(), "policy_name": "idle", "policy_version": 1}
    usual |= {"state": "pending", "mode": "approve", "reason": "It is idle.", "idle_since": now, "stop_from": now}
    return Action.objects.create(cluster=cluster, target_name=name, target_uid=uuid4().hex, steps=[], **usual | fields)
