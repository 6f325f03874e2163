import logging

from celery import signals
from django.apps import AppConfig
from django.conf import settings


class MonitoringConfig(AppConfig):
    name = "portal.monitoring"

    def ready(self) -> None:
        from portal.monitoring import heartbeats, logs

        if settings.LOG_FORMAT == "json":
            logging.captureWarnings(True)
        signals.setup_logging.connect(logs.keep_django_logging)
        signals.worker_ready.connect(heartbeats.start_worker)
        signals.worker_shutdown.connect(heartbeats.stop)
        signals.beat_init.connect(heartbeats.start_beat)
