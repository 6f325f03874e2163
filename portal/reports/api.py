from typing import Any

from django.core.exceptions import ValidationError
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core.accounts.actor import Actor
from core.api.lists import check_query
from core.api.views import PortalView
from portal.reports.report import DEFAULT_DAYS, GROUPINGS, NAME_FILTERS, Report, ReportForm, download, report_for

PARAMETERS = [
    OpenApiParameter("start", OpenApiTypes.DATE, description=f"By default, the report covers {DEFAULT_DAYS} days."),
    OpenApiParameter("end", OpenApiTypes.DATE, description="The last day. Today by default."),
    OpenApiParameter("by", enum=list(GROUPINGS), default="day"),
    *(OpenApiParameter(name) for name in NAME_FILTERS),
]


class ReportLineSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(allow_blank=True)
    allocated_hours = serializers.FloatField()
    used_hours = serializers.FloatField()
    idle_hours = serializers.FloatField()
    unknown_hours = serializers.FloatField(help_text="Held while the metrics had a gap.")
    estimated_reclaimed_hours = serializers.FloatField()
    estimated_allocated_dollars = serializers.FloatField(allow_null=True)
    estimated_used_dollars = serializers.FloatField(allow_null=True)
    estimated_idle_dollars = serializers.FloatField(allow_null=True)
    estimated_reclaimed_dollars = serializers.FloatField(allow_null=True)
    unpriced_hours = serializers.FloatField(help_text="Allocated hours without a price. The costs leave them out.")
    unpriced_reclaimed_hours = serializers.FloatField()
    jobs_started = serializers.IntegerField(
        allow_null=True, help_text="Those whose wait is known. This and the next three are null by GPU model or owner."
    )
    wait_median_seconds = serializers.IntegerField(allow_null=True, help_text="From submission to the first start.")
    wait_p95_seconds = serializers.IntegerField(allow_null=True)
    evictions = serializers.IntegerField(allow_null=True, help_text="How often a job had pods evicted.")


class ReportSerializer(serializers.Serializer[Any]):
    start = serializers.DateField()
    end = serializers.DateField()
    by = serializers.CharField()
    counted_until = serializers.DateTimeField(allow_null=True)
    total = ReportLineSerializer()
    rows = ReportLineSerializer(many=True)


class ReportView(PortalView):
    @extend_schema(parameters=PARAMETERS, responses=ReportSerializer)
    def get(self, request: Request) -> Response:
        """GPU-hours and their cost, waiting times and evictions."""
        return Response(ReportSerializer(_asked_for(request)).data)


class ReportExportView(PortalView):
    @extend_schema(parameters=PARAMETERS, responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request) -> HttpResponse:
        """The report's rows as CSV."""
        return download(_asked_for(request))


def _asked_for(request: Request) -> Report:
    check_query(request, [parameter.name for parameter in PARAMETERS])
    form = ReportForm(request.query_params)
    if not form.is_valid():
        raise ValidationError(dict(form.errors.as_data()))
    return report_for(Actor.of(request), **form.cleaned_data)
