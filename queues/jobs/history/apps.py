from django.apps import AppConfig


class JobHistoryConfig(AppConfig):
    name = "queues.jobs.history"
    label = "job_history"
