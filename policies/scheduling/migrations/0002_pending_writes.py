"""Moves the intents of unfinished writes from their targets to the table of pending writes."""

from datetime import timedelta
from typing import Any

from django.db import migrations

CONFIG_MAP = {"api_version": "v1", "kind": "ConfigMap", "plural": "configmaps", "namespaced": True}
LEASE = timedelta(minutes=2)


def move_intents(apps: Any, schema_editor: Any) -> None:
    PendingWrite, Target = apps.get_model("writes", "PendingWrite"), apps.get_model("scheduling", "Target")
    for target in Target.objects.exclude(intent_policy=None):
        lock = f"configmaps./{target.namespace}/{target.config_map}"
        is_taken = PendingWrite.objects.filter(cluster_id=target.cluster_id, lock=lock).exists()
        owners = {"target_id": target.pk, "policy_id": target.intent_policy_id}
        PendingWrite.objects.create(
            cluster_id=target.cluster_id,
            lock=None if is_taken else lock,
            stored_target={"resource": CONFIG_MAP, "namespace": target.namespace, "name": target.config_map, "uid": ""},
            stored_actor=target.intent["actor"],
            intent={"type": "scheduler-config", **owners, **target.intent["intent"]},
            created_at=target.lease_until - LEASE,
        )


class Migration(migrations.Migration):
    dependencies = [("scheduling", "0001_initial"), ("writes", "0001_initial")]

    operations = [
        migrations.RunPython(move_intents),
        *(migrations.RemoveField("target", name) for name in ("lease", "lease_until", "intent", "intent_policy")),
    ]
