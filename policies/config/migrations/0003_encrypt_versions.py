import json
from typing import Any

from django.db import migrations

from core.db.encryption import encrypt
from core.documents.credentials import hide_for_storing


def encrypt_versions(apps: Any, schema_editor: Any) -> None:
    versions = apps.get_model("config", "PolicyVersion").objects
    for pk, text, stored in list(
        versions.exclude(encrypted_document="").values_list("pk", "encrypted_document", "data_json")
    ):
        data = json.loads(stored)
        versions.filter(pk=pk).update(
            encrypted_document=encrypt(json.dumps([text, data])), data_json=json.dumps(hide_for_storing(data))
        )


def hide_in_audit_log(apps: Any, schema_editor: Any) -> None:
    """Variables' values, and passwords inside addresses, were not hidden when these were written."""
    entries = apps.get_model("audit", "Entry").objects.filter(object_type__in=("config-policy", "workspace"))
    for pk, *states in list(entries.values_list("pk", "before", "after")):
        if (hidden := hide_for_storing(states)) != states:
            entries.filter(pk=pk).update(before=hidden[0], after=hidden[1])


class Migration(migrations.Migration):
    dependencies = [("config", "0002_version_by_admin"), ("audit", "0001_initial")]

    operations = [
        migrations.RenameField("policyversion", "text", "encrypted_document"),
        migrations.RunPython(encrypt_versions),
        migrations.RunPython(hide_in_audit_log),
    ]
