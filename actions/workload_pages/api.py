from collections.abc import Callable
from datetime import timedelta
from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from actions import by_hand
from actions import services as actions
from actions.approvals.api import ActionSerializer
from actions.models import Action, ByHand
from actions.proposals.by_hand import WouldLose
from actions.workload_pages.next_step import outlook
from actions.workload_pages.tables import WorkloadFilter
from clusters.api_fields import Cards, OwnerField
from clusters.workloads import services
from clusters.workloads.models import STUCK_CHOICES, IdleState, PodRecord, Workload
from clusters.workloads.priorities import PriorityLabelField
from core.api.serializers import CommentSerializer, Number, StrictSerializer, parsed, texts
from core.api.views import ReadOnlyViewSet
from core.errors import Conflict


class IdleSerializer(serializers.Serializer[Any]):
    state = serializers.ChoiceField(IdleState.choices, source="idle_state")
    holds_memory = serializers.BooleanField(help_text="It is idle, but its policy's memory threshold spares it.")
    reason = serializers.CharField(source="idle_reason")
    since = serializers.DateTimeField(source="idle_since", allow_null=True, help_text="Quiet since, at the latest.")
    compute_peak = serializers.FloatField(allow_null=True)
    memory_peak = serializers.FloatField(allow_null=True)
    rule = serializers.DictField(source="idle_rule", child=serializers.FloatField(allow_null=True))


class StuckSerializer(serializers.Serializer[Any]):
    cause = serializers.ChoiceField(STUCK_CHOICES, source="stuck_cause")
    reason = serializers.CharField(source="stuck_reason")
    since = serializers.DateTimeField(source="stuck_since")
    duration_seconds = serializers.IntegerField(source="stuck_seconds", help_text="At the last pass.")

    def get_attribute(self, workload: Workload) -> Workload | None:
        return workload if workload.stuck_reason else None


class ReachingPolicySerializer(serializers.Serializer[Any]):
    type = serializers.CharField()
    uuid = serializers.UUIDField()
    name = serializers.CharField()
    mode = serializers.CharField()
    outcome = serializers.CharField(help_text="The policy's decision about the workload.")


class AttachmentSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(source="policy_name", help_text="real-time, batch, protected, or a GpuPolicy.")
    source = serializers.CharField(source="policy_source", help_text="manual, rule or detected.")  # type: ignore[assignment]


class WorkloadSerializer(serializers.ModelSerializer[Workload]):
    cluster = serializers.CharField(source="cluster.name")
    workspace = serializers.CharField(allow_null=True)
    project = serializers.CharField(allow_null=True)
    owner = OwnerField(help_text="Who created it, by the name that the cluster uses. Null if that is not known.")
    owner_user = serializers.CharField(source="owner_user.username", allow_null=True, help_text="Its portal user.")
    gpu_kinds = serializers.DictField(child=serializers.IntegerField())
    priority_label = PriorityLabelField()
    idle = IdleSerializer(source="*")
    stuck = StuckSerializer(source="*", allow_null=True, help_text="Null unless it is stuck.")
    policy = AttachmentSerializer(source="*")
    tags = texts()
    gpu_cards = Cards(help_text="`gpus` counts devices. Here a slice or a share is its part of a card.")
    losses = texts(help_text="What a stop would lose, though the workload could be resumed.")
    policies = ReachingPolicySerializer(many=True)
    observed_at = serializers.DateTimeField(source="cluster.observed_at", allow_null=True)

    class Meta:
        model = Workload
        fields = [
            *("uuid", "cluster", "workspace", "project", "namespace", "name", "api_version", "kind", "uid", "type"),
            *("status", "gpus", "gpu_kinds", "queue", "idle", "policies", "spared_because", "irreversible_because"),
            *("priority_class", "priority_value", "priority_label", "policy", "tags", "losses", "stuck"),
            *(
                "gpu_cards",
                "exempt_until",
                "first_seen_at",
                "ended_at",
                "observed_at",
                "stop_obstacle",
                "owner",
                "owner_user",
            ),
        ]


class PodSerializer(serializers.ModelSerializer[PodRecord]):
    gpus = serializers.IntegerField()
    gpu_cards = Cards()

    class Meta:
        model = PodRecord
        fields = ["name", "uid", "node", "gpus", "gpu_cards", "running_since", "ended_at"]


