from django.urls import path

from core.ui.views import page
from portal.reports import api, views

urlpatterns = [
    page("admin/ai/reports", views.Reports.as_view(), "reports"),
    page("admin/ai/reports/export.csv", views.Export.as_view(), "reports-export"),
    path("api/v1/reports/", api.ReportView.as_view()),
    path("api/v1/reports/export/", api.ReportExportView.as_view()),
]
