from django.apps import AppConfig


class ConfigPoliciesConfig(AppConfig):
    name = "policies.config"

    def ready(self) -> None:
        from core.account_services.workspaces import STORAGE_RULES
        from core.audit.services import REVERTERS, Reverter
        from policies.config.documents import validate_storage
        from policies.config.models import POLICY_TYPE
        from policies.config.services import may_revert, revert_policy

        REVERTERS[POLICY_TYPE] = Reverter(revert_policy, may_revert)
        STORAGE_RULES.append(validate_storage)
