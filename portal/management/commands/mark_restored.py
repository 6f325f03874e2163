from typing import Any
from uuid import uuid4

from django.contrib.sessions.models import Session
from django.core.management import BaseCommand, CommandError
from django.db import transaction

from core.accounts.actor import Actor
from core.audit import services as audit
from core.audit.models import Entry
from portal.admin.options.services import update_options

ACTOR = Actor.system("command line")


class Command(BaseCommand):
    help = "After a restore, before the first start: pause automation, end all sessions, and mark the audit log."

    @transaction.atomic
    def handle(self, *args: Any, **options: Any) -> str:
        last = Entry.objects.first()
        if last is None:
            raise CommandError("The audit log is empty, so no backup was restored into this database.")
        summary = (
            f"Restored a backup whose last entry is from {last.at:%d %b %Y %H:%M:%S} UTC. "
            "What happened after that is missing from this log."
        )
        audit.record(ACTOR, "restored", audit.Subject("database", uuid4(), "Database"), summary)
        update_options(ACTOR, automation_paused=True)
        Session.objects.all().delete()
        return f"{summary}\nAutomation is paused. Review the approvals, then turn it on again under Settings."
