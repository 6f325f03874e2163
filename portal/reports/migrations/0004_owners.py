import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    """`owner` now means a person. The two fields about the workspace get new names, and keep their columns."""

    dependencies = [("reports", "0003_deleted_owner"), migrations.swappable_dependency(settings.AUTH_USER_MODEL)]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameField("usageday", "owner", "workspace_ref"),
                migrations.RenameField("usageday", "deleted_owner", "deleted_workspace"),
                migrations.AlterField(
                    "usageday",
                    "workspace_ref",
                    models.ForeignKey(
                        db_column="owner_id",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="accounts.workspace",
                    ),
                ),
                migrations.AlterField(
                    "usageday", "deleted_workspace", models.UUIDField(db_column="deleted_owner", null=True)
                ),
            ]
        ),
        migrations.AddField("usageday", "owner", models.TextField(blank=True, default="")),
        migrations.AddField(
            "usageday",
            "owner_user",
            models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
    ]
