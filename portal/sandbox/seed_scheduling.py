"""The scheduling policies that the sandbox opens on. None is enabled, so its scheduler keeps Volcano's default."""

from clusters.connections.models import Cluster
from core.accounts.actor import Actor
from policies.scheduling.services import create_policy, update_policy
from portal.sandbox.cluster.volcano import DEFAULT_CONFIGURATION, NAMESPACE

PACKED = f"""{DEFAULT_CONFIGURATION}\
    arguments:
      binpack.weight: 10
      binpack.resources: nvidia.com/gpu
      binpack.resources.nvidia.com/gpu: 5
"""
PREEMPTING = DEFAULT_CONFIGURATION.replace("allocate, backfill", "allocate, preempt, backfill")


def seed_scheduling(actor: Actor) -> None:
    for cluster in Cluster.objects.all()[:1]:
        packed, _ = (
            create_policy(actor, name=name, cluster=cluster, volcano_version="1.15", namespace=NAMESPACE, config=config)
            for name, config in (("Pack GPUs tightly", DEFAULT_CONFIGURATION), ("Urgent work first", PREEMPTING))
        )
        update_policy(actor, packed, config=PACKED, note="Fill one node's GPUs before starting on the next.")
