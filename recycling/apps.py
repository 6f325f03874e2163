from django.apps import AppConfig


class RecyclingConfig(AppConfig):
    name = "recycling"

    def ready(self) -> None:
        from actions.impact.check import HAS_AUTOMATIC_POLICY
        from actions.replay.kinds import KINDS
        from core.audit.services import REVERTERS, Reverter
        from core.options.modes import Mode
        from recycling.models import POLICY_TYPE, Strategy
        from recycling.replay import KIND
        from recycling.services import revert_strategy

        REVERTERS[POLICY_TYPE] = Reverter(revert_strategy)
        KINDS[POLICY_TYPE] = KIND
        automatic = Strategy.objects.filter(enabled=True, mode=Mode.AUTOMATIC)
        HAS_AUTOMATIC_POLICY["recycling.services.planner_for"] = lambda cluster: automatic.exists()
