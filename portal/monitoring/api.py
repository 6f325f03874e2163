from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from actions.approvals.api import PassSerializer
from core.api.serializers import texts
from core.api.views import PortalView
from portal.monitoring.status import status_for


class ProcessSerializer(serializers.Serializer[Any]):
    role = serializers.CharField(help_text="worker or beat.")
    name = serializers.CharField()
    alive = serializers.BooleanField(source="is_alive")
    started_at = serializers.DateTimeField()
    seen_at = serializers.DateTimeField()


class ClusterPassesSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(source="cluster.name")
    observed_at = serializers.DateTimeField(source="cluster.observed_at", allow_null=True)
    passes_stopped = serializers.BooleanField()
    last_pass = PassSerializer(allow_null=True)


class PortalStatusSerializer(serializers.Serializer[Any]):
    problems = texts(help_text="Empty when all is well.")
    processes = ProcessSerializer(many=True)
    clusters = ClusterPassesSerializer(many=True)
    failing_channels = texts()


class StatusView(PortalView):
    @extend_schema(responses=PortalStatusSerializer)
    def get(self, request: Request) -> Response:
        """Workers, beat and each cluster's last pass. For platform roles."""
        return Response(PortalStatusSerializer(status_for(self.actor)).data)
