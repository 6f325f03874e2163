from drf_spectacular.utils import extend_schema
from rest_framework import mixins, status
from rest_framework.request import Request
from rest_framework.response import Response

from core import account_services
from core.accounts import visibility
from core.accounts.models import GroupMapping, Project, Token, User, Workspace
from core.api.serializers import parsed
from core.api.views import EditableViewSet, PortalView, ReadOnlyViewSet
from portal.admin.accounts import filters, serializers


class WorkspaceViewSet(EditableViewSet):
    queryset = Workspace.objects.all()
    serializer_class = serializers.WorkspaceSerializer
    lookup_field = "name"
    lookup_value_regex = "[a-z0-9-]+"
    filterset_class = filters.WorkspaceFilter
    ordering_fields = ["name", "created_at", "updated_at"]
    create_service = account_services.create_workspace
    update_service = account_services.update_workspace
    delete_service = account_services.delete_workspace
    visible_rows = visibility.workspaces


class ProjectViewSet(EditableViewSet):
    queryset = Project.objects.all()
    serializer_class = serializers.ProjectSerializer
    filterset_class = filters.ProjectFilter
    ordering_fields = ["name", "created_at", "updated_at"]
    create_service = account_services.create_project
    update_service = account_services.update_project
    delete_service = account_services.delete_project
    visible_rows = visibility.projects


class UserViewSet(EditableViewSet):
    """Workspace roles see only themselves."""

    queryset = User.objects.all()
    serializer_class = serializers.UserSerializer
    filterset_class = filters.UserFilter
    ordering_fields = ["username", "role", "last_login", "created_at"]
    create_service = account_services.create_user
    update_service = account_services.update_user
    delete_service = account_services.delete_user
    visible_rows = visibility.users


class GroupMappingViewSet(EditableViewSet):
    """The roles of the identity provider's groups. A change applies to their members at once."""

    queryset = GroupMapping.objects.all()
    serializer_class = serializers.GroupMappingSerializer
    filterset_class = filters.GroupMappingFilter
    ordering_fields = ["group", "role", "created_at", "updated_at"]
    create_service = account_services.create_group_mapping
    update_service = account_services.update_group_mapping
    delete_service = account_services.delete_group_mapping
    visible_rows = visibility.group_mappings


class TokenViewSet(mixins.DestroyModelMixin, ReadOnlyViewSet):
    """The caller's own tokens. Platform admins manage everyone's."""

    queryset = Token.objects.all()
    serializer_class = serializers.TokenSerializer
    filterset_class = filters.TokenFilter
    ordering_fields = ["name", "created_at", "expires_at", "last_used_at"]
    visible_rows = visibility.tokens

    @extend_schema(responses={201: serializers.NewTokenSerializer})
    def create(self, request: Request) -> Response:
        fields = parsed(serializers.TokenSerializer, request.data, context={"request": request})
        token, secret = account_services.create_token(self.actor, **fields)
        reply = serializers.NewTokenSerializer(token, context={"secret": secret}).data
        return Response(reply, status.HTTP_201_CREATED, headers={"Cache-Control": "no-store"})

    def perform_destroy(self, instance: Token) -> None:
        account_services.delete_token(self.actor, instance)


class MeView(PortalView):
    # The command line calls this first, to check the address and the token.
    allows_apply_only = True

    @extend_schema(responses=serializers.UserSerializer)
    def get(self, request: Request) -> Response:
        """The user whose token this is."""
        return Response(serializers.UserSerializer(request.user).data)


class OwnPasswordView(PortalView):
    other_errors = [429]

    @extend_schema(request=serializers.PasswordSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Change the caller's password. This signs them out of every browser."""
        account_services.change_own_password(self.actor, **parsed(serializers.PasswordSerializer, request.data))
        return Response(status=status.HTTP_204_NO_CONTENT)
