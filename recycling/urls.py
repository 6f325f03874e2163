from core.ui.views import page
from recycling import views

ROOT = views.LIST_URL.lstrip("/")

urlpatterns = [
    page(ROOT, views.Strategies.as_view(), "strategies"),
    page(f"{ROOT}/create", views.EditStrategy.as_view(), "strategy-create"),
    page(f"{ROOT}/preview", views.PreviewStrategy.as_view(), "strategy-preview"),
    page(f"{ROOT}/projects", views.ProjectOptions.as_view(), "strategy-projects"),
    page(f"{ROOT}/<uuid:uuid>/edit", views.EditStrategy.as_view(), "strategy-edit"),
    page(f"{ROOT}/<uuid:uuid>/preview", views.PreviewStrategy.as_view(), "strategy-preview"),
    page(f"{ROOT}/<uuid:uuid>/enable", views.EnableStrategy.as_view(), "strategy-enable"),
    page(f"{ROOT}/<uuid:uuid>/disable", views.DisableStrategy.as_view(), "strategy-disable"),
    page(f"{ROOT}/<uuid:uuid>/delete", views.DeleteStrategy.as_view(), "strategy-delete"),
]
