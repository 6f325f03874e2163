from typing import Any

from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django_tables2 import Column

from core.accounts.models import GroupMapping, PlatformRole, Project, Token, User, Workspace
from core.ui.parts import Link
from core.ui.tables import AgeColumn, BadgeColumn, ManagedTable, Table, two_lines
from core.ui.templatetags.ui import age, badge
from core.wording import some_of


class NamesColumn(Column):
    def __init__(self, heading: str) -> None:
        super().__init__(verbose_name=heading, orderable=False)

    def render(self, value: Any) -> str:
        return some_of([row.name for row in value.all()]) or "—"


class WorkspaceTable(ManagedTable):
    name = Column()
    namespaces = NamesColumn("Namespaces")
    projects = NamesColumn("Projects")
    updated_at = AgeColumn(verbose_name="Updated")

    def render_name(self, record: Workspace) -> str:
        queue = f"Queue {record.default_queue}" if record.default_queue else ""
        return two_lines(record.name, queue, reverse("workspace-detail", args=[record.uuid]))

    def row_actions(self, record: Workspace) -> list[Link]:
        def link(label: str, route: str, icon: str) -> Link:
            return Link(label, reverse(route, query={"workspace": record.name}), icon)

        users = [link("Users", "user-list", "users")] if self.actor.reads_everything else []
        related = [link("Workloads", "workloads", "boxes"), link("Config policies", "config-policies", "file-lock")]
        return [*users, *related, *super().row_actions(record)]


class ProjectTable(ManagedTable):
    name = Column()
    workspace = Column(order_by="workspace__name")
    namespaces = NamesColumn("Namespaces")
    updated_at = AgeColumn(verbose_name="Updated")

    def render_name(self, record: Project) -> str:
        return two_lines(record.name, "", self.row_url(record, "edit"))


class UserTable(ManagedTable):
    username = Column(verbose_name="User")
    role = BadgeColumn({PlatformRole.ADMIN: "accent", PlatformRole.APPROVER: "info"}, verbose_name="Platform role")
    memberships = Column(verbose_name="Workspaces", orderable=False)
    is_active = Column(verbose_name="Status")
    last_login = AgeColumn(verbose_name="Last sign-in", default="Never")

    def render_username(self, record: User) -> str:
        details = filter(None, [record.email, "Single sign-on" if record.has_identity else ""])
        return two_lines(record.username, " · ".join(details), self.row_url(record, "edit"))

    def render_memberships(self, record: User) -> str:
        roles = ((one.workspace, one.role.removeprefix("workspace_")) for one in record.memberships.all())
        return format_html_join(", ", '{} <span class="text-body-secondary">({})</span>', roles) or "—"

    def render_is_active(self, value: bool) -> str:
        return badge("Active", "success") if value else badge("Inactive")


class GroupMappingTable(ManagedTable):
    group = Column()
    role = BadgeColumn({PlatformRole.ADMIN: "accent", PlatformRole.APPROVER: "info"})
    workspace = Column(order_by="workspace__name", default="All")
    updated_at = AgeColumn(verbose_name="Updated")

    def render_group(self, record: GroupMapping) -> str:
        return two_lines(record.group, "", self.row_url(record, "edit"))


class TokenTable(Table):
    name = Column()
    user = Column(order_by="user__username")
    read_only = Column(verbose_name="Access")
    expires_at = Column(verbose_name="Expires", default="Never")
    last_used_at = AgeColumn(verbose_name="Last used", default="Never")
    created_at = AgeColumn(verbose_name="Created")

    def render_name(self, value: str) -> str:
        return format_html('<div class="cell-main">{}</div>', value)

    def render_read_only(self, record: Token) -> str:
        return badge(record.access, "neutral" if record.read_only else "info" if record.apply_only else "accent")

    def render_expires_at(self, record: Token) -> str:
        return badge("Expired", "danger") if record.is_expired else age(record.expires_at)

    def row_actions(self, record: Token) -> list[Link]:
        return [Link("Revoke", reverse("token-delete", args=[record.uuid]), "trash-2", danger=True, returns=True)]
