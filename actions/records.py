"""How actions appear in the audit log."""

from datetime import datetime
from typing import Any

from django.utils import timezone

from actions.models import Action
from core.accounts.actor import Actor
from core.accounts.models import Workspace
from core.audit import services as audit

OBJECT_TYPE = "action"


def record(actor: Actor, verb: str, action: Action, summary: str, **details: Any) -> None:
    workspace = Workspace.objects.filter(namespaces__name=action.namespace).first()
    subject = audit.Subject(OBJECT_TYPE, action.uuid, action.target, workspace, action.cluster.name, action.namespace)
    # The approval was for making the change, and says nothing of a snooze or a resume.
    was_approved = action.approved_at and not action.by_hand and verb in ("approved", "done", "failed")
    approved_by = action.decided_by if was_approved else ""
    audit.record(actor, verb, subject, summary, approved_by=approved_by, **details)


def changes(action: Action, *, undone: bool = False) -> dict[str, dict[str, Any]]:
    """Return the `before` and `after` of an entry, by object and field."""
    was: dict[str, Any] = {}
    became: dict[str, Any] = {}
    for step in action.planned_steps:
        for target, fields in step.changes().items():
            for field, (before, after) in fields.items():
                was.setdefault(target, {})[field], became.setdefault(target, {})[field] = before, after
    return {"before": became, "after": was} if undone else {"before": was, "after": became}


def when(moment: datetime) -> str:
    return f"{timezone.localtime(moment):%d %b %H:%M %Z}"
