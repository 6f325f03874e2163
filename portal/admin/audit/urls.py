from core.ui.views import page
from portal.admin.audit import views

urlpatterns = [
    page("admin/ai/audit", views.AuditLog.as_view(), "audit"),
    page("admin/ai/audit/export.csv", views.Export.as_view(file_format="csv"), "audit-csv"),
    page("admin/ai/audit/export.json", views.Export.as_view(file_format="json"), "audit-json"),
    page("admin/ai/audit/<uuid:uuid>", views.EntryDetail.as_view(), "audit-entry"),
    page("admin/ai/audit/<uuid:uuid>/revert", views.Revert.as_view(), "audit-revert"),
]
