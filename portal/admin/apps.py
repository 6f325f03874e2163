from django.apps import AppConfig


class AdminConfig(AppConfig):
    name = "portal.admin"
    label = "portal_admin"

    def ready(self) -> None:
        from core.account_services.groups import revert_group_mapping
        from core.account_services.projects import revert_project
        from core.account_services.users import revert_user
        from core.account_services.workspaces import revert_workspace
        from core.audit.services import REVERTERS, Reverter
        from portal.admin.options.services import revert_options

        REVERTERS["workspace"] = Reverter(revert_workspace)
        REVERTERS["project"] = Reverter(revert_project)
        REVERTERS["user"] = Reverter(revert_user)
        REVERTERS["group-mapping"] = Reverter(revert_group_mapping)
        REVERTERS["settings"] = Reverter(revert_options)
