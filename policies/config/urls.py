from core.ui.views import page
from policies.config import api
from policies.config.pages import views
from policies.config.pages.base import ROOT
from policies.config.pages.editor import Editor

PAGE = ROOT.removeprefix("/")

urlpatterns = [
    page(PAGE, Editor.as_view(), "config-policies"),
    page(f"{PAGE}/download", views.Download.as_view()),
    page(f"{PAGE}/try", views.TryWorkload.as_view(), "config-policy-try"),
    page(f"{PAGE}/delete", views.Delete.as_view()),
    page(f"{PAGE}/restore", views.Restore.as_view(), "config-policy-restore"),
    page(f"{PAGE}/storage", views.EditStorage.as_view(), "config-policy-storage"),
    *api.routes(),
]
