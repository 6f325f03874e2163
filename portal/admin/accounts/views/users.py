from typing import Any

from django.contrib.auth import update_session_auth_hash
from django.urls import reverse_lazy

from core import account_services
from core.accounts import visibility
from core.ui.lists import ListPage
from core.ui.parts import Link, Section
from core.ui.views import ConfirmPage, FormPage, formatted
from portal.admin.accounts.filters import UserSearch
from portal.admin.accounts.forms import PasswordForm, UserForm
from portal.admin.accounts.tables import UserTable

LIST = Link("Users", "/admin/ai/settings/users")
SECTIONS = [
    Section("Account", [("username", "email"), "password", "is_active"]),
    Section("Roles", ["role", ("administered", "memberships")], "A user may do what any of their roles allows."),
]


class Users(ListPage):
    template_name = "settings/list.html"
    section = "users"
    title = "Users"
    subtitle = "Who may sign in, and what their roles are."
    table_class, filterset_class = UserTable, UserSearch
    create = Link("Create User", f"{LIST.url}/create")
    visible_rows = visibility.users


class UserPage(FormPage):
    admin_only = True
    breadcrumbs = [LIST]
    back_url = LIST.url
    visible_rows = visibility.users


class CreateUser(UserPage):
    title = submit_label = "Create User"
    form_class, sections = UserForm, SECTIONS

    def save(self, **fields: Any) -> str:
        user = account_services.create_user(self.actor, **fields)
        return f"Created the user {user}." + ("" if fields["password"] else " Without a password, they cannot sign in.")


class EditUser(UserPage):
    form_class, sections = UserForm, SECTIONS
    title = formatted("Edit {object}")

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"user": self.object}

    def save(self, **fields: Any) -> str:
        user = account_services.update_user(self.actor, self.object, **fields)
        if user == self.actor.user:
            update_session_auth_hash(self.request, user)
        return f"Saved the user {user}."


class DeleteUser(UserPage, ConfirmPage):
    consequence = "This cannot be undone. The audit log keeps what they did. To keep the account, deactivate them."
    title = formatted("Delete the user {object}?")

    @property
    def touches(self) -> list[str]:
        return [
            *(f"Their role in {one.workspace} is removed" for one in self.object.memberships.all()),
            *(f"Their token {token} stops working" for token in self.object.tokens.all()),
        ]

    def save(self, **fields: Any) -> str:
        account_services.delete_user(self.actor, self.object)
        return f"Deleted the user {self.object}."


class OwnPassword(FormPage):
    template_name = "settings/form.html"
    section = "password"
    title = "Your password"
    subtitle = "Changing it signs you out of your other browsers. Your API tokens keep working."
    submit_label = "Change password"
    form_class = PasswordForm
    back_url = reverse_lazy("own-password")

    def save(self, **fields: Any) -> str:
        update_session_auth_hash(self.request, account_services.change_own_password(self.actor, **fields))
        return "Changed your password."
