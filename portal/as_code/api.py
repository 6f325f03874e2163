from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from clusters.connections.models import Cluster
from core.accounts.authentication import AdminWrites, TokenAllows
from core.api.parsers import JsonParser
from core.api.serializers import BoundedList, ByName, StrictSerializer, parsed, texts
from core.api.views import PortalView
from portal.as_code import applying, exporting
from portal.as_code.kinds.base import Context
from portal.as_code.reading import MAX_FILES, MAX_TOTAL_BYTES


class FilesParser(JsonParser):
    # Room for all the files, which JSON's escapes make longer.
    max_bytes = 4 * MAX_TOTAL_BYTES


class FileTextField(serializers.CharField):
    def run_validators(self, value: str) -> None:
        """The YAML reader refuses the same characters, and names the file."""


class FileSerializer(StrictSerializer):
    name = serializers.CharField(max_length=4096, help_text="For the error messages.")
    text = FileTextField(allow_blank=True, trim_whitespace=False, help_text="YAML or JSON.")


class ApplySerializer(StrictSerializer):
    files = BoundedList(child=FileSerializer(), max_length=MAX_FILES)
    dry_run = serializers.BooleanField(default=False, help_text="Say what would change, and save nothing.")
    prune = serializers.BooleanField(default=False, help_text="Delete the other objects of the kinds in the files.")
    confirm = serializers.BooleanField(default=False, help_text="As when enabling a scheduling policy.")
    cluster = ByName(
        queryset=Cluster.objects.all(), default=None, allow_null=True, help_text="For documents that name none."
    )


class AppliedChangeSerializer(serializers.Serializer[Any]):
    object = serializers.CharField(help_text="Its kind and name.")
    action = serializers.CharField(help_text="create, update or delete.")
    state = serializers.CharField(help_text=", ".join(applying.STATES))
    diff = serializers.CharField()


class AppliedSerializer(serializers.Serializer[Any]):
    changes = AppliedChangeSerializer(many=True)
    unchanged = serializers.IntegerField()
    warnings = texts()
    error = serializers.CharField(help_text="Why it stopped midway. Empty if it did not.")


class ExportedSerializer(serializers.Serializer[Any]):
    yaml = serializers.CharField()
    warnings = texts()


class ExportView(PortalView):
    @extend_schema(responses=ExportedSerializer)
    def get(self, request: Request) -> Response:
        """Workspaces, queues and every policy as YAML, without credentials."""
        return Response(ExportedSerializer(exporting.export(self.actor)).data)


class ApplyView(PortalView):
    permission_classes = [TokenAllows, AdminWrites]
    parser_classes = [FilesParser]
    allows_apply_only = True

    @extend_schema(request=ApplySerializer, responses={200: AppliedSerializer, 207: AppliedSerializer})
    def post(self, request: Request) -> Response:
        """Make the portal match the files. After an error nothing has changed. 207 means that it stopped midway."""
        options = parsed(ApplySerializer, request.data)
        files = options.pop("files")
        report = applying.apply(Context(self.actor, **options), files)
        return Response(
            AppliedSerializer(report).data, status.HTTP_207_MULTI_STATUS if report.error else status.HTTP_200_OK
        )
