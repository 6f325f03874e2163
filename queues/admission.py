"""The admission step that keeps workspaces out of each other's queues, and GPUs under their queue's cap."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from actions.admission.routes import gpu_resources_in
from actions.admission.steps import Refusal, Ruling, Step
from actions.admission.subject import Subject
from clusters.connections.models import Cluster
from clusters.pods.requests import gpus_in
from queues.models import DeletedQueue, Queue
from queues.spec import Spec
from queues.tree_rules import lineage


@dataclass(frozen=True)
class QueueAccess(Step):
    # By queue: the workspaces that may use it, and since when. A queue that is not here is open to all.
    reserved: Mapping[str, tuple[frozenset[str], datetime]]
    # By queue with a cap on GPUs: the GPU resources that it and the queues above it cap, and since when.
    capped: Mapping[str, tuple[frozenset[str], datetime]] = field(default_factory=dict)

    def guards(self, added_resources: frozenset[str]) -> bool:
        gpus = {name for name in added_resources if gpus_in({name: 1}).total}
        return bool(gpus) and any(gpus - resources for resources, _ in self.capped.values())

    def judge(self, subject: Subject, ruling: Ruling) -> None:
        for queue in sorted(subject.queues & self.reserved.keys()):
            workspaces, since = self.reserved[queue]
            if subject.workspace not in workspaces:
                # The queue's workspaces are not listed, since workspaces must not learn of one another.
                who = f"workspace {subject.workspace}" if subject.workspace else f"namespace {subject.namespace}"
                message = f"the queue {queue} is kept for other workspaces, and {who} may not use it"
                ruling.refusals.append(Refusal(message, since))
        # Volcano caps each resource by its name, and does not limit the others.
        asked = {(route.queue, name) for route in subject.routes for name in route.gpu_resources}
        for queue, name in sorted(asked):
            if queue in self.capped and name not in self.capped[queue][0]:
                resources, since = self.capped[queue]
                message = f"the queue {queue} has a cap on {min(resources)}, so an admin must give it one on {name} too"
                ruling.refusals.append(Refusal(message, since))


def queue_access(cluster: Cluster | None) -> QueueAccess:
    reserved: dict[str, tuple[frozenset[str], datetime]] = {}
    # A deleted queue may have been created again since the last sync.
    for model in (Queue, DeletedQueue):
        rows = model.objects.filter(cluster=cluster, workspaces__isnull=False)
        for queue, workspace, since in rows.values_list("name", "workspaces__name", "workspaces_changed_at"):
            reserved[queue] = (reserved.get(queue, (frozenset[str](), since))[0] | {workspace}, since)
    return QueueAccess(reserved, _capped(cluster))


def _capped(cluster: Cluster | None) -> dict[str, tuple[frozenset[str], datetime]]:
    rows = list(Queue.objects.filter(cluster=cluster).values_list("name", "settings", "updated_at"))
    tree = {name: Spec(**settings) for name, settings, _ in rows}
    changed_at, capped = {name: updated_at for name, _, updated_at in rows}, {}
    for name in tree:
        line = lineage(tree, name)
        if resources := gpu_resources_in({resource: 1 for queue in line for resource in tree[queue].capability}):
            capped[name] = resources, max(changed_at[queue] for queue in line)
    return capped
