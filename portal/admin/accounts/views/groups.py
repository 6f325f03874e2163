from typing import Any

from django.conf import settings

from core import account_services
from core.account_services.groups import FIELDS, members_of
from core.accounts import visibility
from core.ui.lists import ListPage
from core.ui.parts import Link
from core.ui.views import ConfirmPage, FormPage, formatted
from core.wording import some_of
from portal.admin.accounts.filters import GroupMappingSearch
from portal.admin.accounts.forms import GroupMappingForm
from portal.admin.accounts.tables import GroupMappingTable

LIST = Link("Group mappings", "/admin/ai/settings/group-mappings")


class GroupMappings(ListPage):
    template_name = "settings/list.html"
    section = "group-mappings"
    title = LIST.label
    table_class, filterset_class = GroupMappingTable, GroupMappingSearch
    create = Link("Create Mapping", f"{LIST.url}/create")
    empty_icon, empty_title = "users", "No group mappings yet"
    empty_text = "Give a group a role, and its members can use single sign-on."
    visible_rows = visibility.group_mappings

    @property
    def subtitle(self) -> str:
        if not settings.OIDC_ISSUER:
            return "Single sign-on is off. Once GPUPORTAL_OIDC_ISSUER is set, these give its groups their roles."
        text = "The roles that groups at your identity provider have here."
        if settings.OIDC_ADMIN_GROUP and self.actor.reads_everything:
            text += (
                f" GPUPORTAL_OIDC_ADMIN_GROUP also makes the members of {settings.OIDC_ADMIN_GROUP} platform admins."
            )
        return text


class GroupMappingPage(FormPage):
    admin_only = True
    breadcrumbs = [LIST]
    back_url = LIST.url
    visible_rows = visibility.group_mappings


class CreateGroupMapping(GroupMappingPage):
    title = submit_label = "Create Mapping"
    form_class = GroupMappingForm

    def save(self, **fields: Any) -> str:
        mapping = account_services.create_group_mapping(self.actor, **fields)
        return f"Gave the group {mapping} the role {mapping.grants}."


class EditGroupMapping(GroupMappingPage):
    form_class = GroupMappingForm
    subtitle = "A change applies at once. Whoever is left without a role is signed out and loses their tokens."
    title = formatted("Edit {object}")

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"initial": {name: getattr(self.object, name) for name in FIELDS}}

    def save(self, **fields: Any) -> str:
        return f"Saved the mapping of {account_services.update_group_mapping(self.actor, self.object, **fields)}."


class DeleteGroupMapping(GroupMappingPage, ConfirmPage):
    consequence = "This applies at once. Whoever is left without a role is signed out and loses their tokens."
    title = formatted("Take the role {object.grants} from {object}?")

    @property
    def touches(self) -> list[str]:
        names = [identity.user.username for identity in members_of(self.object.group)]
        return [f"Its members who have signed in: {some_of(names)}"] if names else []

    def save(self, **fields: Any) -> str:
        account_services.delete_group_mapping(self.actor, self.object)
        return f"Deleted the mapping of {self.object}."
