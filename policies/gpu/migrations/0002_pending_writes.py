"""Moves the sync's unfinished writes to the table of pending writes."""

from typing import Any
from uuid import uuid5

from django.db import migrations

CRD_NAME = "gpupolicies.gpu.kubeon.io"
CRD = {
    "api_version": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "plural": "customresourcedefinitions",
}
GPU_POLICY = {"api_version": "gpu.kubeon.io/v1", "kind": "GpuPolicy", "plural": "gpupolicies"}


def with_removals(before: Any, after: Any) -> Any:
    """What the object has after the write, with None for each field that the write removes."""
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return after
    return dict.fromkeys(before) | {key: with_removals(before.get(key), value) for key, value in after.items()}


def move_writes(apps: Any, schema_editor: Any) -> None:
    PendingWrite = apps.get_model("writes", "PendingWrite")
    moved: list[object] = []
    for write in apps.get_model("gpu", "Write").objects.order_by("-pk"):
        # Repeated tries of one write get one audit entry.
        if (change := (write.cluster_id, write.name, write.verb, write.after)) in moved:
            continue
        moved.append(change)
        resource = CRD if write.name == CRD_NAME else GPU_POLICY
        lock = f"{resource['plural']}.{resource['api_version'].partition('/')[0]}//{write.name}"
        is_taken = PendingWrite.objects.filter(cluster_id=write.cluster_id, lock=lock).exists()
        PendingWrite.objects.create(
            cluster_id=write.cluster_id,
            lock=None if is_taken else lock,
            stored_target={
                "resource": resource | {"namespaced": False},
                "namespace": "",
                "name": write.name,
                "uid": "",
            },
            stored_actor=["portal", "system", ""],
            intent={
                "type": "log-entry",
                "object_type": "gpu-policy-resource",
                "object_uuid": str(uuid5(write.cluster.uuid, write.name)),
                "object_name": write.name,
                "verb": write.verb,
                "summary": write.summary,
                # The API server adds defaults to a CRD, which the write only seems to remove.
                "expected": write.after if resource is CRD else with_removals(write.before, write.after),
                "before": write.before,
                "after": write.after,
            },
            created_at=write.begun_at,
        )


class Migration(migrations.Migration):
    dependencies = [("gpu", "0001_initial"), ("writes", "0001_initial")]

    operations = [migrations.RunPython(move_writes), migrations.DeleteModel("Write")]
