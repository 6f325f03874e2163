from collections.abc import Callable
from dataclasses import replace
from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from clusters.connections.connect import kube_for
from clusters.volcano.scheduler_config import live_configs
from core.accounts.actor import require
from core.accounts.visibility import text_for
from core.api.lists import check_query
from core.api.parsers import JsonParser, YamlParser, for_json_and_yaml
from core.api.serializers import parsed
from core.api.views import EditableViewSet
from policies.scheduling import applying, checks, preview, services, status, volcano
from policies.scheduling import serializers as shapes
from policies.scheduling.models import SchedulingPolicy
from policies.scheduling.schedulers import place_of
from policies.scheduling.serializers import SchedulingPolicySerializer
from policies.scheduling.tables import PolicyFilter

# For responses that are not the list of policies.
UNFILTERED: dict[str, Any] = {"filter_backends": []}
WHOLE: dict[str, Any] = UNFILTERED | {"pagination_class": None}


class SchedulingPolicyViewSet(EditableViewSet):
    parser_classes = for_json_and_yaml(JsonParser, YamlParser)
    queryset = SchedulingPolicy.objects.all()
    serializer_class = SchedulingPolicySerializer
    filterset_class = PolicyFilter
    ordering_fields = ["name", "volcano_version", "enabled", "namespace", "created_at"]
    create_service = services.create_policy
    update_service = services.update_policy
    delete_service = services.delete_policy
    visible_rows = SchedulingPolicy.objects.visible_to

    @extend_schema(responses=shapes.SchedulingTemplateSerializer(many=True))
    @action(detail=False, **WHOLE)
    def templates(self, request: Request) -> Response:
        """List the default configuration of each Volcano version."""
        return Response([{"volcano_version": one, "config": volcano.template(one)} for one in volcano.VERSIONS])

    @extend_schema(request=shapes.SchedulingTemplateSerializer, responses=shapes.SchedulingCheckedSerializer)
    @action(detail=False, methods=["post"])
    def check(self, request: Request) -> Response:
        """Check a configuration as saving would. Nothing is saved."""
        fields = parsed(shapes.SchedulingTemplateSerializer, request.data)
        config, warnings = checks.checked(fields["config"], fields["volcano_version"])
        return Response({"config": config, "warnings": warnings})

    @extend_schema(parameters=[OpenApiParameter("cluster")], responses=shapes.SchedulingLiveSerializer(many=True))
    @action(detail=False, **WHOLE)
    def live(self, request: Request) -> Response:
        """Read each scheduler's current configuration. To import one, create a policy with its config."""
        require(self.actor.reads_everything, "Only platform roles may read a scheduler's configuration.")
        cluster = parsed(shapes.SchedulingClusterSerializer, request.query_params.dict())["cluster"]
        configs = [replace(one, text=text_for(self.actor, one.text)) for one in live_configs(kube_for(cluster))]
        return Response(shapes.SchedulingLiveSerializer(configs, many=True).data)

    @extend_schema(responses=shapes.SchedulingVersionSerializer(many=True))
    @action(detail=True, **UNFILTERED)
    def versions(self, request: Request, uuid: str) -> Response:
        """List the policy's versions, newest first."""
        page = self.paginate_queryset(self.actor.restrict(self.get_object().versions))
        shown = shapes.SchedulingVersionSerializer(page, many=True, context=self.get_serializer_context())
        return self.get_paginated_response(shown.data)

    @extend_schema(
        parameters=[OpenApiParameter("from", int, required=True), OpenApiParameter("to", int)],
        responses=shapes.SchedulingDiffSerializer,
    )
    @action(detail=True, **WHOLE)
    def diff(self, request: Request, uuid: str) -> Response:
        """Compare two versions. By default, `to` is the current one."""
        policy, query = self.get_object(), request.query_params
        check_query(request, ["from", "to"])
        diff = services.compare_versions(self.actor, policy, query.get("from"), query.get("to", policy.version))
        return Response({"diff": str(diff)})

    @extend_schema(responses=shapes.SchedulingPlanSerializer)
    @action(detail=True, **WHOLE)
    def plan(self, request: Request, uuid: str) -> Response:
        """Show what enabling would do: the scheduler, the diff against the live text, and what would happen."""
        policy = self.get_object()
        plan = applying.plan_enabling(self.actor, policy)
        what_if = preview.what_if_written(self.actor, policy, place_of(plan.scheduler), policy.config)
        return Response(shapes.SchedulingPlanSerializer(vars(plan) | {"what_if": what_if}).data)

    @extend_schema(request=shapes.SchedulingDraftSerializer, responses=shapes.SchedulingPreviewSerializer)
    @action(detail=True, methods=["post"], url_path="preview")
    def preview_draft(self, request: Request, uuid: str) -> Response:
        """Show what would happen if an edit or an earlier version were applied. Nothing is saved."""
        policy, fields = self.get_object(), parsed(shapes.SchedulingDraftSerializer, request.data)
        what_if = preview.preview_policy(self.actor, policy, **fields)
        return Response(shapes.SchedulingPreviewSerializer({"what_if": what_if}).data)

    @extend_schema(responses=shapes.SchedulingStatusSerializer)
    @action(detail=True, **WHOLE)
    def status(self, request: Request, uuid: str) -> Response:
        """Show whether the ConfigMap still matches the policy, and whether the scheduler has loaded it."""
        return Response(shapes.SchedulingStatusSerializer(status.status_of(self.actor, self.get_object())).data)

    @extend_schema(request=shapes.SchedulingRollbackSerializer)
    @action(detail=True, methods=["post"])
    def rollback(self, request: Request, uuid: str) -> Response:
        """Make a new version from an earlier one. If the policy is enabled, it is applied."""
        return self._run(services.roll_back, shapes.SchedulingRollbackSerializer)

    @extend_schema(request=shapes.SchedulingEnableSerializer)
    @action(detail=True, methods=["post"])
    def enable(self, request: Request, uuid: str) -> Response:
        """Write the scheduler's ConfigMap, and disable the policy that was enabled there."""
        return self._run(applying.enable_policy, shapes.SchedulingEnableSerializer)

    @extend_schema(request=shapes.SchedulingDisableSerializer)
    @action(detail=True, methods=["post"])
    def disable(self, request: Request, uuid: str) -> Response:
        """Restore what the ConfigMap held before the portal's first write."""
        return self._run(applying.disable_policy, shapes.SchedulingDisableSerializer)

    @extend_schema(request=shapes.SchedulingAdoptSerializer)
    @action(detail=True, methods=["post"])
    def adopt(self, request: Request, uuid: str) -> Response:
        """Save a change that was made outside the portal as the policy's new version."""
        return self._run(applying.adopt_drift, shapes.SchedulingAdoptSerializer)

    @extend_schema(request=shapes.SchedulingReapplySerializer)
    @action(detail=True, methods=["post"])
    def reapply(self, request: Request, uuid: str) -> Response:
        """Write the policy over a change from outside the portal. Disabling then restores that change."""
        return self._run(applying.reapply_policy, shapes.SchedulingReapplySerializer)

    def _run(self, service: Callable[..., SchedulingPolicy], shape: Any) -> Response:
        policy = service(self.actor, self.get_object(), **parsed(shape, self.request.data))
        return Response(self.get_serializer(policy).data)
