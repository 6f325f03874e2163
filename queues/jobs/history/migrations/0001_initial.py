import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('clusters', '0002_gpu_fraction'),
    ]

    operations = [
        migrations.CreateModel(
            name='JobHistory',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('uuid', models.UUIDField(editable=False, unique=True)),
                ('uid', models.TextField()),
                ('api_version', models.TextField()),
                ('kind', models.TextField()),
                ('namespace', models.CharField(db_index=True, max_length=63)),
                ('name', models.TextField()),
                ('queue', models.TextField()),
                ('gpus', models.PositiveBigIntegerField(default=0, verbose_name='GPUs')),
                ('stage', models.CharField(choices=[('waiting', 'Waiting'), ('running', 'Running'), ('stopped', 'Stopped'), ('ended', 'Ended')], max_length=10)),
                ('submitted_at', models.DateTimeField(db_index=True)),
                ('started_at', models.DateTimeField(help_text='Its first known start.', null=True)),
                ('deleted_at', models.DateTimeField(db_index=True, help_text='When a pass first missed it.', null=True)),
                ('workload_uid', models.TextField(blank=True)),
                ('pod_uids', models.JSONField(default=list)),
                ('cluster', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='job_histories', to='clusters.cluster')),
            ],
            options={
                'verbose_name_plural': 'job histories',
                'ordering': ['-submitted_at', '-id'],
            },
        ),
        migrations.CreateModel(
            name='HistoryEntry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('submitted', 'Submitted'), ('started', 'Started'), ('evicted', 'Evicted'), ('interrupted', 'Interrupted'), ('stopped', 'Stopped'), ('resumed', 'Resumed'), ('ended', 'Ended')], max_length=12)),
                ('at', models.DateTimeField()),
                ('cause', models.CharField(blank=True, max_length=20)),
                ('pods', models.PositiveIntegerField(default=0, help_text='How many were evicted.')),
                ('policy_name', models.TextField(blank=True)),
                ('waited_seconds', models.BigIntegerField(help_text='From its submission to its first start, if known.', null=True)),
                ('job', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='entries', to='job_history.jobhistory')),
            ],
            options={
                'verbose_name_plural': 'history entries',
            },
        ),
        migrations.AddConstraint(
            model_name='jobhistory',
            constraint=models.UniqueConstraint(fields=('cluster', 'uid'), name='one_history_per_job'),
        ),
        migrations.AddIndex(
            model_name='historyentry',
            index=models.Index(fields=['kind', 'at'], name='job_history_kind_e116d9_idx'),
        ),
    ]
