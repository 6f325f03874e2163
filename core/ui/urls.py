from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from core.ui.reference import Reference, Schema
from core.ui.views import page

urlpatterns = [
    page("sign-out", login_not_required(LogoutView.as_view(next_page="sign-in")), "sign-out"),
    path("api/v1/schema/", Schema.as_view(), name="api-schema"),
    path("api/v1/docs/", Reference.as_view(), name="api-docs"),
]
