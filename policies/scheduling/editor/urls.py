from core.ui.views import page
from policies.scheduling.editor.views import CreatePolicy, EditPolicy

urlpatterns = [
    page("admin/ai/manage/schedule-config/create", CreatePolicy.as_view(), "scheduling-create"),
    page("admin/ai/manage/schedule-config/details/<uuid:uuid>/edit", EditPolicy.as_view(), "scheduling-edit"),
]
