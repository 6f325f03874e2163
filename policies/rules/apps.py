from django.apps import AppConfig
from django.db.models.signals import post_delete


class RulesConfig(AppConfig):
    name = "policies.rules"
    label = "policy_rules"

    def ready(self) -> None:
        from core.audit.services import REVERTERS, Reverter
        from policies.gpu.models import GpuPolicy
        from policies.gpu.services import brought_back
        from policies.rules import choices, services

        REVERTERS[services.AUDITED_AS] = Reverter(services.revert_rule)
        post_delete.connect(choices.release_workloads, sender=GpuPolicy)
        brought_back.connect(choices.choose_again)
