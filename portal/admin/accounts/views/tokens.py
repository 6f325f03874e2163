from typing import Any

from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers

from core import account_services
from core.accounts import visibility
from core.accounts.models import User
from core.db.versioning import locked, saving
from core.ui.lists import ListPage
from core.ui.parts import Link
from core.ui.views import ConfirmPage, FormPage, formatted
from portal.admin.accounts.filters import TokenSearch
from portal.admin.accounts.forms import TokenForm
from portal.admin.accounts.tables import TokenTable

LIST = Link("API tokens", "/admin/ai/settings/tokens")


class Tokens(ListPage):
    template_name = "settings/list.html"
    section = "tokens"
    title = "API tokens"
    subtitle = "A token lets a script use the REST API with its user's roles."
    table_class, filterset_class = TokenTable, TokenSearch
    buttons = [Link("Create Token", f"{LIST.url}/create", "plus", primary=True)]
    empty_icon, empty_title = "key-round", "No tokens yet"
    empty_text = "Create one for each script or pipeline, so that each can be revoked alone."
    visible_rows = visibility.tokens


class CreateToken(FormPage):
    title = submit_label = "Create Token"
    breadcrumbs = [LIST]
    form_class = TokenForm
    back_url = LIST.url

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"actor": self.actor}

    def save(self, **fields: Any) -> HttpResponse:
        with saving():
            # A reload sends the form again.
            user = locked(fields.get("user") or User.objects.get(username=self.actor.name))
            if any(not token.is_expired for token in user.tokens.filter(name=fields["name"])):
                problem = f"{user} already has a token named {fields['name']}. Revoke it, or give another name."
                raise ValidationError({"name": problem})
            token, secret = account_services.create_token(self.actor, **fields)
        self.title = "Your new token"
        # Shown in this reply: a redirect would have to keep the secret in the session or a cookie.
        context = {"view": self, "token": token, "secret": secret, "api": self.request.build_absolute_uri("/api/v1/")}
        response = render(self.request, "settings/new_token.html", context)
        add_never_cache_headers(response)
        return response


class RevokeToken(ConfirmPage):
    consequence = "Whatever uses it is refused from now on. This cannot be undone."
    submit_label = "Revoke"
    breadcrumbs = [LIST]
    back_url = LIST.url
    visible_rows = visibility.tokens
    title = formatted("Revoke the token {object} of {object.user}?")

    def save(self, **fields: Any) -> str:
        account_services.delete_token(self.actor, self.object)
        return f"Revoked the token {self.object}."
