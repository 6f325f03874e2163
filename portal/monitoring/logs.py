"""Sends the lines of Celery, gunicorn and the audit log to the portal's log."""

import logging
import os
from typing import Any

from django.db import transaction
from gunicorn.glogging import Logger

from core.logs import JsonFormatter

logger = logging.getLogger("portal.audit")


def keep_django_logging(**_: Any) -> None:
    """Celery replaces the log handlers with its own, unless its signal has a receiver."""


def log_entry(instance: Any, raw: bool = False, **_: Any) -> None:
    if raw:
        return
    level = logging.WARNING if instance.outcome == "failed" else logging.INFO
    fields = {"cluster": instance.cluster, "event": instance.event}
    if instance.object_type == "action":
        fields["action_id"] = instance.object_uuid
    summary = " ".join(instance.summary.split())
    transaction.on_commit(lambda: logger.log(level, "%s: %s", instance.actor, summary, extra=fields))


class GunicornLogger(Logger):
    """Formats the log of a gunicorn master process, which never loads Django."""

    def setup(self, cfg: Any) -> None:
        super().setup(cfg)
        if os.environ.get("GPUPORTAL_LOG_FORMAT") == "json":
            for handler in self.error_log.handlers:
                handler.setFormatter(JsonFormatter())
