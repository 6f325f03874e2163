from django.db import migrations, models

import recycling.models


class Migration(migrations.Migration):
    dependencies = [("recycling", "0002_losses")]

    operations = [
        migrations.AddField(
            "strategy",
            "max_run_hours",
            models.FloatField(blank=True, null=True, validators=[recycling.models.validate_run_time]),
        ),
    ]
