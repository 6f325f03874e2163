from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from django_filters import CharFilter
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from actions.workload_pages.api import WorkloadDetailSerializer
from clusters.api_fields import ClusterField
from clusters.workloads.models import Workload
from core.accounts.actor import Actor
from core.api.parsers import JsonParser, YamlParser, for_json_and_yaml
from core.api.serializers import CommentSerializer, EditableSerializer, parsed, texts
from core.api.views import EditableViewSet, PortalView
from core.db.versioning import validate_dns_label
from policies.rules import matches, services
from policies.rules.choices import choose_policy
from policies.rules.explanation import Outcome, explain
from policies.rules.models import PolicyRule
from policies.rules.restoring import restore_detected_policy
from policies.rules.tables import RuleSearch

OUTCOMES = ", ".join(Outcome)


def _masked(identifier: dict[str, Any]) -> dict[str, Any]:
    is_secret = identifier["source"] == "env" and identifier.get("value") is not None
    return identifier | {"value": "********"} if is_secret else identifier


class PolicyRuleSerializer(EditableSerializer):
    policy = serializers.CharField(help_text="real-time, batch, protected, or a ScaleToZero or Sharing policy.")
    precedence = serializers.IntegerField(
        required=False, allow_null=True, help_text="1 is first. Left out, it goes last. If taken, the others shift."
    )
    rules = serializers.JSONField(help_text="Any of [{identifiers: all of [{source, key, value}]}].")
    matches = serializers.SerializerMethodField(help_text="How many workloads it matched in the last pass.")
    applies_to = serializers.SerializerMethodField(help_text="How many of those got their policy from it.")

    class Meta:
        model = PolicyRule
        fields = ["uuid", *services.FIELDS, "matches", "applies_to", "version", "created_at", "updated_at"]

    def get_matches(self, rule: PolicyRule) -> int:
        return self._counts().matched[str(rule.uuid)]

    def get_applies_to(self, rule: PolicyRule) -> int:
        return self._counts().applied[str(rule.uuid)]

    def to_representation(self, rule: PolicyRule) -> Any:
        shown = super().to_representation(rule)
        if not Actor.of(self.context["request"]).reads_everything:
            # Values are hidden, since one of the rule's alternatives may describe another team's pods.
            shown["rules"] = [{"identifiers": list(map(_masked, item["identifiers"]))} for item in shown["rules"]]
        return shown

    def _counts(self) -> Any:
        if "counts" not in self.context:
            self.context["counts"] = matches.counts_for(Actor.of(self.context["request"]))  # type: ignore[index]
        return self.context["counts"]


class RuleMatchSerializer(serializers.Serializer[Any]):
    cluster = serializers.CharField()
    namespace = serializers.CharField()
    name = serializers.CharField()
    kind = serializers.CharField()
    outcome = serializers.CharField(help_text=OUTCOMES)
    reason = serializers.CharField()


class RulePreviewSerializer(serializers.Serializer[Any]):
    matches = serializers.IntegerField()
    applies_to = serializers.IntegerField()
    workloads = RuleMatchSerializer(many=True)
    errors = texts()  # type: ignore[assignment]


class RuleFilter(RuleSearch):
    name = CharFilter()


class PolicyRuleViewSet(EditableViewSet):
    parser_classes = for_json_and_yaml(JsonParser, YamlParser)
    queryset = PolicyRule.objects.all()
    serializer_class = PolicyRuleSerializer
    filterset_class = RuleFilter
    ordering_fields = ["precedence", "name", "tag", "created_at"]
    create_service = services.create_rule
    update_service = services.update_rule
    delete_service = services.delete_rule
    visible_rows = matches.visible_rules

    @extend_schema(responses=RulePreviewSerializer, operation_id="policy_rules_preview_new")
    @action(detail=False, methods=["post"], url_path="preview")
    def preview_new(self, request: Request) -> Response:
        """List the workloads that this rule would match now. Nothing is saved."""
        fields = parsed(PolicyRuleSerializer, request.data)
        return Response(RulePreviewSerializer(matches.preview(self.actor, None, fields)).data)

    @extend_schema(responses=RulePreviewSerializer)
    @action(detail=True, methods=["post"], url_path="preview")
    def preview_edit(self, request: Request, uuid: str) -> Response:
        """Preview a saved rule, with any changes that are sent."""
        rule = self.get_object()
        fields = parsed(PolicyRuleSerializer, request.data, instance=rule, partial=True)
        fields.pop("version", None)
        return Response(RulePreviewSerializer(matches.preview(self.actor, rule, fields)).data)


