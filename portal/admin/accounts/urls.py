from django.urls import include, path

from core.ui.views import page
from portal.admin.accounts.views import groups, projects, sign_in, tokens, users, workspaces

pages = [
    page("workspaces", workspaces.Workspaces.as_view(), "workspace-list"),
    page("workspaces/create", workspaces.CreateWorkspace.as_view(), "workspace-create"),
    page("workspaces/<uuid:uuid>/edit", workspaces.EditWorkspace.as_view(), "workspace-edit"),
    page("workspaces/<uuid:uuid>/delete", workspaces.DeleteWorkspace.as_view(), "workspace-delete"),
    page("projects", projects.Projects.as_view(), "project-list"),
    page("projects/create", projects.CreateProject.as_view(), "project-create"),
    page("projects/<uuid:uuid>/edit", projects.EditProject.as_view(), "project-edit"),
    page("projects/<uuid:uuid>/delete", projects.DeleteProject.as_view(), "project-delete"),
    page("users", users.Users.as_view(), "user-list"),
    page("users/create", users.CreateUser.as_view(), "user-create"),
    page("users/<uuid:uuid>/edit", users.EditUser.as_view(), "user-edit"),
    page("users/<uuid:uuid>/delete", users.DeleteUser.as_view(), "user-delete"),
    page("group-mappings", groups.GroupMappings.as_view(), "groupmapping-list"),
    page("group-mappings/create", groups.CreateGroupMapping.as_view(), "groupmapping-create"),
    page("group-mappings/<uuid:uuid>/edit", groups.EditGroupMapping.as_view(), "groupmapping-edit"),
    page("group-mappings/<uuid:uuid>/delete", groups.DeleteGroupMapping.as_view(), "groupmapping-delete"),
    page("password", users.OwnPassword.as_view(), "own-password"),
    page("tokens", tokens.Tokens.as_view(), "token-list"),
    page("tokens/create", tokens.CreateToken.as_view(), "token-create"),
    page("tokens/<uuid:uuid>/delete", tokens.RevokeToken.as_view(), "token-delete"),
]

urlpatterns = [
    page("sign-in", sign_in.SignIn.as_view(), "sign-in"),
    page("sign-in/sso", sign_in.ToProvider.as_view(), "sso"),
    page("sign-in/sso/callback", sign_in.FromProvider.as_view(), "sso-callback"),
    path("admin/ai/settings/", include(pages)),
]
