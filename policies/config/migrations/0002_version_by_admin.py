from uuid import UUID

from django.conf import settings
from django.db import migrations, models


def mark(apps, schema_editor):
    """Only platform admins write global policies. For a workspace's, the author's present role is all that is known."""
    admins = apps.get_model(settings.AUTH_USER_MODEL).objects.filter(role="platform_admin").values("username")
    by_admin = models.Q(policy__scope=UUID(int=0)) | models.Q(author__in=admins)
    apps.get_model("config", "PolicyVersion").objects.filter(by_admin).update(by_admin=True)


class Migration(migrations.Migration):
    dependencies = [("config", "0001_initial"), migrations.swappable_dependency(settings.AUTH_USER_MODEL)]

    operations = [
        migrations.AddField(model_name="policyversion", name="by_admin", field=models.BooleanField(default=False)),
        migrations.RunPython(mark, migrations.RunPython.noop),
    ]
