from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("actions", "0006_drop_progress_columns")]

    operations = [
        migrations.AddField("action", "running_since", models.DateTimeField(null=True)),
    ]
