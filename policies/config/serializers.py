from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from clusters.connections.models import Cluster
from core.accounts.actor import Actor
from core.accounts.models import Workspace
from core.api.serializers import ByName, StrictSerializer, texts
from core.documents.findings import DocumentError
from core.documents.reading import load_yaml
from policies.config.checks import PRIORITY_ORDERS
from policies.config.models import PolicyType, PolicyVersion

MAX_VERSION = 2**31 - 1


class ConfigDocumentSerializer(serializers.Serializer[Any]):
    constraints = serializers.DictField(required=False, help_text="priority_limit and resources.max_slots.")
    invariant_config = serializers.DictField(required=False, help_text="Laid over the user's own configuration.")


class FailingWorkloadSerializer(serializers.Serializer[Any]):
    cluster = serializers.CharField()
    namespace = serializers.CharField()
    kind = serializers.CharField()
    name = serializers.CharField()
    reasons = texts()


class ConfigPreviewSerializer(serializers.Serializer[Any]):
    warnings = texts()
    diff = serializers.CharField(required=False, help_text="In a dry run.")
    would_not_pass = FailingWorkloadSerializer(many=True, required=False, help_text="In a dry run.")
    unchecked_clusters = texts(required=False, help_text="In a dry run: those that could not be read in full.")


class SavedConfigSerializer(ConfigDocumentSerializer, ConfigPreviewSerializer):
    pass


class EffectiveConfigSerializer(ConfigDocumentSerializer):
    sources = serializers.DictField(help_text="Where each value comes from, by its path.")


class ReadQuery(StrictSerializer):
    format = serializers.ChoiceField(["json", "yaml"], required=False, help_text="Overrides the Accept header.")


class EditQuery(StrictSerializer):
    version = serializers.IntegerField(
        required=False,
        min_value=0,
        max_value=MAX_VERSION,
        help_text="The ETag that the edit is based on, as If-Match also gives it. A stale one is a conflict.",
    )


class SaveQuery(EditQuery):
    dry_run = serializers.BooleanField(default=False, help_text="Say what would happen, and save nothing.")


class ConfigRestoreSerializer(EditQuery):
    number = serializers.IntegerField(min_value=1, max_value=MAX_VERSION, help_text="The version to restore.")


class ConfigVersionSerializer(serializers.ModelSerializer[PolicyVersion]):
    deleted = serializers.BooleanField(help_text="Whether this is where the policy was deleted.")
    document = serializers.SerializerMethodField()
    text = serializers.SerializerMethodField(help_text="YAML, with its comments.")

    class Meta:
        model = PolicyVersion
        fields = ["number", "author", "created_at", "restored_from", "deleted", "document", "text"]

    def get_document(self, version: PolicyVersion) -> dict[str, Any]:
        return self.context["slot"].data_for(self.context["actor"], version)

    def get_text(self, version: PolicyVersion) -> str:
        return self.context["slot"].text_for(self.context["actor"], version)


@extend_schema_field(OpenApiTypes.ANY)
class ObjectOrYaml(serializers.JSONField):
    def to_internal_value(self, data: Any) -> Any:
        try:
            return load_yaml(data) if isinstance(data, str) else data
        except DocumentError as error:
            raise serializers.ValidationError(str(error)) from None


class OwnWorkspace(ByName):
    def get_queryset(self) -> Any:
        return Actor.of(self.context["request"]).workspaces()


# Written in place: as a component it would be named after its field, and replace the workloads' own types.
@extend_schema_field({"allOf": [{"type": "string", "enum": PolicyType.values}]})
class PolicyTypeField(serializers.ChoiceField):
    pass


class ConfigCheckSerializer(StrictSerializer):
    workload_type = PolicyTypeField(
        PolicyType.choices, required=False, help_text="Needed with a config. A manifest's kind decides by itself."
    )
    workspace = OwnWorkspace(
        queryset=Workspace.objects.all(),
        required=False,
        allow_null=True,
        help_text="Left out, it is that of the manifest's namespace, or none.",
    )
    priority_order = serializers.ChoiceField(PRIORITY_ORDERS, default=PRIORITY_ORDERS[0])
    cluster = ByName(
        queryset=Cluster.objects.all(),
        required=False,
        allow_null=True,
        help_text="Whose PriorityClasses and queues a manifest names. May be left out while there is only one.",
    )
    config = ObjectOrYaml(required=False, help_text="A Determined configuration, as an object or YAML text.")
    manifest = ObjectOrYaml(required=False, help_text="A Kubernetes workload, as an object or YAML text.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("config" in attrs) == ("manifest" in attrs):
            raise serializers.ValidationError("Give either a config or a manifest.")
        if "config" in attrs and "workload_type" not in attrs:
            raise serializers.ValidationError({"workload_type": ["Choose experiments or tasks."]})
        if "manifest" in attrs and attrs["priority_order"] != PRIORITY_ORDERS[0]:
            raise serializers.ValidationError({"priority_order": ["On Kubernetes, the higher priority always wins."]})
        return attrs


class ConfigVerdictSerializer(serializers.Serializer[Any]):
    allowed = serializers.BooleanField()
    reasons = texts()
    warnings = texts(help_text="What is forced on a manifest, as kubectl would print it.")
    config = serializers.DictField(required=False)
    manifest = serializers.DictField(required=False)
