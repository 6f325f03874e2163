"""Reads each provider's objects, and finds the nodes that belong to them."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from clusters.adapters.steps.base import Ref
from clusters.kube.manifests import annotation, field_at, label_of
from clusters.kube.resources import MACHINE, MACHINE_DEPLOYMENT, NODE_CLAIM, NODE_POOL, Manifest
from clusters.nodes.discovery.samples import INTERRUPTIBLE, REGION, Sample, annotated, cloud_of, joined
from clusters.nodes.fleet import Provider
from clusters.nodes.provider_objects import (
    DEPLOYMENT_LABEL,
    POOL_LABEL,
    Machine,
    MachineDeployment,
    NodePool,
    ProviderObject,
)
from clusters.pods.requests import WHOLE_GPU, amounts

MACHINE_NAME = annotation("cluster.x-k8s.io/machine")
MACHINE_NAMESPACE = annotation("cluster.x-k8s.io/cluster-namespace")
CAPACITY_TYPE = "karpenter.sh/capacity-type"
# The labels by which Karpenter's providers for AWS and Azure give an instance type's GPUs.
GPU_COUNT_LABELS = ("karpenter.k8s.aws/instance-gpu-count", "karpenter.azure.com/sku-gpu-count")
NOT_HERE = "None of its Machines' nodes is in this cluster."

# By name.
Nodes = Mapping[str, Manifest]


@dataclass(frozen=True)
class Source:
    """A MachineDeployment or a NodePool that is known to supply this cluster."""

    provider: Provider
    supply: ProviderObject
    manifest: Manifest
    managed_in: str
    machines: Sequence[Machine]
    # By the name of each of its nodes. A node of a NodePool can be seen before its NodeClaim names it.
    nodes: Mapping[str, Machine | None]
    declared: Sample
    unmanaged_because: str = ""


def machine_deployments(
    managed_in: str, deployments: list[Manifest], listed: list[Manifest], nodes: Nodes, remembered: Collection[str]
) -> list[Source]:
    """The MachineDeployments, in one namespace, of the Cluster that owns these nodes or last owned any."""
    machines = [Machine(MACHINE, item) for item in listed]
    proven = {_cluster_of(item.manifest) for item in machines if _is_proven(item, nodes.get(item.node_name))}
    owners = proven or {_cluster_of(item) for item in deployments if item["metadata"]["uid"] in remembered}
    own = [machine for machine in machines if _cluster_of(machine.manifest) in owners]
    is_elsewhere = not proven and any(machine.is_live and machine.node_name for machine in own)
    names = {field_at(node, ("spec", "providerID")): name for name, node in nodes.items()}
    members = defaultdict(list)
    for machine in own:
        members[label_of(machine.manifest, DEPLOYMENT_LABEL)].append(machine)
    sources = []
    for manifest in (item for item in deployments if _cluster_of(item) in owners):
        supply = MachineDeployment(Ref.to(MACHINE_DEPLOYMENT, manifest), managed_in)
        its = members[supply.ref.name]
        # By provider ID, since a node joins a moment before it is annotated.
        found = {names[item.provider_id]: item for item in its if item.provider_id and item.provider_id in names}
        why = supply.unmanaged_because(manifest) or (NOT_HERE if is_elsewhere else "")
        sources.append(
            Source(Provider.CLUSTER_API, supply, manifest, managed_in, its, found, _of_deployment(manifest, its), why)
        )
    return sources


def node_pools(cluster: str, pools: list[Manifest], claims: list[Manifest], nodes: Nodes) -> list[Source]:
    members = defaultdict(list)
    for claim in (Machine(NODE_CLAIM, item) for item in claims):
        members[label_of(claim.manifest, POOL_LABEL)].append(claim)
    provider_ids: dict[str, dict[str, str]] = defaultdict(dict)
    for name, node in nodes.items():
        provider_ids[field_at(node, ("metadata", "labels", POOL_LABEL))][name] = field_at(node, ("spec", "providerID"))
    sources = []
    for manifest in pools:
        supply = NodePool(Ref.to(NODE_POOL, manifest))
        its = [claim for claim in members[supply.ref.name] if claim.gpus != 0]
        by_id = {claim.provider_id: claim for claim in its if claim.provider_id}
        found = {name: by_id.get(provider_id) for name, provider_id in provider_ids[supply.ref.name].items()}
        why = supply.unmanaged_because(manifest)
        sources.append(Source(Provider.KARPENTER, supply, manifest, cluster, its, found, _of_pool(manifest), why))
    return sources


def _cluster_of(manifest: Manifest) -> str:
    return field_at(manifest, ("spec", "clusterName"))


def _is_proven(machine: Machine, node: Manifest | None) -> bool:
    """Names repeat between clusters, so the two must name each other and the same instance."""
    return (
        node is not None
        and (field_at(node, MACHINE_NAMESPACE), field_at(node, MACHINE_NAME))
        == (machine.ref.namespace, machine.ref.name)
        and machine.provider_id == field_at(node, ("spec", "providerID"))
    )


def _of_deployment(manifest: Manifest, machines: Sequence[Machine]) -> Sample:
    said, template = annotated(manifest["metadata"].get("annotations") or {}), manifest["spec"].get("template")
    is_spot = machines and all(INTERRUPTIBLE in (item.manifest["metadata"].get("labels") or {}) for item in machines)
    return replace(
        said,
        labels=said.labels | ({INTERRUPTIBLE: ""} if is_spot else {}),
        taints=joined(said.taints, field_at(template, ("spec", "taints")) or ()),
        cloud=cloud_of(field_at(template, ("spec", "infrastructureRef", "kind")) or ""),
    )


def _of_pool(manifest: Manifest) -> Sample:
    said, template = annotated(manifest["metadata"].get("annotations") or {}), manifest["spec"]["template"]
    rules = field_at(template, ("spec", "requirements")) or ()
    allowed = {rule["key"]: rule.get("values") or [] for rule in rules if rule.get("operator") == "In"}
    labels = (
        said.labels | (field_at(template, ("metadata", "labels")) or {}) | {POOL_LABEL: manifest["metadata"]["name"]}
    )
    labels |= {key: values[0] for key, values in allowed.items() if len(values) == 1}
    # If Karpenter may choose the capacity type, assume the more expensive one.
    labels.setdefault(CAPACITY_TYPE, "on-demand")
    cloud = cloud_of(field_at(template, ("spec", "nodeClassRef", "kind")) or "")
    regions = {re.sub(r"(?<=[0-9])[a-z]$", "", zone) for zone in allowed.get("topology.kubernetes.io/zone", ())}
    if cloud == "aws" and len(regions) == 1:
        labels.setdefault(REGION, regions.pop())
    counts = amounts({count: count for key in GPU_COUNT_LABELS for count in allowed.get(key, ())})
    gpus = said.gpus or int(max(counts.values(), default=0))
    taints = joined(field_at(template, ("spec", "taints")) or ())
    return Sample(labels, taints, said.allocatable | ({WHOLE_GPU: gpus} if gpus else {}), cloud=cloud, gpus=gpus)
