from typing import Any

from django.core.management import CommandError
from django.core.management.commands import loaddata

from core.audit.models import Entry


class Command(loaddata.Command):
    """Django's loaddata overwrites rows with the same id, even in the audit log. So it needs an empty database."""

    def handle(self, *fixtures: str, **options: Any) -> None:
        if Entry.objects.using(options["database"]).exists():
            raise CommandError(
                "This database has been used, and loading would overwrite its audit log. "
                "Load into an empty one, straight after `migrate`."
            )
        super().handle(*fixtures, **options)
