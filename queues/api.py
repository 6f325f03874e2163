from collections.abc import Mapping
from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field, inline_serializer
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response

from actions.admission.services import why_not_enforced
from clusters.api_fields import Cards, ClusterField
from clusters.connections.models import Cluster
from clusters.what_if.serializers import WhatIfSerializer
from core.api.serializers import EditableSerializer, StrictSerializer, parsed
from core.api.views import EditableViewSet
from queues import services, sync
from queues.jobs.models import STATUSES
from queues.models import Queue, QueueState
from queues.preview import preview_queue
from queues.spec import ADVANCED_FIELDS
from queues.tables import QueueFilter
from queues.usage import Figures, figures_for

JobCounts = inline_serializer("JobCounts", {name: serializers.IntegerField() for name in STATUSES})


class AmountsField(serializers.DictField):
    """Resources and their quantities. Volcano's own `{resource: {...}}` for a guarantee is understood too."""

    def __init__(self, **options: Any) -> None:
        super().__init__(child=serializers.CharField(), required=False, **options)

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and list(data) == ["resource"] and isinstance(data["resource"], Mapping):
            data = data["resource"]
        if not isinstance(data, Mapping):
            self.fail("not_a_dict", input_type=type(data).__name__)
        # The service checks each amount, with a message that names its resource.
        return dict(data)


class NamesField(serializers.ListField):
    child = serializers.CharField()

    def run_child_validation(self, data: Any) -> Any:
        if not all(isinstance(name, str) and name.isprintable() for name in data):
            raise serializers.ValidationError("Give a list of names, as text.")
        return data


class AllocatedSerializer(serializers.Serializer[Any]):
    """Workspace roles get only `gpus`, which is then what their own running jobs hold."""

    cpu = serializers.FloatField(source="allocated.cpu", allow_null=True, help_text="Cores.")
    memory = serializers.IntegerField(source="allocated.memory", allow_null=True, help_text="Bytes.")
    vgpu = serializers.IntegerField(source="allocated.vgpu", allow_null=True)
    gpus = Cards(source="allocated.gpus", help_text="A slice or a share counts as its part of a card.")
    reliable = serializers.BooleanField(help_text="False with several schedulers, which overwrite one another.")


class QueueSerializer(EditableSerializer):
    cluster = ClusterField()
    name = serializers.CharField(help_text="Fixed once the queue exists.")
    alias = serializers.CharField(required=False, allow_blank=True)
    weight = serializers.IntegerField(required=False)
    recyclable = serializers.BooleanField(
        required=False, help_text="Whether policies may stop work in it. Left out, it starts as `reclaimable`."
    )
    workspaces = NamesField(source="figures.workspaces", required=False, help_text="None means anyone.")
    reclaimable = serializers.BooleanField(
        source="spec.reclaimable",
        required=False,
        help_text="Whether other queues may reclaim what it borrowed. Left out, it starts as `recyclable`.",
    )
    capability = AmountsField(source="spec.capability")
    effective_capability = serializers.DictField(
        source="effective_spec.capability",
        child=serializers.CharField(),
        read_only=True,
        help_text="What Volcano enforces now: `capability`, with any cap that an approved request has raised.",
    )
    effective_weight = serializers.IntegerField(
        source="effective_spec.weight", read_only=True, help_text="`weight`, unless it is lowered for a time."
    )
    guarantee = AmountsField(source="spec.guarantee")
    deserved = AmountsField(source="spec.deserved")
    priority = serializers.IntegerField(source="spec.priority", required=False)
    parent = serializers.CharField(source="figures.parent", required=False, allow_blank=True, max_length=253)  # type: ignore[assignment]
    state = serializers.ChoiceField(QueueState.choices, read_only=True)
    creator = serializers.CharField(source="figures.creator", read_only=True, help_text="Empty if made elsewhere.")
    allocated = AllocatedSerializer(source="figures", read_only=True)
    gpu_devices = serializers.IntegerField(
        source="figures.gpu_devices", read_only=True, help_text="Allocated, as its cap on GPUs counts them."
    )
    jobs = serializers.SerializerMethodField()
    share_percent = serializers.FloatField(source="figures.share_percent", read_only=True, allow_null=True)
    ignored = serializers.DictField(
        source="figures.source.ignored",
        child=serializers.CharField(),
        read_only=True,
        help_text="By field: why the live scheduler configuration gives it no effect.",
    )
    synced_at = serializers.DateTimeField(source="figures.source.synced_at", read_only=True, allow_null=True)
    stale = serializers.BooleanField(
        source="figures.source.is_stale", read_only=True, help_text="The cluster did not answer the last sync."
    )
    warnings = serializers.SerializerMethodField(help_text="In the response to a save: what is not enforced, and why.")

    class Meta:
        model = Queue
        fields = [
            *("uuid", "cluster", "name", "alias", "weight", "recyclable", "workspaces", *ADVANCED_FIELDS),
            *("state", "creator", "allocated", "gpu_devices", "jobs", "share_percent", "ignored", "synced_at", "stale"),
            *("effective_capability", "effective_weight", "warnings", "version", "created_at", "updated_at"),
        ]

    @extend_schema_field(JobCounts)
    def get_jobs(self, queue: Any) -> dict[str, int]:
        return {name: summary.count for name, summary in queue.figures.jobs.items()}

    def get_warnings(self, queue: Any) -> list[str]:
        is_save = self.context["request"].method not in SAFE_METHODS
        why = why_not_enforced(queue.cluster) if is_save and queue.figures.workspaces else ""
        return [f"Its workspaces are not enforced in {queue.cluster}: {why}"] if why else []

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        nested = attrs.pop("spec", {}) | attrs.pop("figures", {})
        return super().validate(attrs | nested)

    def to_representation(self, queue: Any) -> Any:
        known: dict[int, Figures] = self.context.get("figures") or figures_for(self.context["view"].actor, [queue])
        queue.figures = known[queue.pk]
        return super().to_representation(queue)