class OutlookSerializer(serializers.Serializer[Any]):
    text = serializers.CharField()
    at = serializers.DateTimeField(allow_null=True)


class WorkloadDetailSerializer(WorkloadSerializer):
    pods = PodSerializer(many=True)
    next = serializers.SerializerMethodField()

    class Meta(WorkloadSerializer.Meta):
        fields = [*WorkloadSerializer.Meta.fields, "pods", "next"]

    @extend_schema_field(OutlookSerializer)
    def get_next(self, workload: Workload) -> Any:
        return OutlookSerializer(outlook(workload)).data


class SpanSerializer(StrictSerializer):
    hours = Number(default=24, min_value=0.1, max_value=14 * 24)


class UsagePointSerializer(serializers.Serializer[Any]):
    at = serializers.DateTimeField()
    compute = serializers.FloatField(allow_null=True)
    memory = serializers.FloatField(allow_null=True)


class UsageSerializer(serializers.Serializer[Any]):
    points = UsagePointSerializer(many=True)


class StopSerializer(CommentSerializer):
    accept_losses = serializers.BooleanField(
        default=False, help_text="Without it, a stop that loses something or cannot be undone gets 409, which says why."
    )


def starts_action(request: type[CommentSerializer] = CommentSerializer) -> Callable[[Any], Any]:
    schema = extend_schema(request=request, responses=ActionSerializer)
    return lambda method: schema(action(detail=True, methods=["post"])(method))


class WorkloadViewSet(ReadOnlyViewSet):
    queryset = Workload.objects.all()
    filterset_class = WorkloadFilter
    ordering_fields = [
        *("name", "namespace", "kind", "type", "gpus", "queue"),
        *("priority_value", "idle_since", "first_seen_at"),
    ]
    visible_rows = Workload.objects.visible_to

    def get_serializer_class(self) -> Any:
        return WorkloadSerializer if self.action == "list" else WorkloadDetailSerializer

    @extend_schema(parameters=[SpanSerializer], responses=UsageSerializer)
    @action(detail=True)
    def usage(self, request: Request, uuid: str) -> Response:
        """Read the peak compute and memory use from Prometheus, in percent, for each five minutes."""
        workload, hours = self.get_object(), parsed(SpanSerializer, request.query_params.dict())["hours"]
        return Response(
            UsageSerializer({"points": services.usage_of(self.actor, workload, timedelta(hours=hours))}).data
        )

    @starts_action(StopSerializer)
    def stop(self, request: Request, uuid: str) -> Response:
        """Stop it now, even if it is busy. The action is `running` until a worker has finished, and then `done`."""
        workload, body = self.get_object(), parsed(StopSerializer, request.data)
        accepted = None if body["accept_losses"] else ()
        try:
            return self._reply(by_hand.request(self.actor, ByHand.STOP, workload, body["comment"], accepted))
        except WouldLose as refusal:
            raise Conflict(f"{refusal} To stop it anyway, send accept_losses: true.") from None

    @starts_action()
    def resume(self, request: Request, uuid: str) -> Response:
        """Revert the action that stopped the workload."""
        return self._reply(actions.resume(self.actor, self.get_object(), self._comment))

    @starts_action()
    def hold(self, request: Request, uuid: str) -> Response:
        """Take waiting work out of its queue until it is released. Work that has started is refused."""
        return self._reply(by_hand.request(self.actor, ByHand.HOLD, self.get_object(), self._comment))

    @starts_action()
    def release(self, request: Request, uuid: str) -> Response:
        """Let held work wait in its queue again."""
        return self._reply(by_hand.release(self.actor, self.get_object(), self._comment))

    @starts_action()
    def cancel(self, request: Request, uuid: str) -> Response:
        """Delete a job, with everything that it owns. This cannot be undone. Only admins may."""
        return self._reply(by_hand.request(self.actor, ByHand.CANCEL, self.get_object(), self._comment))

    @property
    def _comment(self) -> str:
        return parsed(CommentSerializer, self.request.data)["comment"]

    def _reply(self, stop: Action) -> Response:
        return Response(ActionSerializer(Action.objects.visible_to(self.actor).get(pk=stop.pk)).data)
