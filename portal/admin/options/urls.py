from core.ui.views import page
from portal.admin.options.views import GeneralSettings

urlpatterns = [page("admin/ai/settings", GeneralSettings.as_view(), "settings")]
