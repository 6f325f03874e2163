from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from actions.impact.serializers import PreviewSerializer
from clusters.api_fields import Cards
from core.api.serializers import EditableSerializer, Number, parsed
from core.api.views import EditableViewSet
from recycling import preview, services
from recycling.models import Strategy
from recycling.tables import StrategyFilter


class ReclaimedSerializer(serializers.Serializer[Any]):
    stops = serializers.IntegerField()
    gpus = Cards(source="gpus_reclaimed")


class StrategySerializer(EditableSerializer):
    name = serializers.CharField(
        required=False, allow_blank=True, max_length=200, help_text="Made from the type and scope if left out."
    )
    workspace = serializers.CharField(required=False, allow_null=True, help_text="For workspace and project types.")
    project = serializers.CharField(required=False, allow_null=True, help_text="One of that workspace's projects.")
    memory_below = Number(
        allow_null=True,
        help_text="Percent. Null leaves memory out, for model servers that hold it while unused.",
        error_messages={"required": "Give a percentage, or null to leave memory out."},
    )
    reclaimed = ReclaimedSerializer(source="*", read_only=True)

    class Meta:
        model = Strategy
        fields = ["uuid", *services.FIELDS, "reclaimed", "version", "created_at", "updated_at"]


class StrategyViewSet(EditableViewSet):
    queryset = Strategy.objects.all()
    serializer_class = StrategySerializer
    filterset_class = StrategyFilter
    ordering_fields = ["name", "type", "scope", "compute_below", "memory_below", "duration_hours", "mode", "created_at"]
    create_service = services.create_strategy
    update_service = services.update_strategy
    delete_service = services.delete_strategy
    visible_rows = Strategy.objects.visible_to

    @extend_schema(responses=PreviewSerializer, operation_id="recycle_strategies_preview_new")
    @action(detail=False, methods=["post"], url_path="preview")
    def preview_new(self, request: Request) -> Response:
        """What this strategy would stop now, and what it would spare and why. Nothing is saved."""
        return self._preview(None, parsed(StrategySerializer, request.data))

    @extend_schema(responses=PreviewSerializer)
    @action(detail=True, methods=["post"], url_path="preview")
    def preview_edit(self, request: Request, uuid: str) -> Response:
        """The same for a saved strategy, with any changes given."""
        return self._preview(self.get_object(), parsed(StrategySerializer, request.data, partial=True))

    def _preview(self, existing: Strategy | None, fields: dict[str, Any]) -> Response:
        result = preview.preview(self.actor, preview.draft(existing, fields))
        result.impact = preview.impact_of_saving(self.actor, existing, fields)
        return Response(PreviewSerializer(result).data)
