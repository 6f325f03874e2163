"""Names are filtered as text: a list of choices would tell which workspaces and users exist."""

from django_filters import CharFilter, ChoiceFilter, FilterSet

from core.accounts.models import ROLE_CHOICES, GroupMapping, PlatformRole, Project, Token, User, Workspace
from core.ui.lists import SearchFilter


class WorkspaceSearch(FilterSet):
    search = SearchFilter("name")
    namespace = CharFilter("namespaces__name", label="Namespace")


class ProjectSearch(WorkspaceSearch):
    workspace = CharFilter("workspace__name", label="Workspace")


class UserSearch(FilterSet):
    search = SearchFilter("username", "email")
    role = ChoiceFilter(choices=PlatformRole.choices, label="Platform role")
    workspace = CharFilter("memberships__workspace__name", label="Workspace")


class TokenSearch(FilterSet):
    search = SearchFilter("name", "user__username")


class GroupMappingSearch(FilterSet):
    search = SearchFilter("group")
    role = ChoiceFilter(choices=ROLE_CHOICES, label="Role")
    workspace = CharFilter("workspace__name", label="Workspace")


# The API adds exact matches to what the pages' filter bars offer.
class WorkspaceFilter(WorkspaceSearch):
    class Meta:
        model = Workspace
        fields = ["name"]


class ProjectFilter(ProjectSearch):
    class Meta:
        model = Project
        fields = ["name"]


class UserFilter(UserSearch):
    class Meta:
        model = User
        fields = ["username", "is_active"]


class TokenFilter(TokenSearch):
    user = CharFilter("user__username", label="User")

    class Meta:
        model = Token
        fields = ["name", "read_only", "apply_only"]


class GroupMappingFilter(GroupMappingSearch):
    class Meta:
        model = GroupMapping
        fields = ["group"]
