"""A policy's body is the document itself, so its version travels in ETag and If-Match."""

import re
from functools import cached_property
from typing import Any

from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.generics import GenericAPIView
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from core.api.parsers import YAML_TYPES, TextParser, for_json_and_yaml
from core.api.serializers import parsed
from core.api.views import PortalView
from core.documents.yaml_writer import as_yaml
from policies.config import checks, serializers, services
from policies.config.documents import without_reply_keys
from policies.config.models import PolicyType, PolicyVersion
from policies.config.preview import preview
from policies.config.scopes import Slot

DOCUMENT = serializers.ConfigDocumentSerializer


def read_as_json_or_yaml(reply: Any) -> Any:
    responses = {(200, media_type): reply for media_type in ("application/json", YAML_TYPES[0])}
    return extend_schema(parameters=[serializers.ReadQuery], responses=responses)


class DocumentParser(TextParser):
    def read(self, text: str) -> Any:
        return text if self.media_type in YAML_TYPES else without_reply_keys(text)


class SlotView(PortalView):
    workload_type = ""
    write_query = ("version", "dry_run")

    @cached_property
    def slot(self) -> Slot:
        name = self.kwargs.get("name")
        return Slot(self.workload_type, get_object_or_404(self.actor.workspaces(), name=name) if name else None)

    def query(self, serializer: Any) -> dict[str, Any]:
        """Strict, since a misspelt dry_run would save."""
        return parsed(serializer, self.request.query_params.dict())

    def wants_yaml(self) -> bool:
        if named := self.query(serializers.ReadQuery).get("format"):
            return bool(named == "yaml")
        return self.request.get_preferred_type(["application/json", *YAML_TYPES]) in YAML_TYPES

    def based_on(self, fields: dict[str, Any]) -> int | None:
        header = self.request.headers.get("If-Match", "*").strip()
        if header == "*":
            return fields.get("version")
        tag = re.fullmatch(r'(?:W/)?"?([0-9]{1,9})"?', header)
        if tag is None or fields.get("version", int(tag[1])) != int(tag[1]):
            raise ValidationError({"version": 'If-Match must be one ETag, such as "3", and agree with version.'})
        return int(tag[1])


class PolicyView(SlotView):
    parser_classes = for_json_and_yaml(DocumentParser)

    @read_as_json_or_yaml(DOCUMENT)
    def get(self, request: Request, **_: str) -> HttpResponse:
        """The document, which is empty if none is set. YAML keeps its comments."""
        policy = self.slot.policy()
        if self.wants_yaml():
            return _yaml(self.slot.text_for(self.actor, policy.current) or "{}\n", _tag(policy.version))
        return Response(self.slot.data_for(self.actor, policy.current), headers=_tag(policy.version))

    @extend_schema(parameters=[serializers.SaveQuery], request=DOCUMENT, responses=serializers.SavedConfigSerializer)
    def put(self, request: Request, **_: str) -> Response:
        """Replace the document."""
        self.slot.require_writer(self.actor)
        query = self.query(serializers.SaveQuery)
        text, version = request.data if isinstance(request.data, str) else "", self.based_on(query)
        if query["dry_run"]:
            draft = services.draft_policy(self.actor, self.slot, text, version)
            effects = serializers.ConfigPreviewSerializer(preview(self.actor, draft)).data
            return Response({**draft.data, **effects}, headers=_tag(draft.policy.version))
        workspace = self.slot.workspace
        return _saved(services.set_policy(self.actor, self.workload_type, text, workspace=workspace, version=version))

    @extend_schema(parameters=[serializers.EditQuery], responses={204: None})
    def delete(self, request: Request, **_: str) -> Response:
        """Remove the document, if there is one. Its versions stay."""
        saved = services.delete_policy(self.actor, self.slot, version=self.based_on(self.query(serializers.EditQuery)))
        return Response(status=status.HTTP_204_NO_CONTENT, headers=_tag(saved.policy.version))


class EffectiveView(SlotView):
    @read_as_json_or_yaml(serializers.EffectiveConfigSerializer)
    def get(self, request: Request, **_: str) -> HttpResponse:
        """What holds here, with each value's source."""
        effective = checks.effective_policy(self.actor, self.slot)
        reply = {**effective.data, "sources": effective.sources}
        return _yaml(as_yaml(reply), {"Vary": "Accept"}) if self.wants_yaml() else Response(reply)


class VersionsView(SlotView, GenericAPIView[PolicyVersion]):
    queryset = PolicyVersion.objects.none()
    ordering_fields = ["number", "created_at"]

    @extend_schema(responses=serializers.ConfigVersionSerializer(many=True))
    def get(self, request: Request, **_: str) -> Response:
        """Every save and delete, newest first."""
        page = self.paginate_queryset(self.filter_queryset(self.slot.versions()))
        context = {"actor": self.actor, "slot": self.slot}
        return self.get_paginated_response(serializers.ConfigVersionSerializer(page, many=True, context=context).data)


class RestoreView(SlotView):
    @extend_schema(request=serializers.ConfigRestoreSerializer, responses=serializers.SavedConfigSerializer)
    def post(self, request: Request, **_: str) -> Response:
        """Save an earlier version again, as a new one."""
        self.slot.require_writer(self.actor)
        fields = self.query(serializers.EditQuery) | parsed(serializers.ConfigRestoreSerializer, request.data)
        return _saved(services.restore_version(self.actor, self.slot, fields["number"], version=self.based_on(fields)))


class CheckView(PortalView):
    # It saves nothing, so a read-only token will do.
    permission_classes = [IsAuthenticated]

    @extend_schema(request=serializers.ConfigCheckSerializer, responses=serializers.ConfigVerdictSerializer)
    def post(self, request: Request) -> Response:
        """Try a Determined configuration or a Kubernetes manifest against the policies in effect."""
        fields = parsed(serializers.ConfigCheckSerializer, request.data, context={"request": request})
        actor, workspace = self.actor, fields.get("workspace")
        key = "config" if "config" in fields else "manifest"
        if key == "config":
            slot = Slot(fields["workload_type"], workspace)
            verdict = checks.check_config(actor, slot, fields[key], fields["priority_order"])
        else:
            verdict = checks.check_manifest(actor, fields[key], workspace, fields.get("cluster"))
        return Response(
            {"allowed": verdict.allowed, "reasons": verdict.reasons, "warnings": verdict.warnings, key: verdict.merged}
        )


def _tag(version: int) -> dict[str, str]:
    return {"ETag": f'"{version}"', "Vary": "Accept"}


def _yaml(text: str, headers: dict[str, str]) -> HttpResponse:
    return HttpResponse(text, content_type=f"{YAML_TYPES[0]}; charset=utf-8", headers=headers)


def _saved(saved: services.Saved) -> Response:
    return Response({**saved.policy.data, "warnings": saved.warnings}, headers=_tag(saved.policy.version))


def routes() -> list[URLPattern]:
    views = {"": PolicyView, "effective/": EffectiveView, "versions/": VersionsView, "restore/": RestoreView}
    return [
        path("api/v1/config-policies/check/", CheckView.as_view()),
        *(
            path(f"api/v1/config-policies/{scope}/{workload_type}/{suffix}", view.as_view(workload_type=workload_type))
            for scope in ("global", "workspaces/<slug:name>")
            for workload_type in PolicyType.values
            for suffix, view in views.items()
        ),
    ]
