from django.urls import include, path

from core.ui.views import page
from portal.admin.clusters import views

one_cluster = [
    page("check", views.CheckCluster.as_view(), "cluster-check"),
    page("edit", views.EditCluster.as_view(), "cluster-edit"),
    page("delete", views.DisconnectCluster.as_view(), "cluster-delete"),
    page("pause", views.SwitchAutomation.as_view(paused=True), "cluster-pause"),
    page("resume", views.SwitchAutomation.as_view(paused=False), "cluster-resume"),
    page("clear-alarm", views.ClearAlarm.as_view(), "cluster-clear-alarm"),
    page("run-pass", views.RunPass.as_view(), "cluster-run-pass"),
]

urlpatterns = [
    page("admin/ai/settings/clusters", views.Clusters.as_view(), "cluster-list"),
    page("admin/ai/settings/clusters/create", views.ConnectCluster.as_view(), "cluster-create"),
    page("admin/ai/settings/clusters/details/<slug:name>", views.ClusterDetail.as_view(), "cluster-detail"),
    path("admin/ai/settings/clusters/details/<slug:name>/", include(one_cluster)),
]
