from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("accounts", "0002_encrypt_storage_and_end_sessions")]

    operations = [
        migrations.AddField(
            model_name="token",
            name="apply_only",
            field=models.BooleanField(default=False, help_text="For a pipeline: it can only diff and apply files."),
        ),
    ]
