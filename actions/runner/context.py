"""Builds the `Run` through which an action's steps read clusters and store what they must remember."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.utils import timezone

from actions.models import Action, State
from actions.planning.stops import annotate
from clusters.adapters import ADAPTERS
from clusters.adapters.steps.base import Run
from clusters.connections.connect import kube_for
from clusters.connections.models import Cluster
from clusters.kube import decoded_fields
from clusters.kube.client import KubeClient
from clusters.kube.manifests import is_live
from clusters.kube.resources import NODE, POD, POD_GROUP
from clusters.metrics.history import Usage
from clusters.nodes.fleet import Host
from clusters.nodes.hosts import hosts_of, stays_on_its_node
from clusters.nodes.reading import read_volumes
from clusters.objects import Objects
from clusters.placement.capacity import read_capacity
from clusters.workloads.services import observe
from clusters.workloads.snapshot import Snapshot
from core.errors import Conflict

# Each takes a request for every kind of workload. Past this many, reading the cluster once is quicker.
MOST_NAMESPACES = 4


def run_of(action: Action, save: Callable[..., None]) -> Run:
    """`save` commits the fields of the action that it is given."""
    memory = dict(action.memory)

    def remember(key: str, value: Any) -> None:
        save(memory=action.memory | {key: value})
        memory[key] = value

    return Run(
        str(action.uuid),
        kube_for(action.cluster),
        _kube_of,
        partial(read_host, action.cluster),
        memory,
        remember,
        is_approved=bool(action.approved_at),
        # Once it has ended, its steps are only asked about a revert.
        is_revert=action.revert_requested_at is not None or action.state != State.RUNNING,
        losses=action.losses,
        workload_uids=action.workload_uids,
        wake_at=action.wake_at,
    )


def _kube_of(name: str) -> KubeClient:
    if (cluster := Cluster.objects.filter(name=name).first()) is None:
        raise Conflict(f"The cluster {name}, which manages these nodes, is no longer connected.")
    return kube_for(cluster)


def read_host(cluster: Cluster, name: str) -> Host | None:
    """Read one node. Whether a pod may be moved depends on its workload, so the pods' namespaces are read too."""
    kube, now = kube_for(cluster), timezone.now()
    if (node := kube.get(NODE, name)) is None:
        return None
    listed: list[Any] = kube.list(POD, shape=decoded_fields.PodObject, fieldSelector=f"spec.nodeName={name}")
    pods = list(filter(is_live, listed))
    namespaces = sorted({pod["metadata"]["namespace"] for pod in pods if not stays_on_its_node(pod)})
    wanted = namespaces if len(namespaces) <= MOST_NAMESPACES else [""]
    parts = [annotate(cluster, observe(cluster, namespace)) for namespace in wanted]

    # A pod is taken from the same reading as its workload, and as its replicas on other nodes.
    pods = [pod for pod in pods if wanted != [""] and pod["metadata"]["namespace"] not in wanted]
    pods += [pod for part in parts for pod in part.objects[POD]]
    found = {kind: [item for part in parts for item in part.objects[kind]] for kind in (POD_GROUP, *ADAPTERS)}
    objects = Objects(found | {NODE: [node], POD: pods})
    workloads = tuple(workload for part in parts for workload in part.workloads)
    snapshot = Snapshot(cluster.name, now, workloads, Usage(now), objects, read_capacity(objects, {}))
    return hosts_of(snapshot, read_volumes(kube, (pod for pod in pods if pod["spec"].get("nodeName") == name)))[0]
