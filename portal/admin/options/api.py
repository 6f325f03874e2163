from collections.abc import Mapping
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core.accounts.authentication import AdminWrites, TokenAllows
from core.api.serializers import EditableSerializer, parsed
from core.api.views import PortalView
from core.options.models import DefaultMode, Options
from portal.admin.accounts.serializers import NamespaceNames
from portal.admin.options import services


class SettingsSerializer(EditableSerializer):
    config_policy_exempt_namespaces = NamespaceNames(required=False, help_text="Workspace roles see only their own.")
    defaultMode = serializers.ChoiceField(
        DefaultMode.choices, source="default_mode", required=False, help_text="Another name for default_mode."
    )

    class Meta:
        model = Options
        fields = [*services.FIELDS, "defaultMode", "version", "updated_at"]

    def to_internal_value(self, data: Any) -> Any:
        fields = super().to_internal_value(data)
        if isinstance(data, Mapping) and "default_mode" in data and "defaultMode" in data:
            # A reply that is sent back has both names, of which only one may have been edited.
            edited = {data["default_mode"], data["defaultMode"]} - {Options.current().default_mode}
            if len(edited) > 1:
                raise serializers.ValidationError({"defaultMode": ["It is another name for default_mode. Give one."]})
            fields["default_mode"] = edited.pop() if edited else data["default_mode"]
        return fields


class SettingsView(PortalView):
    """The safeguards, and how config policies apply."""

    permission_classes = [TokenAllows, AdminWrites]

    @extend_schema(responses=SettingsSerializer)
    def get(self, request: Request) -> Response:
        return Response(SettingsSerializer(services.options_for(self.actor)).data)

    @extend_schema(request=SettingsSerializer, responses=SettingsSerializer)
    def patch(self, request: Request) -> Response:
        changes = parsed(SettingsSerializer, request.data, instance=Options.current(), partial=True)
        return Response(SettingsSerializer(services.update_options(self.actor, **changes)).data)
