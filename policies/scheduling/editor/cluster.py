"""Reads the editor's suggestions and imports from a cluster. The timeout is short, since the cluster may be down."""

from dataclasses import dataclass, replace

from clusters.connections.connect import kube_for
from clusters.connections.models import Cluster
from clusters.kube.client import KubeClient
from clusters.volcano.scheduler_config import live_config
from clusters.volcano.schedulers import STOCK_NAMESPACE, find_schedulers
from core.errors import Conflict, Unreachable
from policies.scheduling.schedulers import defaults, likeliest
from policies.scheduling.volcano import VERSIONS

TIMEOUT_SECONDS = 2.0


@dataclass(frozen=True)
class Suggestions:
    hint: str
    volcano_version: str = VERSIONS[-1]
    namespace: str = STOCK_NAMESPACE
    namespaces: tuple[str, ...] = ()


@dataclass(frozen=True)
class Imported:
    config: str
    # None when the scheduler's image has no version.
    volcano_version: str | None
    notice: str


def suggestions_for(cluster: Cluster | None) -> Suggestions:
    if cluster is None:
        return Suggestions("No cluster is connected yet.")
    known = tuple(cluster.namespaces)
    try:
        schedulers = find_schedulers(_kube(cluster))
    except Unreachable:
        return Suggestions("The cluster could not be asked for its version, so choose it yourself.", namespaces=known)
    if not schedulers:
        return Suggestions("This cluster has no Volcano. A policy can be saved, but not enabled.", namespaces=known)
    first = likeliest(schedulers)
    if first is None:
        hint = "Every scheduler found is in a workspace's namespace, so choose the version yourself."
    else:
        hint = f"The cluster runs {first.version_text}." if first.version else "The scheduler's image names no version."
    namespaces = tuple(dict.fromkeys([*(scheduler.namespace for scheduler in schedulers), *known]))
    return Suggestions(hint, *defaults(first), namespaces)


def import_live(cluster: Cluster | None, namespace: str) -> Imported:
    kube = _kube(cluster) if cluster else None
    if kube is None or not (scheduler := likeliest(find_schedulers(kube), namespace)):
        raise Conflict("No Volcano scheduler was found in this namespace, or outside the workspaces.")
    live = live_config(kube, scheduler)
    if live.text is None:
        raise Conflict(live.problem)
    version = defaults(scheduler)[0] if scheduler.version else None
    return Imported(live.text, version, f"Imported from the scheduler {scheduler}.")


def _kube(cluster: Cluster) -> KubeClient:
    return replace(kube_for(cluster), timeout_seconds=TIMEOUT_SECONDS)
