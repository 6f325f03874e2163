from typing import Any

from django.db.models import Prefetch, QuerySet
from django_filters import CharFilter, FilterSet, UUIDFilter
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from actions.models import Action
from actions.notifications import services
from actions.notifications.models import Channel, Delivery, MailChoices
from core.accounts.models import Workspace
from core.api.serializers import ByName, EditableSerializer, StrictSerializer, parsed
from core.api.views import EditableViewSet, PortalView, ReadOnlyViewSet


class ChannelSerializer(EditableSerializer):
    workspace = ByName(
        queryset=Workspace.objects.all(), required=False, allow_null=True, help_text="Null for the approvers."
    )
    url = serializers.CharField(write_only=True, required=False, help_text="An apprise URL. Needed when creating.")
    queued = serializers.IntegerField(read_only=True, help_text="Messages that are still to be sent.")

    class Meta:
        model = Channel
        fields = ["uuid", "name", "workspace", "url", "service", "enabled", "error", "queued", "last_sent_at"]
        fields += ["version", "created_at", "updated_at"]


class DeliverySerializer(serializers.ModelSerializer[Delivery]):
    channel = serializers.CharField(source="channel.name", allow_null=True, help_text="Null for a personal mail.")
    user = serializers.CharField(source="user.username", allow_null=True, help_text="The reader of a personal mail.")
    actions: Any = serializers.SlugRelatedField("uuid", many=True, read_only=True)

    class Meta:
        model = Delivery
        fields = ["uuid", "channel", "user", "topic", "actions", "title", "body", "state", "attempts", "error"]
        fields += ["created_at", "next_attempt_at", "sent_at"]


class MailChoicesSerializer(StrictSerializer, serializers.ModelSerializer[MailChoices]):
    address = serializers.CharField(source="user.email", read_only=True)
    problem = serializers.SerializerMethodField(help_text="Why you get no mail at all. Empty if you do.")

    class Meta:
        model = MailChoices
        fields = [*services.MAIL_TOPICS, "address", "problem"]

    def get_problem(self, choices: MailChoices) -> str:
        return services.why_no_mail(choices.user)


class ChannelFilter(FilterSet):
    workspace = CharFilter("workspace__name")

    class Meta:
        model = Channel
        fields = ["name", "enabled"]


class DeliveryFilter(FilterSet):
    channel = CharFilter("channel__name")
    user = CharFilter("user__username")
    action = UUIDFilter("actions__uuid")

    class Meta:
        model = Delivery
        fields = ["state", "topic"]


class ChannelViewSet(EditableViewSet):
    """Only platform admins manage channels. A channel's URL is never returned."""

    queryset = Channel.objects.all()
    serializer_class = ChannelSerializer
    filterset_class = ChannelFilter
    ordering_fields = ["name", "created_at", "last_sent_at"]
    create_service = services.create_channel
    update_service = services.update_channel
    delete_service = services.delete_channel
    visible_rows = services.channels_for

    @extend_schema(request=None, responses={202: DeliverySerializer})
    @action(detail=True, methods=["post"])
    def test(self, request: Request, uuid: str) -> Response:
        """Queue a test message. Read the returned delivery later for the result."""
        channel = self.get_object()
        parsed(StrictSerializer, request.data)
        return Response(DeliverySerializer(services.send_test(self.actor, channel)).data, status.HTTP_202_ACCEPTED)


class DeliveryViewSet(ReadOnlyViewSet):
    """Each is one message to one channel or user. Workspace roles see their workspaces' channels' and their own."""

    queryset = Delivery.objects.all()
    serializer_class = DeliverySerializer
    filterset_class = DeliveryFilter
    ordering_fields = ["created_at"]

    def visible(self) -> QuerySet[Delivery]:
        actions = Prefetch("actions", Action.objects.only("uuid"))
        return Delivery.objects.visible_to(self.actor).prefetch_related(actions)


class OwnMailView(PortalView):
    """Which personal mail the caller gets."""

    @extend_schema(responses=MailChoicesSerializer)
    def get(self, request: Request) -> Response:
        return Response(MailChoicesSerializer(services.mail_choices(self.actor)).data)

    @extend_schema(request=MailChoicesSerializer, responses=MailChoicesSerializer)
    def patch(self, request: Request) -> Response:
        changes = parsed(MailChoicesSerializer, request.data, partial=True)
        return Response(MailChoicesSerializer(services.choose_mail(self.actor, **changes)).data)


class TestMailView(PortalView):
    @extend_schema(request=None, responses={202: DeliverySerializer})
    def post(self, request: Request) -> Response:
        """Queue a test mail to the caller. Read the returned delivery later for the result."""
        parsed(StrictSerializer, request.data)
        return Response(DeliverySerializer(services.send_test_mail(self.actor)).data, status.HTTP_202_ACCEPTED)
