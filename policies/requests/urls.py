from core.ui.views import page
from policies.requests import views

urlpatterns = [
    page("admin/ai/requests", views.Requests.as_view(), "requests"),
    page("admin/ai/requests/create", views.CreateRequest.as_view(), "request-create"),
    page("admin/ai/requests/<uuid:uuid>", views.RequestDetail.as_view(), "request-detail"),
    page("admin/ai/requests/<uuid:uuid>/preview", views.RequestPreview.as_view(), "request-preview"),
    page("admin/ai/requests/<uuid:uuid>/approve", views.ApproveRequest.as_view(), "request-approve"),
    page("admin/ai/requests/<uuid:uuid>/reject", views.RejectRequest.as_view(), "request-reject"),
    page("admin/ai/requests/<uuid:uuid>/revoke", views.RevokeRequest.as_view(), "request-revoke"),
]
