from typing import Any

from rest_framework import serializers

from clusters.api_fields import ClusterField
from clusters.what_if.serializers import WhatIfSerializer
from core.accounts.actor import Actor
from core.accounts.visibility import text_for
from core.api.serializers import EditableSerializer, StrictSerializer, texts
from policies.scheduling.models import Load, PolicyVersion, SchedulingPolicy
from policies.scheduling.records import FIELDS
from policies.scheduling.status import Standing
from policies.scheduling.volcano import VERSIONS

SEEN = "The fingerprint that came with the diff. If the ConfigMap has changed since, that is a conflict."


def _note() -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, write_only=True, help_text="Kept with the version.")


class TemplateField(serializers.ChoiceField):
    def __init__(self, **options: Any) -> None:
        super().__init__(VERSIONS, **options)

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, str):
            raise serializers.ValidationError('Give this as text, such as "1.10". As a number, that is 1.1.')
        return super().to_internal_value(data)


class ConfigField(serializers.CharField):
    def to_representation(self, value: str) -> str:
        return text_for(Actor.of(self.context["request"]), value)


class SchedulingPolicySerializer(EditableSerializer):
    cluster = ClusterField()
    volcano_version = TemplateField(required=False, help_text="The template. By default, the cluster's version.")
    namespace = serializers.CharField(required=False, help_text="Picks the scheduler. By default, its own namespace.")
    config = ConfigField(
        required=False, trim_whitespace=False, help_text="Volcano's YAML, or a ConfigMap. By default, the template's."
    )
    note = _note()
    warnings = texts(read_only=True)

    class Meta:
        model = SchedulingPolicy
        fields = ["uuid", *FIELDS, "note", "enabled", "version", "warnings", "created_at", "updated_at"]


class SchedulingVersionSerializer(serializers.ModelSerializer[PolicyVersion]):
    config = ConfigField(read_only=True)

    class Meta:
        model = PolicyVersion
        fields = ["version", "created_at", "author", "note", "name", "volcano_version", "namespace", "config"]


class SchedulingRollbackSerializer(StrictSerializer):
    version = serializers.IntegerField(help_text="The version to go back to.")
    current_version = serializers.IntegerField(required=False, help_text="If given, a stale one is a conflict.")
    note = _note()


class SchedulingReapplySerializer(StrictSerializer):
    fingerprint = serializers.CharField(required=False, help_text=SEEN)


class SchedulingAdoptSerializer(SchedulingReapplySerializer):
    note = _note()


class SchedulingEnableSerializer(SchedulingReapplySerializer):
    confirm = serializers.BooleanField(default=False, help_text="Needed when the plan has a question.")
    version = serializers.IntegerField(required=False, help_text="If given, a stale one is a conflict.")


class SchedulingDisableSerializer(StrictSerializer):
    restore = serializers.BooleanField(default=True, help_text="False leaves the ConfigMap as it is.")


class SchedulingTemplateSerializer(StrictSerializer):
    volcano_version = TemplateField()
    config = serializers.CharField(trim_whitespace=False)


class SchedulingCheckedSerializer(serializers.Serializer[Any]):
    config = serializers.CharField(help_text="As it would be saved.")
    warnings = texts()


class SchedulingClusterSerializer(StrictSerializer):
    cluster = ClusterField()


class SchedulingLiveSerializer(serializers.Serializer[Any]):
    scheduler = serializers.CharField()
    namespace = serializers.CharField(source="scheduler.namespace")
    scheduler_names = texts(source="scheduler.names")
    scheduler_version = serializers.CharField(source="scheduler.version_text")
    config_map = serializers.CharField(source="scheduler.config_map")
    config = serializers.CharField(source="text", allow_null=True)
    problem = serializers.CharField()


class SchedulingDiffSerializer(serializers.Serializer[Any]):
    diff = serializers.CharField(help_text="Lines marked with - and +, and those around them. Empty if none differ.")


class SchedulingPlanSerializer(SchedulingDiffSerializer):
    scheduler = serializers.CharField()
    other_namespaces = texts(help_text="Other namespaces with workloads for the same scheduler.")
    question = serializers.CharField(help_text="Why enabling needs confirm. Empty when it does not.")
    replaces = serializers.CharField(allow_null=True, help_text="The policy that would be disabled.")
    warnings = texts()
    fingerprint = serializers.CharField()
    what_if = WhatIfSerializer()


class SchedulingDraftSerializer(StrictSerializer):
    config = serializers.CharField(required=False, trim_whitespace=False, help_text="By default, the policy's own.")
    volcano_version = TemplateField(required=False)
    version = serializers.IntegerField(required=False, help_text="An earlier version, to preview a rollback.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "version" in attrs and len(attrs) > 1:
            raise serializers.ValidationError({"version": "Give this alone, or give config instead."})
        return super().validate(attrs)


class SchedulingPreviewSerializer(serializers.Serializer[Any]):
    what_if = WhatIfSerializer()


class SchedulingStatusSerializer(serializers.Serializer[Any]):
    state = serializers.ChoiceField(Standing.choices)
    detail = serializers.CharField()
    checked_at = serializers.DateTimeField()
    config_map = serializers.CharField()
    scheduler = serializers.CharField(allow_null=True)
    written_at = serializers.DateTimeField(allow_null=True)
    load = serializers.ChoiceField(Load.choices)
    load_detail = serializers.CharField()
    restart = serializers.CharField(help_text="Empty unless the scheduler has restarted since the write.")
    roll_back_to = serializers.IntegerField(allow_null=True, help_text="After a restart, the version before this one.")
    drift = serializers.CharField(allow_null=True, help_text="From what the portal wrote to what is there now.")
    fingerprint = serializers.CharField()
