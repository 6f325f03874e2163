from django.apps.registry import Apps
from django.db import migrations, models

TIMES = ("step_began_at", "advanced_at")
MOVED = (
    *TIMES,
    *("step_waits", "undo_steps_done", "failure", "pod_uids", "revert_requested_by", "revert_requested_by_policy"),
)


def gather(apps: Apps, schema_editor: object) -> None:
    actions = apps.get_model("actions", "Action").objects
    for pk, *values in list(actions.values_list("pk", *MOVED)):
        progress = {
            name: value.isoformat() if name in TIMES else value
            for name, value in zip(MOVED, values, strict=True)
            if value
        }
        if progress:
            actions.filter(pk=pk).update(stored_progress=progress)


class Migration(migrations.Migration):
    dependencies = [("actions", "0004_gpu_fraction")]

    operations = [
        migrations.AddField("action", "stored_progress", models.JSONField(default=dict)),
        migrations.RunPython(gather),
    ]
