import json
from typing import Any

from django.db import migrations, models
from django.utils import timezone

from core.db.encryption import encrypt
from core.documents.credentials import hide_credentials


def encrypt_storage(apps: Any, schema_editor: Any) -> None:
    workspaces = apps.get_model("accounts", "Workspace").objects
    for pk, storage in list(workspaces.values_list("pk", "shown_storage")):
        if (shown := hide_credentials(storage)) != storage:
            workspaces.filter(pk=pk).update(shown_storage=shown, encrypted_storage=encrypt(json.dumps(storage)))


def shut_out_inactive_users(apps: Any, schema_editor: Any) -> None:
    apps.get_model("accounts", "User").objects.filter(is_active=False).update(session_number=1)
    apps.get_model("accounts", "Token").objects.filter(user__is_active=False).update(expires_at=timezone.now())


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial")]

    operations = [
        migrations.AddField("user", "session_number", models.PositiveIntegerField(default=0, editable=False)),
        migrations.RenameField("workspace", "checkpoint_storage", "shown_storage"),
        migrations.AlterField("workspace", "shown_storage", models.JSONField(blank=True, editable=False, null=True)),
        migrations.AddField("workspace", "encrypted_storage", models.TextField(blank=True, editable=False)),
        migrations.RunPython(encrypt_storage),
        migrations.RunPython(shut_out_inactive_users),
    ]
