"""Finds the policy of a scope and type, and says who may read and write it."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from core.accounts.actor import Actor, require
from core.accounts.models import Workspace, WorkspaceRole
from core.documents.credentials import hide_credentials
from core.documents.yaml_writer import as_yaml
from policies.config.models import GLOBAL_SCOPE, ConfigPolicy, PolicyVersion


@dataclass(frozen=True)
class Slot:
    """Identifies one policy: its workload type, and its workspace or the global scope."""

    workload_type: str
    workspace: Workspace | None = None

    def __str__(self) -> str:
        if self.workspace:
            return f"policy for {self.workload_type} in {self.workspace}"
        return f"global policy for {self.workload_type}"

    def policy(self) -> ConfigPolicy:
        """Return the policy. If there has never been one, it is an unsaved one at version 0."""
        key = {"scope": self.workspace.uuid if self.workspace else GLOBAL_SCOPE, "workload_type": self.workload_type}
        return ConfigPolicy.objects.select_related("current").filter(**key).first() or ConfigPolicy(**key)

    def versions(self) -> QuerySet[PolicyVersion]:
        return PolicyVersion.objects.filter(policy__uuid=self.policy().uuid)

    def may_write(self, actor: Actor) -> bool:
        role = actor.workspace_roles.get(self.workspace.pk) if self.workspace else None
        return actor.is_admin or role == WorkspaceRole.ADMIN

    def require_writer(self, actor: Actor) -> None:
        who = "a platform admin or an admin of this workspace" if self.workspace else "a platform admin"
        require(self.may_write(actor), f"Only {who} may change this policy.")

    def data_for(self, actor: Actor, version: PolicyVersion | None) -> dict[str, Any]:
        """Only those who may write a policy see its credentials."""
        data = version.data if version else {}
        return data if self.may_write(actor) else hide_credentials(data)

    def text_for(self, actor: Actor, version: PolicyVersion | None) -> str:
        if version is None:
            return ""
        data = self.data_for(actor, version)
        return version.text if data == version.data else as_yaml(data)


def count_in_force(actor: Actor) -> int:
    """Count the policies in effect that the actor may see."""
    in_force = ConfigPolicy.objects.exclude(current=None)
    return (in_force.filter(workspace=None) | in_force.filter(workspace__in=actor.workspaces())).count()
