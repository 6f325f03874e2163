from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('workloads', '0004_gpu_fraction'),
    ]

    operations = [
        migrations.AddField(
            model_name='workload',
            name='stuck_announced_at',
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name='workload',
            name='stuck_cause',
            field=models.CharField(blank=True, choices=[('below_minimum', 'Below its minimum'), ('cannot_start', 'Cannot start'), ('blocked', 'Blocked by other gangs')], default='', max_length=20),
        ),
        migrations.AddField(
            model_name='workload',
            name='stuck_reason',
            field=models.TextField(blank=True, default=''),
        ),
        migrations.AddField(
            model_name='workload',
            name='stuck_since',
            field=models.DateTimeField(db_index=True, null=True),
        ),
    ]
