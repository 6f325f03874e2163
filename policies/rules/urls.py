from django.urls import path

from core.ui.views import page
from policies.rules import api, views, workload_views

ROOT, WORKLOADS = views.LIST_URL.lstrip("/"), "admin/ai/workloads"

urlpatterns = [
    page(ROOT, views.Rules.as_view(), "policy-rules"),
    page(f"{ROOT}/create", views.EditRule.as_view(), "policy-rule-create"),
    page(f"{ROOT}/preview", views.PreviewRule.as_view(), "policy-rule-preview"),
    page(f"{ROOT}/<uuid:uuid>/edit", views.EditRule.as_view(), "policy-rule-edit"),
    page(f"{ROOT}/<uuid:uuid>/preview", views.PreviewRule.as_view(), "policy-rule-preview"),
    page(f"{ROOT}/<uuid:uuid>/up", views.MoveRule.as_view(up=True), "policy-rule-up"),
    page(f"{ROOT}/<uuid:uuid>/down", views.MoveRule.as_view(up=False), "policy-rule-down"),
    page(f"{ROOT}/<uuid:uuid>/delete", views.DeleteRule.as_view(), "policy-rule-delete"),
    page(f"{WORKLOADS}/restore-detected-policy", workload_views.Restore.as_view(), "restore-detected-policy"),
    page(f"{WORKLOADS}/<uuid:uuid>/policy", workload_views.ChoosePolicy.as_view(), "workload-policy"),
    page(f"{WORKLOADS}/<uuid:uuid>/explain", workload_views.Explain.as_view(), "workload-explain"),
    path("api/v1/workloads/restore-detected-policy/", api.RestoreView.as_view()),
    path("api/v1/workloads/<uuid:uuid>/policy/", api.WorkloadPolicyView.as_view()),
    path("api/v1/workloads/<uuid:uuid>/explain/", api.ExplainView.as_view()),
]
