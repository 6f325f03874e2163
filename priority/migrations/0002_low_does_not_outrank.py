import django.core.validators
from django.db import migrations, models


def lower(apps, schema_editor):
    """Work without a class has priority 0. The next pass replaces the PriorityClass in each cluster."""
    policies = apps.get_model("priority", "PriorityPolicy").objects
    policies.filter(low_value__gt=0).update(low_value=0, version=models.F("version") + 1)


class Migration(migrations.Migration):
    dependencies = [("priority", "0001_initial")]

    operations = [
        migrations.AlterField(
            model_name="prioritypolicy",
            name="low_value",
            field=models.IntegerField(
                default=0,
                help_text="The value of gpuportal-low. One above 0 is saved as 0.",
                validators=[
                    django.core.validators.MinValueValidator(-2147483648),
                    django.core.validators.MaxValueValidator(1000000000),
                ],
            ),
        ),
        migrations.RunPython(lower, migrations.RunPython.noop),
    ]
