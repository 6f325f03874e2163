from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.accounts.actor import Actor
from core.api.lists import check_query
from core.api.serializers import StrictSerializer, parsed
from core.api.views import ReadOnlyViewSet
from core.audit import export, services
from core.audit.models import Entry
from portal.admin.audit.filters import EntryFilters
from portal.admin.audit.views import revert_message


class EntrySerializer(serializers.ModelSerializer[Entry]):
    can_revert = serializers.SerializerMethodField(help_text="Whether the caller may revert this entry now.")

    class Meta:
        model = Entry
        fields = [*export.FIELDS, "reversible", "can_revert"]

    def to_representation(self, instance: Entry) -> dict[str, Any]:
        return export.shown_to(Actor.of(self.context["request"]), super().to_representation(instance))

    def get_can_revert(self, entry: Entry) -> bool:
        return services.offers_revert(Actor.of(self.context["request"]), entry)


class AuditViewSet(ReadOnlyViewSet):
    """Every change, by a person, a token or a policy. Newest first."""

    queryset = Entry.objects.none()
    serializer_class = EntrySerializer
    filterset_class = EntryFilters
    ordering_fields = ["at", "actor", "event", "object_type", "object_name", "workspace", "cluster", "outcome"]
    visible_rows = services.visible_entries

    @extend_schema(request=None, responses=inline_serializer("Reverted", {"detail": serializers.CharField()}))
    @action(detail=True, methods=["post"])
    def revert(self, request: Request, uuid: str) -> Response:
        """Undo what the entry records. An action on a cluster is undone by a worker a moment later."""
        entry = self.get_object()
        parsed(StrictSerializer, request.data)
        services.revert(self.actor, entry)
        return Response({"detail": revert_message(entry)})

    @extend_schema(
        filters=True,
        parameters=[OpenApiParameter("format", enum=["csv", "json"], default="csv")],
        responses={(200, "text/csv"): OpenApiTypes.STR, (200, "application/json"): OpenApiTypes.ANY},
    )
    @action(detail=False)
    def export(self, request: Request) -> StreamingHttpResponse:
        """Download every entry that matches the filters."""
        check_query(request, ["format"], filtered_by=self)
        return export.download(
            self.actor, self.filter_queryset(self.get_queryset()), request.query_params.get("format", "csv")
        )
