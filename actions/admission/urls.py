from actions.admission import views
from core.ui.views import page

urlpatterns = [
    page("admin/ai/admission", views.Violations.as_view(), "admission"),
    page("admin/ai/admission/<slug:name>", views.SetMode.as_view(), "admission-mode"),
]
