"""Nodes whose cards are each held by a workload that needs a fraction of one."""

from datetime import datetime, timedelta

from clusters.kube.resources import Manifest
from portal.sandbox import manifests
from portal.sandbox.manifests import deployment, notebook, stateful_set
from portal.sandbox.profiles import MEMORY_MIB, USAGE

# No other example fits on these nodes, so the GPUs that sharing frees change no other story.
SMALL_A100, A10G = "NVIDIA-A100-SXM4-40GB", "NVIDIA-A10G"
POOL, SLICED, NOTEBOOKS = "node.kubernetes.io/pool", "small-models", "notebooks"
# With each one's pool, and its memory in MiB.
WORKLOADS = (
    (deployment, "llm-serving", "text-embedder", SLICED, 3_400),
    (deployment, "llm-serving", "toxicity-filter", SLICED, 2_600),
    (stateful_set, "llm-serving", "query-rewriter", SLICED, 6_900),
    (notebook, "llm-notebooks", "data-cleaning", NOTEBOOKS, 3_100),
    (notebook, "llm-notebooks", "attention-maps", NOTEBOOKS, 4_200),
)


def nodes() -> list[Manifest]:
    mixed = {"nvidia.com/mig.strategy": "mixed"}
    return [
        manifests.gpu_node(
            "a100-40gb-1", model=SMALL_A100, gpus=3, cpu="48", memory="256Gi", labels=mixed | {POOL: SLICED}
        ),
        manifests.gpu_node("a10g-1", model=A10G, gpus=1, cpu="32", memory="128Gi", labels=mixed | {POOL: NOTEBOOKS}),
        manifests.gpu_node("a10g-2", model=A10G, gpus=1, cpu="32", memory="128Gi", labels=mixed | {POOL: NOTEBOOKS}),
    ]


def workloads(now: datetime) -> list[Manifest]:
    return [
        build(
            namespace,
            name,
            manifests.pod_template(
                cpu="2",
                memory="16Gi",
                started_at=now - timedelta(hours=50),
                annotations={USAGE: "light", MEMORY_MIB: str(memory_mib)},
                nodeSelector={POOL: pool},
            ),
        )
        for build, namespace, name, pool, memory_mib in WORKLOADS
    ]
