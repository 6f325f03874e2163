from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from clusters.api_fields import Cards, OwnerField
from clusters.workloads.models import Workload
from clusters.workloads.priorities import PriorityLabelField
from core.api.serializers import texts
from core.api.views import ReadOnlyViewSet
from queues.jobs.explain import explain
from queues.jobs.models import CAUSE_CHOICES, Job
from queues.jobs.tables import JobFilter


class JobSerializer(serializers.ModelSerializer[Job]):
    cluster = serializers.CharField(source="cluster.name")
    workspace = serializers.CharField(allow_null=True)
    project = serializers.CharField(allow_null=True)
    workload = serializers.UUIDField(source="workload.uuid", allow_null=True)
    owner = OwnerField(source="workload.owner", help_text="The owner of its workload.")
    owner_user = serializers.CharField(source="workload.owner_user.username", allow_null=True)
    cause = serializers.CharField(
        help_text="The code of its main cause of waiting. Empty unless it or one of its pods waits."
    )
    priority_label = PriorityLabelField()
    observed_at = serializers.DateTimeField(allow_null=True)
    gpu_cards = Cards(help_text="`gpus` counts devices. Here a slice or a share is its part of a card.")

    class Meta:
        model = Job
        fields = [
            *("uuid", "cluster", "workspace", "project", "namespace", "name", "api_version", "kind", "uid", "queue"),
            *("status", "phase", "cause", "gpus", "min_members", "priority_class", "resumes_left", "workload"),
            *("priority_value", "priority_label", "gpu_cards", "created_at", "observed_at"),
            *("place", "pods_waiting", "gpus_waiting", "owner", "owner_user"),
        ]


class CauseSerializer(serializers.Serializer[Any]):
    cause = serializers.ChoiceField(CAUSE_CHOICES, allow_null=True, help_text="Null unless the job waits.")
    summary = serializers.CharField()
    remedy = serializers.CharField()
    resource = serializers.CharField(help_text="What the numbers count, such as nvidia.com/gpu.")
    numbers = serializers.DictField(help_text="By name. CPU is in cores and memory in bytes.")


class IdleWorkloadSerializer(serializers.ModelSerializer[Workload]):
    class Meta:
        model = Workload
        fields = ["uuid", "namespace", "name", "gpus", "idle_since", "spared_because"]


class JobAheadSerializer(serializers.ModelSerializer[Job]):
    class Meta:
        model = Job
        fields = ["uuid", "namespace", "name", "queue", "gpus", "priority_class"]


class JobEventSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField(help_text="Of the object that it is about.")
    name = serializers.CharField()
    reason = serializers.CharField()
    message = serializers.CharField()


class DiagnosisSerializer(CauseSerializer):
    waiting = serializers.BooleanField()
    remedy_url = serializers.CharField(help_text="The page for the remedy. Empty unless the caller may apply it.")
    place = serializers.IntegerField(allow_null=True, help_text="In its queue's line. The first is 1.")
    line_length = serializers.IntegerField(allow_null=True)
    pods_waiting = serializers.IntegerField()
    gpus_waiting = serializers.IntegerField()
    unchecked = serializers.CharField(help_text="What the portal does not check for this job, if anything.")
    other_causes = CauseSerializer(many=True)
    idle_workloads = IdleWorkloadSerializer(many=True, help_text="Those in its way that the caller may see.")
    hidden_idle_workloads = serializers.IntegerField()
    idle_is_enough = serializers.BooleanField(help_text="Whether it would start if all of them were stopped.")
    jobs_ahead = JobAheadSerializer(many=True)
    volcano_messages = texts()
    events = JobEventSerializer(many=True, help_text="Its newest warnings from Kubernetes.")
    scheduling_policy_url = serializers.CharField()
    observed_at = serializers.DateTimeField(allow_null=True)


class JobViewSet(ReadOnlyViewSet):
    queryset = Job.objects.all()
    serializer_class = JobSerializer
    filterset_class = JobFilter
    ordering_fields = ["name", "namespace", "queue", "status", "gpus", "priority_value", "created_at", "place"]
    visible_rows = Job.objects.visible_to

    @extend_schema(responses=DiagnosisSerializer)
    @action(detail=True)
    def diagnosis(self, request: Request, uuid: str) -> Response:
        """Why it waits, as of the last pass."""
        return Response(DiagnosisSerializer(explain(self.actor, self.get_object())).data)
