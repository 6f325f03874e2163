"""How the GPU policy that a workload is under is shown, and who may choose it."""

from enum import StrEnum

from clusters.workloads.snapshot import BuiltIn
from core.accounts.actor import Actor
from core.accounts.models import WorkspaceRole
from core.options.models import Options


class Origin(StrEnum):
    MANUAL = "manual"
    RULE = "rule"
    DETECTED = "detected"


BUILT_IN_LABELS = {member.value: member.capitalize() for member in BuiltIn}
ORIGIN_LABELS: dict[str, str] = {Origin.MANUAL: "Chosen by hand", Origin.RULE: "By a rule", Origin.DETECTED: "Detected"}


def policy_label(name: str) -> str:
    return BUILT_IN_LABELS.get(name, name)


def may_choose_policy(actor: Actor, namespace: str, options: Options) -> bool:
    is_its_admin = actor.namespace_roles.get(namespace) == WorkspaceRole.ADMIN
    return actor.is_admin or (is_its_admin and not options.ignore_user_exemptions)
