from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('notifications', '0002_request_topic'),
    ]

    operations = [
        migrations.AlterField(
            model_name='delivery',
            name='topic',
            field=models.CharField(choices=[('notice', 'Notice'), ('stopped', 'Stopped'), ('stuck', 'Stuck'), ('put_back', 'Put back'), ('waiting', 'Waiting for approval'), ('failure', 'Failure'), ('alarm', 'Alarm'), ('request', 'Request'), ('test', 'Test')], max_length=10),
        ),
    ]
