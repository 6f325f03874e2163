from typing import Any

from rest_framework import serializers

from core.api.views import ReadOnlyViewSet
from queues.jobs.history.models import ENDINGS, EVICTED_BY, MOST_SHOWN, HistoryEntry, JobHistory
from queues.jobs.history.views import HistoryFilter


class HistoryEntrySerializer(serializers.ModelSerializer[HistoryEntry]):
    cause = serializers.CharField(
        help_text=f"Of an eviction: {', '.join(EVICTED_BY)}. Of a stop: policy, unknown. "
        f"Of an end: {', '.join(ENDINGS)}."
    )
    text = serializers.CharField()

    class Meta:
        model = HistoryEntry
        fields = ["kind", "at", "cause", "pods", "policy_name", "waited_seconds", "text"]


class JobHistorySerializer(serializers.ModelSerializer[JobHistory]):
    cluster = serializers.CharField(source="cluster.name")
    workspace = serializers.CharField(allow_null=True)
    project = serializers.CharField(allow_null=True)

    class Meta:
        model = JobHistory
        fields = [
            *("uuid", "cluster", "workspace", "project", "namespace", "name", "api_version", "kind", "uid", "queue"),
            *("gpus", "stage", "submitted_at", "started_at", "deleted_at"),
        ]


class JobHistoryDetailSerializer(JobHistorySerializer):
    entries = HistoryEntrySerializer(
        source="latest_entries", many=True, help_text=f"The latest {MOST_SHOWN}, oldest first."
    )

    class Meta(JobHistorySerializer.Meta):
        fields = [*JobHistorySerializer.Meta.fields, "entries"]


class JobHistoryViewSet(ReadOnlyViewSet):
    """A history has its job's UUID, and stays after the job is deleted."""

    queryset = JobHistory.objects.all()
    filterset_class = HistoryFilter
    ordering_fields = ["name", "namespace", "queue", "gpus", "submitted_at", "started_at"]
    visible_rows = JobHistory.objects.visible_to

    def get_serializer_class(self) -> Any:
        return JobHistorySerializer if self.action == "list" else JobHistoryDetailSerializer
