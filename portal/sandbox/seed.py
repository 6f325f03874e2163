"""The workspaces and strategies that the sandbox opens on."""

from typing import Any

from django.db import transaction

from clusters.connections.models import Cluster
from clusters.kube.client import TIMEOUT_SECONDS
from core.account_services import create_project, create_workspace
from core.accounts.actor import Actor
from core.audit.models import Entry
from portal.sandbox.seed_config import seed_config_policies
from portal.sandbox.seed_gpu import seed_gpu_policies
from portal.sandbox.seed_rules import seed_policy_rules
from portal.sandbox.seed_scheduling import seed_scheduling
from portal.sandbox.seed_sharing import seed_sharing_policies
from queues.services import update_queue
from queues.sync import sync
from recycling.services import create_strategy

ACTOR = Actor.system("sandbox")

# The namespace of each project, by workspace. That leaves data-platform unmapped.
WORKSPACES = {
    "language": {"training": "llm-training", "research": "llm-notebooks", "serving": "llm-serving"},
    "vision": {"perception": "vision-training", "products": "vision-serving"},
    "speech": {"recognition": "speech", "scratch": "sandbox-scratch"},
}
# The alias and workspaces of each example queue.
QUEUES = {
    "language": ("Language models", ["language"]),
    "vision": ("Computer vision", ["vision"]),
    "speech": ("Speech and audio", ["speech"]),
    "evaluation": ("Release benchmarks", ["language", "speech", "vision"]),
}


def is_seeded() -> bool:
    """The audit log is append-only, so this holds whatever has been edited or deleted since."""
    return Entry.objects.filter(actor=ACTOR.name, actor_kind=ACTOR.kind).exists()


@transaction.atomic
def seed() -> None:
    workspaces, projects = {}, {}
    for name, namespaces in WORKSPACES.items():
        workspace = workspaces[name] = create_workspace(ACTOR, name=name, namespaces=namespaces.values())
        for project, namespace in namespaces.items():
            projects[project] = create_project(ACTOR, name=project, workspace=workspace, namespaces=[namespace])

    seed_scheduling(ACTOR)
    seed_policy_rules(ACTOR)
    seed_config_policies(ACTOR, workspaces["speech"])
    seed_gpu_policies(ACTOR)
    seed_sharing_policies(ACTOR)
    _strategy("Idle notebooks and shells", "container_instance", 8, mode="approve")
    _strategy("Stalled training", "training_job", 4, mode="approve")
    _strategy("Stalled fine-tuning", "fine_tuning_job", 6, mode="recommend")
    _strategy("Unused model servers", "inference_service", 48, mode="recommend", memory_below=None)
    _strategy(
        "Unused vision endpoints",
        "inference_service",
        24,
        mode="approve",
        memory_below=None,
        type="workspace",
        workspace=workspaces["vision"],
    )
    # The only one that acts unasked. It reaches one namespace, whose name a cluster added later is unlikely to have.
    _strategy(
        "Scratch notebooks",
        "container_instance",
        4,
        mode="automatic",
        notice_minutes=30,
        type="project",
        workspace=workspaces["speech"],
        project=projects["scratch"],
    )


def describe_queues(cluster: Cluster) -> None:
    """Apart from `seed`, since it calls the cluster, which no transaction may wait for."""
    sync([cluster], TIMEOUT_SECONDS)
    for queue in cluster.queues.filter(name__in=QUEUES):
        alias, workspaces = QUEUES[queue.name]
        update_queue(ACTOR, queue, alias=alias, workspaces=workspaces)


def _strategy(name: str, scope: str, duration_hours: float, **fields: Any) -> None:
    usual: dict[str, Any] = {"type": "platform", "compute_below": 5, "memory_below": 10}
    create_strategy(ACTOR, name=name, scope=scope, duration_hours=duration_hours, **usual | fields)
