"""Installs the GpuPolicy CRD, and keeps it current if it is the portal's own."""

import time
from uuid import uuid5

from msgspec.structs import replace

from clusters.connections.models import Cluster
from clusters.kube.client import KubeClient
from clusters.kube.permissions import is_installed
from clusters.kube.resources import CRD, GPU_POLICY, Manifest
from clusters.kube.writing import contains, content_of, merge_patch
from clusters.writes.client import AuditedClient
from clusters.writes.intents import LogEntry
from core.errors import Unreachable
from policies.gpu.format import crd

CRD_NAME = f"{GPU_POLICY.plural}.{GPU_POLICY.group}"
MANAGED = {"gpuportal/managed": "true"}
SERVED_WITHIN_SECONDS = 10


def log_entry(
    cluster: Cluster, name: str, verb: str, summary: str, before: Manifest | None, after: Manifest | None
) -> LogEntry:
    """The intent of a write to the CRD or to a GpuPolicy resource."""
    # Under the policy's own UUID, this entry would block the revert of the edit that caused it.
    uuid, expected = uuid5(cluster.uuid, name), after and merge_patch(before or {}, after)
    return LogEntry("gpu-policy-resource", uuid, name, verb, summary, expected, before, after)


def ensure_definition(client: AuditedClient) -> bool:
    """Whether the CRD is the portal's. Someone else's is used as it is."""
    cluster, kube = client.cluster, client.kube
    spec, live = crd()["spec"], kube.get(CRD, CRD_NAME)
    wanted = {"metadata": {"name": CRD_NAME, "labels": MANAGED}, "spec": spec}
    if live is None:
        summary = f"Installed the GpuPolicy CRD in {cluster}."
        client.create(CRD, wanted, log_entry(cluster, CRD_NAME, "created", summary, None, wanted))
        _wait_until_served(kube)
        return True
    if live["spec"]["scope"] != "Cluster":
        raise Unreachable(f"The CRD {CRD_NAME} is there and is namespaced, and the portal needs it cluster-wide.")
    is_own = MANAGED.items() <= (live["metadata"].get("labels") or {}).items()
    if is_own and not contains(live["spec"], spec):
        summary = f"Brought the GpuPolicy CRD in {cluster} up to date."
        intent = log_entry(cluster, CRD_NAME, "updated", summary, content_of(live), wanted)
        # The API server adds defaults to a CRD, which the write only seems to remove.
        client.patch(CRD, live, {"spec": spec}, replace(intent, expected=wanted), is_own=True)
    return is_own


def _wait_until_served(kube: KubeClient) -> None:
    deadline = time.monotonic() + SERVED_WITHIN_SECONDS
    while not is_installed(kube, GPU_POLICY):
        if time.monotonic() > deadline:
            raise Unreachable("The GpuPolicy CRD is installed, but not served yet.")
        time.sleep(0.1)
