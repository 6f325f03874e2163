from typing import Any

from rest_framework import serializers

from core.account_services.workspaces import LIMIT_FIELDS
from core.accounts import visibility
from core.accounts.actor import Actor
from core.accounts.models import GroupMapping, Identity, Project, Token, User, Workspace, WorkspaceRole
from core.api.serializers import ByName, EditableSerializer, StrictSerializer, texts
from core.documents.credentials import hide_credentials

HISTORY = ["version", "created_at", "updated_at"]
MAX_MEMBERSHIPS = 1000


class NamespaceNames(serializers.ListField):
    child = serializers.CharField(allow_blank=True)

    def run_child_validation(self, data: Any) -> Any:
        if not all(isinstance(name, str) for name in data):
            raise serializers.ValidationError("Give each namespace's name as text.")
        return data


class Namespaces(NamespaceNames):
    def to_representation(self, value: Any) -> list[str]:
        return [namespace.name for namespace in value.all()]


class Storage(serializers.JSONField):
    def to_representation(self, value: Any) -> Any:
        return hide_credentials(value)


class WorkspaceSerializer(EditableSerializer):
    checkpoint_storage = Storage(
        required=False, allow_null=True, help_text="The default for its experiments. Replies hide its credentials."
    )
    namespaces = Namespaces(required=False)
    projects = ByName(many=True, read_only=True)

    class Meta:
        model = Workspace
        fields = ["uuid", "name", "namespaces", "projects", "checkpoint_storage", *LIMIT_FIELDS, *HISTORY]

    def validate_empty_values(self, data: Any) -> Any:
        # "No default queue" reads naturally as null.
        if isinstance(data, dict) and data.get("default_queue", "") is None:
            data = {**data, "default_queue": ""}
        return super().validate_empty_values(data)


class ProjectSerializer(EditableSerializer):
    workspace = ByName(queryset=Workspace.objects.all())
    namespaces = Namespaces(required=False, help_text="Some of its workspace's.")

    class Meta:
        model = Project
        fields = ["uuid", "name", "workspace", "namespaces", *HISTORY]


class MembershipSerializer(StrictSerializer):
    workspace = ByName(queryset=Workspace.objects.all())
    role = serializers.ChoiceField(WorkspaceRole.choices)


class Memberships(serializers.ListField):
    """Each item is parsed whole, also in a PATCH, and its errors are listed under this field."""

    child = MembershipSerializer()

    def run_child_validation(self, data: Any) -> Any:
        if len(data) > MAX_MEMBERSHIPS:
            raise serializers.ValidationError(f"Give at most {MAX_MEMBERSHIPS:,} memberships.")
        items = [MembershipSerializer(data=item if isinstance(item, dict) else {}) for item in data]
        for number, item in enumerate(items, start=1):
            if not item.is_valid():
                raise serializers.ValidationError(
                    [f"Membership {number}, {field}: {said[0]}" for field, said in item.errors.items()]
                )
        return [item.validated_data for item in items]

    def to_representation(self, value: Any) -> Any:
        return super().to_representation(value.all())


class IdentitySerializer(serializers.ModelSerializer[Identity]):
    groups = texts(help_text="At their last sign-in.")

    class Meta:
        model = Identity
        fields = ["issuer", "subject", "groups", "confirmed_at"]


class UserSerializer(EditableSerializer):
    identity = IdentitySerializer(read_only=True, allow_null=True, help_text="For a user of single sign-on.")
    password = serializers.CharField(
        write_only=True, required=False, trim_whitespace=False, help_text="Without one, the user cannot sign in."
    )
    memberships = Memberships(required=False, help_text="In an edit, the list replaces the present one.")

    class Meta:
        model = User
        fields = [
            "uuid",
            "username",
            "password",
            "email",
            "role",
            "is_active",
            "memberships",
            "identity",
            "last_login",
            *HISTORY,
        ]
        read_only_fields = ["last_login"]

    def validate_empty_values(self, data: Any) -> Any:
        # "No platform role" reads naturally as null.
        if isinstance(data, dict) and data.get("role", "") is None:
            data = {**data, "role": ""}
        return super().validate_empty_values(data)


class GroupMappingSerializer(EditableSerializer):
    workspace = ByName(
        queryset=Workspace.objects.all(), required=False, allow_null=True, help_text="For a workspace role only."
    )

    class Meta:
        model = GroupMapping
        fields = ["uuid", "group", "role", "workspace", *HISTORY]
        # Uniqueness is the service's rule, with a message that names the other mapping.
        extra_kwargs: dict[str, Any] = {"group": {"validators": []}}


class TokenOwner(ByName):
    def get_queryset(self) -> Any:
        return visibility.token_owners(Actor.of(self.context["request"]))


class TokenSerializer(StrictSerializer, serializers.ModelSerializer[Token]):
    user = TokenOwner("username", queryset=User.objects.all(), required=False, help_text="The caller, if left out.")

    class Meta:
        model = Token
        fields = ["uuid", "name", "user", "read_only", "apply_only", "expires_at", "created_at", "last_used_at"]


class NewTokenSerializer(TokenSerializer):
    secret = serializers.SerializerMethodField(help_text="Shown only here.")

    class Meta(TokenSerializer.Meta):
        fields = [*TokenSerializer.Meta.fields, "secret"]

    def get_secret(self, token: Token) -> str:
        return self.context["secret"]


class PasswordSerializer(StrictSerializer):
    current_password = serializers.CharField(trim_whitespace=False)
    new_password = serializers.CharField(trim_whitespace=False)
