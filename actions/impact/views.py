"""Asks for confirmation before a page saves a change that lets automation do more."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar

from django.core.exceptions import BadRequest
from django.http import HttpRequest, QueryDict
from django.shortcuts import render

from actions.impact.check import Impact, impact_of
from core.db.encryption import decrypt, encrypt
from core.errors import Conflict, Unreachable
from core.ui.views import ConfirmPage, FormPage, PortalView, next_url

P = ParamSpec("P")
T = TypeVar("T")


class _Question(Exception):
    def __init__(self, impact: Impact) -> None:
        self.impact = impact


class ChecksImpact(PortalView):
    """A mixin for pages whose change may let automation do more. The page calls its service through `checked`."""

    back_url: Any = ""
    _agreed: frozenset[str] = frozenset()
    _keeps_editing = False

    def checked(self, service: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call the service, or leave the view and show the question. Answering it repeats the request."""
        if self._keeps_editing:
            raise Conflict("Nothing has been saved yet.")
        impact = impact_of(self.actor, lambda: service(*args, **kwargs))
        if not impact.keys <= self._agreed:
            raise _Question(impact)
        return service(*args, **kwargs)

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if "impact_question" in request.POST:
            self._take_answer(request)
        try:
            return super().dispatch(request, *args, **kwargs)
        except _Question as question:
            fields = request.POST.copy()
            fields.pop("csrfmiddlewaretoken", None)
            asked = {"of": self._asked_of(), "fields": fields.urlencode(), "keys": sorted(question.impact.keys)}
            context = {
                "view": self,
                "impact": question.impact,
                # Encrypted, since a form may hold credentials, and the keys name what the actor may not see.
                "question": encrypt(json.dumps(asked)),
                "is_form": isinstance(self, FormPage) and not isinstance(self, ConfirmPage),
                "cancel_url": next_url(request, str(self.back_url)),
            }
            return render(request, "actions/impact_question.html", context)

    def _take_answer(self, request: HttpRequest) -> None:
        asked: dict[str, Any] = {}
        with suppress(Unreachable, ValueError):
            asked = json.loads(decrypt(request.POST["impact_question"]))
        if not isinstance(asked, dict) or asked.get("of") != self._asked_of():
            raise BadRequest("This is not the answer to a question that this page asked.")
        self._agreed, self._keeps_editing = frozenset(asked["keys"]), "keep_editing" in request.POST
        request.POST = QueryDict(asked["fields"])

    def _asked_of(self) -> str:
        return f"{self.request.user.pk} {self.request.get_full_path()}"
