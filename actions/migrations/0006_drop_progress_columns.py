from django.db import migrations

# 0005 has copied these, except `put_back_quickly`, which follows from an action's state and times.
DROPPED = (
    *("step_began_at", "advanced_at", "step_waits", "undo_steps_done", "failure", "pod_uids"),
    *("revert_requested_by", "revert_requested_by_policy", "put_back_quickly"),
)


class Migration(migrations.Migration):
    """PostgreSQL may refuse to alter a table in the transaction that updated its rows, so this stands alone."""

    dependencies = [("actions", "0005_progress")]

    operations = [migrations.RemoveField("action", name) for name in DROPPED]
