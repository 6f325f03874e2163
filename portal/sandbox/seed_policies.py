"""The example policies that a new sandbox starts with."""

from typing import Any

from clusters.connections.models import Cluster
from core.accounts.actor import Actor
from core.accounts.models import Workspace
from policies.config.scopes import Slot
from policies.config.services import store
from policies.gpu.format import API_VERSION, RESOURCE_KIND, manifest_from
from policies.gpu.services import add_policy
from policies.rules.services import create_rule
from policies.scheduling.services import create_policy, update_policy
from portal.sandbox.cluster.volcano import DEFAULT_CONFIGURATION, NAMESPACE
from portal.sandbox.demo_nodes import NOTEBOOKS, SLICED

# Every example workload is within these limits.
EXPERIMENTS = """\
constraints:
  resources:
    max_slots: 16  # Two whole nodes.
invariant_config:
  environment:
    environment_variables:
      cuda: [NCCL_DEBUG=WARN]
"""
TASKS = """\
# Larger runs belong in a training job, where they wait their turn in the queue.
constraints:
  resources:
    max_slots: 4
"""
GPU_POLICIES: dict[str, dict[str, Any]] = {
    "serving-overnight": {
        "kind": "ScaleToZero",
        "mode": "Recommend",
        "namespaces": ["llm-serving", "vision-serving"],
        "window": "Mon-Fri 19:00-23:00 UTC",
        "idle": {"gpuUtilizationBelow": "5%", "for": "12h"},
        "wake": {"schedule": "Mon-Fri 07:00 UTC"},
    },
    "grow-on-spot": {
        "kind": "Autoscaling",
        "mode": "Approve",
        "nodePools": ["batch"],
        "limits": {"maxNodes": 6, "maxMonthlyCost": 12000},
        "capacity": {"order": ["spot", "on-demand"]},
    },
    "pack-serving-nodes": {
        "kind": "Autoscaling",
        "mode": "Approve",
        "nodePools": ["serving"],
        "limits": {"minNodes": 1, "maxNodes": 3},
        "packing": {"enabled": True},
    },
    "burst-to-cloud": {
        "kind": "Burst",
        "mode": "Approve",
        "limits": {"maxNodes": 4, "maxGpuHour": 4.5},
        "workloads": {"tolerate": "gpu.kubeon.io/burst"},
        "locations": ["aws/eu-central-1"],
        "returnHome": True,
    },
    "slice-small-models": {
        "kind": "Sharing",
        "mode": "Approve",
        "nodePools": [SLICED],
        "mig": {"allowedProfiles": ["1g.5gb", "2g.10gb", "3g.20gb"], "headroom": "20%"},
    },
    "share-notebook-gpus": {
        "kind": "Sharing",
        "mode": "Approve",
        "nodePools": [NOTEBOOKS],
        "timeSlicing": {"namespaces": ["llm-notebooks"], "maxReplicas": 4},
    },
}
PACKED = f"""{DEFAULT_CONFIGURATION}\
    arguments:
      binpack.weight: 10
      binpack.resources: nvidia.com/gpu
      binpack.resources.nvidia.com/gpu: 5
"""
PREEMPTING = DEFAULT_CONFIGURATION.replace("allocate, backfill", "allocate, preempt, backfill")


def seed_config_policies(actor: Actor, workspace: Workspace) -> None:
    store(actor, Slot("experiments"), EXPERIMENTS)
    store(actor, Slot("tasks", workspace), TASKS)


def seed_gpu_policies(actor: Actor) -> None:
    for name, spec in GPU_POLICIES.items():
        # The policies name the sandbox's cluster, so that nothing is written to one that is connected later.
        data = {"metadata": {"name": name}, "spec": spec | {"clusters": ["default"]}}
        manifest = manifest_from({"apiVersion": API_VERSION, "kind": RESOURCE_KIND, **data})
        add_policy(actor, manifest, "An example.")


def seed_scheduling(actor: Actor) -> None:
    """None of these is enabled, so the scheduler keeps Volcano's default."""
    for cluster in Cluster.objects.all()[:1]:
        packed, _ = (
            create_policy(actor, name=name, cluster=cluster, volcano_version="1.15", namespace=NAMESPACE, config=config)
            for name, config in (("Pack GPUs tightly", DEFAULT_CONFIGURATION), ("Urgent work first", PREEMPTING))
        )
        update_policy(actor, packed, config=PACKED, note="Fill one node's GPUs before starting on the next.")


def seed_policy_rules(actor: Actor) -> None:
    """These rules tag workloads, and protect none."""
    chat = {"identifiers": [{"source": "label", "key": "app.kubernetes.io/name", "value": "chat-70b"}]}
    reranker = {"identifiers": [{"source": "label", "key": "app.kubernetes.io/name", "value": "reranker"}]}
    create_rule(actor, name="production-inference", policy="real-time", tag="prod-inference", rules=[chat, reranker])
    gangs = {"identifiers": [{"source": "annotation", "key": "scheduling.k8s.io/group-name"}]}
    create_rule(actor, name="gang-scheduled-training", policy="batch", tag="gang", rules=[gangs])