class ShareSerializer(serializers.Serializer[Any]):
    """`expected` figures are shares under what every queue asks for now. The others assume that all are busy."""

    name = serializers.CharField()
    percent_before = serializers.FloatField(allow_null=True)
    percent_after = serializers.FloatField(allow_null=True)
    gpus_before = serializers.FloatField(allow_null=True)
    gpus_after = serializers.FloatField(allow_null=True)
    expected_gpus_before = serializers.FloatField(allow_null=True)
    expected_gpus_after = serializers.FloatField(allow_null=True)


class SharesSerializer(serializers.Serializer[Any]):
    gpus = serializers.IntegerField(help_text="In the whole cluster, at the last pass.")
    shares = ShareSerializer(many=True)
    ignored = serializers.DictField(child=serializers.CharField())
    what_if = WhatIfSerializer()


COMMANDED = extend_schema(request=None, responses={200: QueueSerializer, 202: QueueSerializer})


class QueueViewSet(EditableViewSet):
    queryset = Queue.objects.all()
    serializer_class = QueueSerializer
    filterset_class = QueueFilter
    ordering_fields = ["name", "alias", "weight", "recyclable", "state", "created_at"]
    create_service = services.create_queue
    update_service = services.update_queue
    delete_service = services.delete_queue

    def visible(self) -> Any:
        return Queue.objects.visible_to(self.actor).select_related("cluster")

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """Syncs with each cluster first. One that does not answer within 2 seconds has its queues marked `stale`."""
        sync.before_listing()
        queues = self.paginate_queryset(self.filter_queryset(self.visible())) or []
        context = {**self.get_serializer_context(), "figures": figures_for(self.actor, queues)}
        return self.get_paginated_response(QueueSerializer(queues, many=True, context=context).data)

    def retrieve(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        sync.before_listing()
        return super().retrieve(request, *args, **kwargs)

    @COMMANDED
    @action(detail=True, methods=["post"])
    def open(self, request: Request, uuid: str) -> Response:
        """Let it take jobs again. 202 means that Volcano's controller has not yet acted on the Command."""
        return self._set_open(is_open=True)

    @COMMANDED
    @action(detail=True, methods=["post"])
    def close(self, request: Request, uuid: str) -> Response:
        """Refuse new jobs. Running jobs continue. 202 means that Volcano's controller has not yet acted."""
        return self._set_open(is_open=False)

    @extend_schema(responses=SharesSerializer, operation_id="queues_preview_new")
    @action(detail=False, methods=["post"], url_path="preview")
    def preview_new(self, request: Request) -> Response:
        """Show each queue's share, and what would happen, if this queue were added. Nothing is saved."""
        fields = parsed(QueueSerializer, request.data)
        return self._preview(fields["cluster"], None, fields)

    @extend_schema(responses=SharesSerializer)
    @action(detail=True, methods=["post"], url_path="preview")
    def preview_edit(self, request: Request, uuid: str) -> Response:
        """The same for changes to a queue."""
        queue = self.get_object()
        return self._preview(queue.cluster, queue, parsed(QueueSerializer, request.data, partial=True))

    def _set_open(self, *, is_open: bool) -> Response:
        queue = self.get_object()
        parsed(StrictSerializer, self.request.data)
        done = services.set_open(self.actor, queue, is_open=is_open)
        shown = self.get_serializer(self.get_object()).data
        return Response(shown, status.HTTP_200_OK if done else status.HTTP_202_ACCEPTED)

    def _preview(self, cluster: Cluster, queue: Queue | None, fields: dict[str, Any]) -> Response:
        return Response(SharesSerializer(preview_queue(self.actor, cluster, queue, fields)).data)
