from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('jobs', '0003_waiting'),
    ]

    operations = [
        migrations.AlterField(
            model_name='job',
            name='cause',
            field=models.CharField(blank=True, choices=[('scheduler_missing', 'No such scheduler'), ('scheduler_down', 'Scheduler down'), ('no_allocate', 'Scheduler places nothing'), ('no_pod_group', 'No PodGroup'), ('queue_missing', 'Queue missing'), ('queue_closed', 'Queue closed'), ('queue_not_ready', 'Queue not ready'), ('queue_tree_invalid', 'Queue hierarchy invalid'), ('priority_class_missing', 'PriorityClass missing'), ('volume_claim_missing', 'Volume claim missing'), ('pods_refused', 'Pods refused'), ('no_matching_node', 'No matching node'), ('never_fits', 'Could never fit'), ('queue_cap', "Over the queue's cap"), ('namespace_quota', 'Over a namespace quota'), ('gang_does_not_fit', 'No room on the nodes'), ('queue_share', "Over the queue's share"), ('higher_priority', 'Behind higher priority'), ('overcommitted', 'Cluster overcommitted'), ('too_few_pods', 'Too few pods'), ('cannot_start', 'Cannot start'), ('starting', 'Starting'), ('config_rejected', 'Configuration rejected'), ('unknown', 'Unknown cause')], max_length=30),
        ),
    ]
