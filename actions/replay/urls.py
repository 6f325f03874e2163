from actions.replay import views
from core.ui.views import page

ROOT = views.LIST_URL.lstrip("/")

urlpatterns = [
    page(ROOT, views.Replays.as_view(), "replays"),
    page(f"{ROOT}/start", views.StartReplay.as_view(), "replay-start"),
    page(f"{ROOT}/<uuid:uuid>", views.ReplayDetail.as_view(), "replay"),
    page(f"{ROOT}/<uuid:uuid>/repeat", views.RepeatReplay.as_view(), "replay-repeat"),
    page(f"{ROOT}/<uuid:uuid>/delete", views.DeleteReplay.as_view(), "replay-delete"),
]
