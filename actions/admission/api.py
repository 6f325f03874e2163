from rest_framework import serializers

from actions.admission.models import Violation
from actions.admission.tables import ViolationFilter
from core.api.views import ReadOnlyViewSet


class ViolationSerializer(serializers.ModelSerializer[Violation]):
    cluster = serializers.CharField(source="cluster.name")
    workspace = serializers.CharField(allow_null=True)
    workload = serializers.UUIDField(source="workload.uuid", allow_null=True)

    class Meta:
        model = Violation
        fields = [
            *("uuid", "cluster", "workspace", "namespace", "kind", "name", "workload", "outcome", "message"),
            *("requested_by", "count", "first_seen_at", "last_seen_at", "resolved_at"),
        ]


class ViolationViewSet(ReadOnlyViewSet):
    queryset = Violation.objects.all()
    serializer_class = ViolationSerializer
    filterset_class = ViolationFilter
    ordering_fields = ["last_seen_at", "count", "namespace", "name"]
    visible_rows = Violation.objects.visible_to
