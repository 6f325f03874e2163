from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "core.accounts"

    def ready(self) -> None:
        from core.accounts.services.groups import revert_group_mapping
        from core.accounts.services.projects import revert_project
        from core.accounts.services.users import revert_user
        from core.accounts.services.workspaces import revert_workspace
        from core.audit.services import REVERTERS, Reverter

        REVERTERS["workspace"] = Reverter(revert_workspace)
        REVERTERS["project"] = Reverter(revert_project)
        REVERTERS["user"] = Reverter(revert_user)
        REVERTERS["group-mapping"] = Reverter(revert_group_mapping)
