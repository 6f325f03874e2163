"""Written by hand: PostgreSQL alone has trigram indexes. Without one, a search reads the whole log."""

import logging

from django.db import DatabaseError, migrations, transaction

# It must be the text that `portal.admin.audit.filters.EntrySearch` looks in.
TEXT = " || ' ' || ".join(["summary", "object_name", "actor", "approved_by", "comment", "namespace", "event"])


def create(apps, editor):
    if editor.connection.vendor != "postgresql":
        return
    try:
        with transaction.atomic(editor.connection.alias):
            editor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
            editor.execute(f"CREATE INDEX audit_entry_search ON audit_entry USING gin (UPPER({TEXT}) gin_trgm_ops)")
    except DatabaseError as error:
        logging.getLogger(__name__).warning("Searching a long audit log will be slow without pg_trgm: %s", error)


def drop(apps, editor):
    editor.execute("DROP INDEX IF EXISTS audit_entry_search")


class Migration(migrations.Migration):
    dependencies = [("audit", "0001_initial")]
    operations = [migrations.RunPython(create, drop)]
