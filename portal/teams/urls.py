from django.urls import path

from core.ui.views import page
from portal.teams import api, views

urlpatterns = [
    page("admin/ai/settings/workspaces/add-team", views.AddTeamPage.as_view(), "add-team"),
    page("admin/ai/settings/workspaces/<uuid:uuid>", views.WorkspaceDetail.as_view(), "workspace-detail"),
    path("api/v1/teams/", api.TeamsView.as_view()),
    path("api/v1/workspaces/<slug:name>/usage/", api.WorkspaceUsageView.as_view()),
]
