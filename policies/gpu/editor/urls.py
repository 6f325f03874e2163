from core.ui.views import page
from policies.gpu.editor.views import CreatePolicy, EditPolicy

urlpatterns = [
    page("admin/ai/manage/gpu-policies/create", CreatePolicy.as_view(), "gpu-policy-create"),
    page("admin/ai/manage/gpu-policies/<uuid:uuid>/edit", EditPolicy.as_view(), "gpu-policy-edit"),
]
