from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('actions', '0007_running_since'),
    ]

    operations = [
        migrations.AddField(
            model_name='action',
            name='stuck_cause',
            field=models.CharField(blank=True, choices=[('below_minimum', 'Below its minimum'), ('cannot_start', 'Cannot start'), ('blocked', 'Blocked by other gangs')], default='', max_length=20),
        ),
    ]
