from core.ui.views import page
from queues import views
from queues.availability.views import Availability

ROOT = views.LIST_URL.lstrip("/")

urlpatterns = [
    page(ROOT, views.Queues.as_view(), "queues"),
    page(f"{ROOT}/create", views.EditQueue.as_view(), "queue-create"),
    page(f"{ROOT}/preview", views.PreviewQueue.as_view(), "queue-preview"),
    page(f"{ROOT}/<uuid:uuid>/edit", views.EditQueue.as_view(), "queue-edit"),
    page(f"{ROOT}/<uuid:uuid>/preview", views.PreviewQueue.as_view(), "queue-preview"),
    page(f"{ROOT}/<uuid:uuid>/open", views.OpenQueue.as_view(), "queue-open"),
    page(f"{ROOT}/<uuid:uuid>/close", views.CloseQueue.as_view(), "queue-close"),
    page(f"{ROOT}/<uuid:uuid>/delete", views.DeleteQueue.as_view(), "queue-delete"),
    page("admin/ai/availability", Availability.as_view(), "availability"),
]
