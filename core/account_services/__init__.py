"""Every write to workspaces, projects, users, tokens and group mappings."""

# ruff: noqa: F401
from core.account_services.groups import create_group_mapping, delete_group_mapping, update_group_mapping
from core.account_services.projects import create_project, delete_project, update_project
from core.account_services.tokens import create_token, delete_token
from core.account_services.users import change_own_password, create_user, delete_user, update_user
from core.account_services.workspaces import create_workspace, delete_workspace, update_workspace
