from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from actions.admission.services import enforcement_warnings
from clusters.what_if.serializers import WhatIfSerializer
from clusters.workloads.models import TYPE_CHOICES, Workload
from core.accounts.authentication import AdminWrites, TokenAllows
from core.api.serializers import CommentSerializer, EditableSerializer, StrictSerializer, parsed
from core.api.views import PortalView
from priority import services, workloads
from priority.models import DEFAULTED_TYPES, Level, PriorityPolicy
from priority.ranking import rankings

LEVEL_SCHEMA = {"type": "string", "enum": [level.value for level in Level]}


@extend_schema_field({"type": "object", "properties": {kind.value: LEVEL_SCHEMA for kind in DEFAULTED_TYPES}})
class DefaultsField(serializers.JSONField):
    pass


class PrioritySerializer(EditableSerializer):
    defaults = DefaultsField(required=False, help_text="An edit changes only the types that it names.")
    warnings = serializers.SerializerMethodField(help_text="Where the policy is not enforced, and why.")

    class Meta:
        model = PriorityPolicy
        fields = [*services.FIELDS, "version", "warnings"]

    def get_warnings(self, policy: PriorityPolicy) -> list[str]:
        return self.context["warnings"]


class PriorityView(PortalView):
    """The two switches, the defaults, and the names and values of the two levels."""

    permission_classes = [TokenAllows, AdminWrites]

    @extend_schema(responses=PrioritySerializer)
    def get(self, request: Request) -> Response:
        return Response(described(PriorityPolicy.current(), enforcement_warnings(self.actor)))

    @extend_schema(request=PrioritySerializer, responses=PrioritySerializer)
    def patch(self, request: Request) -> Response:
        saved = services.update_priority(self.actor, **changes_in(request.data))
        return Response(described(saved.policy, saved.warnings))


def changes_in(data: Any) -> dict[str, Any]:
    return parsed(PrioritySerializer, data, instance=PriorityPolicy.current(), partial=True)


def described(policy: PriorityPolicy, warnings: list[str]) -> dict[str, Any]:
    return PrioritySerializer(policy, context={"warnings": warnings}).data


class PriorityQuerySerializer(StrictSerializer):
    type = serializers.ChoiceField(TYPE_CHOICES, default=None)
    gpu = serializers.BooleanField(default=True, help_text="Whether the workload asks for GPUs.")


class PriorityChoiceSerializer(serializers.Serializer[Any]):
    value = serializers.CharField(help_text="high or low.")
    label = serializers.CharField()  # type: ignore[assignment]
    priority_class = serializers.CharField(help_text="What to write as the pods' priorityClassName.")
    priority_value = serializers.IntegerField()


class PriorityOptionsSerializer(serializers.Serializer[Any]):
    enabled = serializers.BooleanField(help_text="Whether its switch is on. If not, there are no choices.")
    choices = PriorityChoiceSerializer(many=True)
    default = serializers.CharField(allow_null=True, help_text="The value of a choice. Null if its type has none.")


class PriorityOptionsView(PortalView):
    @extend_schema(parameters=[PriorityQuerySerializer], responses=PriorityOptionsSerializer)
    def get(self, request: Request) -> Response:
        """What a form that creates a workload should offer."""
        asked, policy = parsed(PriorityQuerySerializer, request.query_params.dict()), PriorityPolicy.current()
        enabled = policy.applies(gpu=asked["gpu"])
        choices = [
            {
                "value": level,
                "label": policy.label(level),
                "priority_class": level.class_name,
                "priority_value": policy.priority_class(level).value,
            }
            for level in Level
            if enabled
        ]
        default = policy.default_for(asked["type"], gpu=asked["gpu"])
        return Response(PriorityOptionsSerializer({"enabled": enabled, "choices": choices, "default": default}).data)


class PriorityRankSerializer(serializers.Serializer[Any]):
    priority_class = serializers.CharField(help_text="Empty for work without a class.")
    label = serializers.CharField()  # type: ignore[assignment]
    value = serializers.IntegerField()
    can_evict = serializers.ListField(child=serializers.CharField(), help_text="The labels of those below it.")


class PriorityRankingSerializer(serializers.Serializer[Any]):
    clusters = serializers.ListField(child=serializers.CharField())
    was_read = serializers.BooleanField(help_text="If not, the ranks are what the policy asks for.")
    ranks = PriorityRankSerializer(many=True)


class PriorityRankingsSerializer(serializers.Serializer[Any]):
    rankings = PriorityRankingSerializer(many=True)


class PriorityRankingView(PortalView):
    @extend_schema(responses=PriorityRankingsSerializer)
    def get(self, request: Request) -> Response:
        """Who can evict whom. Clusters that rank alike share a ranking."""
        return Response(PriorityRankingsSerializer({"rankings": rankings(self.actor)}).data)


class NewPrioritySerializer(CommentSerializer):
    priority = serializers.CharField(max_length=253, help_text="high, low, or the name of a PriorityClass.")
    confirm = serializers.BooleanField(default=False, help_text="Needed when pods will restart.")
    dry_run = serializers.BooleanField(default=False, help_text="Check everything, and change nothing.")


class PriorityChangeSerializer(serializers.Serializer[Any]):
    priority_class = serializers.CharField()
    priority_value = serializers.IntegerField()
    changed = serializers.BooleanField(help_text="False for a dry run, and if it already had this priority.")
    restarts = serializers.IntegerField(help_text="How many pods restart.")
    effect = serializers.CharField()
    what_if = WhatIfSerializer(allow_null=True, help_text="Only for a dry run that would change the priority.")


class WorkloadPriorityView(PortalView):
    @extend_schema(request=NewPrioritySerializer, responses=PriorityChangeSerializer)
    def post(self, request: Request, uuid: UUID) -> Response:
        """Change a workload's priority. Returns 409 if its kind or a policy forbids that, or pods would restart
        without `confirm`."""
        workload = get_object_or_404(Workload.objects.visible_to(self.actor), uuid=uuid)
        change = workloads.change_priority(self.actor, workload, **parsed(NewPrioritySerializer, request.data))
        return Response(PriorityChangeSerializer(change).data)
