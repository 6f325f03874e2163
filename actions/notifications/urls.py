from actions.notifications import views
from core.ui.views import page

ROOT = "admin/ai/settings/channels"

urlpatterns = [
    page(ROOT, views.Channels.as_view(), "channel-list"),
    page(f"{ROOT}/create", views.CreateChannel.as_view(), "channel-create"),
    page(f"{ROOT}/<uuid:uuid>", views.ChannelDetail.as_view(), "channel-detail"),
    page(f"{ROOT}/<uuid:uuid>/edit", views.EditChannel.as_view(), "channel-edit"),
    page(f"{ROOT}/<uuid:uuid>/delete", views.DeleteChannel.as_view(), "channel-delete"),
    page(f"{ROOT}/<uuid:uuid>/test", views.SendTest.as_view(), "channel-test"),
    page("admin/ai/settings/mail", views.OwnMail.as_view(), "own-mail"),
    page("admin/ai/settings/mail/test", views.SendTestMail.as_view(), "own-mail-test"),
]
