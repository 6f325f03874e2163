"""The API's OpenAPI description and its browsable page, for anyone with a session or a token."""

from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpResponse
from django.shortcuts import render
from drf_spectacular.views import SpectacularAPIView
from rest_framework.authentication import SessionAuthentication
from rest_framework.exceptions import NotAuthenticated
from rest_framework.permissions import IsAuthenticated
from rest_framework.renderers import JSONRenderer, StaticHTMLRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from core.accounts.authentication import BearerAuthentication


class Schema(SpectacularAPIView):
    authentication_classes = [BearerAuthentication, SessionAuthentication]
    permission_classes = [IsAuthenticated]
    schema = None


class Reference(APIView):
    authentication_classes = Schema.authentication_classes
    permission_classes = Schema.permission_classes
    renderer_classes = [JSONRenderer, StaticHTMLRenderer]
    schema = None

    def get(self, request: Request) -> HttpResponse:
        return render(request._request, "ui/reference.html")

    def handle_exception(self, exc: Exception) -> Any:
        if isinstance(exc, NotAuthenticated):
            return redirect_to_login(self.request.get_full_path())
        return super().handle_exception(exc)
