from django.urls import path

from core.ui.views import page
from priority import api, views

urlpatterns = [
    page("admin/ai/manage/priority-config", views.PriorityPage.as_view(), "priority"),
    page("admin/ai/workloads/<uuid:uuid>/priority", views.ChangePriority.as_view(), "workload-priority"),
    path("api/v1/priority/", api.PriorityView.as_view()),
    path("api/v1/priority/options/", api.PriorityOptionsView.as_view()),
    path("api/v1/priority/ranking/", api.PriorityRankingView.as_view()),
    path("api/v1/workloads/<uuid:uuid>/priority/", api.WorkloadPriorityView.as_view()),
]
