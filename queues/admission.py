"""The admission step that keeps workspaces out of each other's queues."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from actions.admission.steps import Refusal, Ruling, Step
from actions.admission.subject import Subject
from clusters.connections.models import Cluster
from queues.models import Grant


@dataclass(frozen=True)
class QueueAccess(Step):
    # By queue: the workspaces that may use it, and since when. A queue that is not here is open to all.
    reserved: Mapping[str, tuple[frozenset[str], datetime]]

    def judge(self, subject: Subject, ruling: Ruling) -> None:
        for queue in sorted(subject.queues & self.reserved.keys()):
            workspaces, since = self.reserved[queue]
            if subject.workspace not in workspaces:
                # The queue's workspaces are not listed, since workspaces must not learn of one another.
                who = f"workspace {subject.workspace}" if subject.workspace else f"namespace {subject.namespace}"
                message = f"the queue {queue} is kept for other workspaces, and {who} may not use it"
                ruling.refusals.append(Refusal(message, since))


def queue_access(cluster: Cluster | None) -> QueueAccess:
    reserved: dict[str, tuple[frozenset[str], datetime]] = {}
    grants = Grant.objects.filter(queue__cluster=cluster)
    for queue, workspace, since in grants.values_list("queue__name", "workspace__name", "queue__workspaces_changed_at"):
        reserved[queue] = (reserved.get(queue, (frozenset[str](), since))[0] | {workspace}, since)
    return QueueAccess(reserved)
