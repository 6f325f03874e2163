from functools import partial
from typing import Any

from django.apps import AppConfig


class GpuPoliciesConfig(AppConfig):
    name = "policies.gpu"

    def ready(self) -> None:
        from actions.impact.check import HAS_AUTOMATIC_POLICY
        from actions.replay.kinds import KINDS
        from clusters.connections.services import renamed
        from core.audit.services import REVERTERS, Reverter
        from policies.gpu.loading import has_automatic_policy
        from policies.gpu.models import POLICY_TYPE, PolicyKind
        from policies.gpu.replay import KIND
        from policies.gpu.services import revert_policy

        REVERTERS[POLICY_TYPE] = Reverter(revert_policy)
        KINDS[POLICY_TYPE] = KIND
        for module, concerns in {
            "loading": lambda spec: spec.kind == PolicyKind.SCALE_TO_ZERO,
            "loading_sharing": lambda spec: spec.kind == PolicyKind.SHARING,
            "loading_scaling": lambda spec: (
                spec.kind in (PolicyKind.AUTOSCALING, PolicyKind.BURST) or spec.remove_empty_nodes
            ),
        }.items():
            HAS_AUTOMATIC_POLICY[f"policies.gpu.{module}.planner_for"] = partial(has_automatic_policy, concerns)
        renamed.connect(_refuse_if_named)


def _refuse_if_named(old_name: str, **_: Any) -> None:
    """Such a policy would stop acting there, and the sync would remove its resource."""
    from core.audit.audited_edits import some_of
    from core.errors import Conflict
    from policies.gpu.models import GpuPolicy

    policies = GpuPolicy.objects.all()
    if naming := [policy.name for policy in policies if old_name in (policy.manifest["spec"].get("clusters") or ())]:
        raise Conflict(f"{old_name} is in the clusters of these GPU policies: {some_of(naming)}. Edit them first.")
