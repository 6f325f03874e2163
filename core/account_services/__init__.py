"""Every write to workspaces, projects, users, tokens and group mappings."""

from core.account_services.groups import create_group_mapping, delete_group_mapping, update_group_mapping
from core.account_services.projects import create_project, delete_project, update_project
from core.account_services.tokens import create_token, delete_token
from core.account_services.users import change_own_password, create_user, delete_user, update_user
from core.account_services.workspaces import create_workspace, delete_workspace, update_workspace

__all__ = [
    "change_own_password",
    "create_group_mapping",
    "create_project",
    "create_token",
    "create_user",
    "create_workspace",
    "delete_group_mapping",
    "delete_project",
    "delete_token",
    "delete_user",
    "delete_workspace",
    "update_group_mapping",
    "update_project",
    "update_user",
    "update_workspace",
]
