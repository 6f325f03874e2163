from typing import Any

from django.db import migrations


def erase(apps: Any, schema_editor: Any) -> None:
    """Both databases keep overwritten rows in their files until these are written anew."""
    if schema_editor.connection.vendor == "sqlite":
        schema_editor.execute("VACUUM")
        schema_editor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    else:
        for model in ("config.PolicyVersion", "accounts.Workspace", "audit.Entry"):
            schema_editor.execute(f"VACUUM FULL {schema_editor.quote_name(apps.get_model(model)._meta.db_table)}")


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("config", "0003_encrypt_versions"), ("accounts", "0002_encrypt_storage_and_end_sessions")]

    operations = [migrations.RunPython(erase)]