def visible_workload(request: Request, uuid: UUID) -> Workload:
    return get_object_or_404(Workload.objects.visible_to(Actor.of(request)), uuid=uuid)


class PolicyChoiceSerializer(CommentSerializer):
    policy = serializers.CharField(max_length=253)


class WorkloadPolicyView(PortalView):
    @extend_schema(request=PolicyChoiceSerializer, responses=WorkloadDetailSerializer)
    def post(self, request: Request, uuid: UUID) -> Response:
        """Choose the workload's policy by hand. Rules do not apply to it until the detected policy is restored."""
        workload = visible_workload(request, uuid)
        choose_policy(self.actor, workload, **parsed(PolicyChoiceSerializer, request.data))
        return Response(WorkloadDetailSerializer(visible_workload(request, uuid), context={"request": request}).data)


class ExplainedPolicySerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    source = serializers.CharField()  # type: ignore[assignment]


class ExplainedRuleSerializer(serializers.Serializer[Any]):
    uuid = serializers.UUIDField(source="rule.uuid")
    name = serializers.CharField(source="rule.name")
    precedence = serializers.IntegerField(source="rule.precedence")
    outcome = serializers.CharField(help_text=OUTCOMES)
    reason = serializers.CharField()


class ExplanationSerializer(serializers.Serializer[Any]):
    policy = ExplainedPolicySerializer()
    tags = texts()
    reason = serializers.CharField()
    doubt = serializers.CharField(help_text="Why its policy is uncertain, so that nothing acts on it.")
    rules = ExplainedRuleSerializer(many=True)


class ExplainView(PortalView):
    @extend_schema(responses=ExplanationSerializer)
    def get(self, request: Request, uuid: UUID) -> Response:
        """Explain why each policy rule does or doesn't apply to the workload. This reads the cluster."""
        return Response(ExplanationSerializer(explain(self.actor, visible_workload(request, uuid))).data)


class RestorePolicySerializer(CommentSerializer):
    cluster = ClusterField()
    namespace = serializers.CharField(required=False, validators=[validate_dns_label])
    dry_run = serializers.BooleanField(default=False, help_text="Say what it would touch, and change nothing.")
    restart_pods = serializers.BooleanField(default=False, help_text="Also remove the annotation from pod templates.")
    workload = serializers.UUIDField(required=False, help_text="One workload, in place of cluster and namespace.")

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict) and "workload" in data and "cluster" not in data:
            del self.fields["cluster"]
        return super().to_internal_value(data)


class RestoredWorkloadSerializer(serializers.Serializer[Any]):
    uuid = serializers.UUIDField(source="workload.uuid")
    namespace = serializers.CharField(source="workload.namespace")
    name = serializers.CharField(source="workload.name")
    restarts = serializers.IntegerField(help_text="How many pods restart.")
    reason = serializers.CharField(help_text="Why it was skipped.")


class RestorationSerializer(serializers.Serializer[Any]):
    dry_run = serializers.BooleanField()
    count = serializers.IntegerField()
    workloads = RestoredWorkloadSerializer(many=True)
    skipped = RestoredWorkloadSerializer(many=True)


class RestoreView(PortalView):
    @extend_schema(request=RestorePolicySerializer, responses=RestorationSerializer)
    def post(self, request: Request) -> Response:
        """Remove the manual choices of a cluster, a namespace or one workload, the annotation included."""
        asked = parsed(RestorePolicySerializer, request.data)
        if "workload" in asked:
            workload = asked["workload"] = visible_workload(request, asked["workload"])
            for field, own in (("cluster", workload.cluster), ("namespace", workload.namespace)):
                if asked.setdefault(field, own) != own:
                    raise serializers.ValidationError({field: [f"{workload} is not in this {field}."]})
        return Response(RestorationSerializer(restore_detected_policy(self.actor, **asked)).data)
