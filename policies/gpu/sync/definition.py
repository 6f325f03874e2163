"""Installs the GpuPolicy CRD, and keeps it current if it is the portal's own."""

import time

from clusters.connections.models import Cluster
from clusters.kube.client import ApiError, KubeClient
from clusters.kube.permissions import is_installed
from clusters.kube.resources import CRD, GPU_POLICY
from core.errors import Unreachable
from policies.gpu.format import crd
from policies.gpu.sync.writes import CRD_NAME, content_of, holds, recorded

MANAGED = {"gpuportal/managed": "true"}
SERVED_WITHIN_SECONDS = 10


def ensure_definition(cluster: Cluster, kube: KubeClient) -> bool:
    """Whether the CRD is the portal's. Someone else's is used as it is."""
    spec, live = crd()["spec"], kube.get(CRD, CRD_NAME)
    wanted = {"metadata": {"name": CRD_NAME, "labels": MANAGED}, "spec": spec}
    if live is None:
        try:
            with recorded(cluster, "created", CRD_NAME, f"Installed the GpuPolicy CRD in {cluster}.", after=wanted):
                kube.create(CRD, wanted)
        except ApiError as error:
            # Another worker has just installed it.
            if error.status != 409:
                raise
        _wait_until_served(kube)
        return True
    if live["spec"]["scope"] != "Cluster":
        raise Unreachable(f"The CRD {CRD_NAME} is there and is namespaced, and the portal needs it cluster-wide.")
    is_own = MANAGED.items() <= (live["metadata"].get("labels") or {}).items()
    if is_own and not holds(live["spec"], spec):
        summary = f"Brought the GpuPolicy CRD in {cluster} up to date."
        based_on = {"resourceVersion": live["metadata"]["resourceVersion"]}
        with recorded(cluster, "updated", CRD_NAME, summary, content_of(live), wanted):
            kube.patch(CRD, CRD_NAME, "", {"metadata": based_on, "spec": spec})
    return is_own


def _wait_until_served(kube: KubeClient) -> None:
    deadline = time.monotonic() + SERVED_WITHIN_SECONDS
    while not is_installed(kube, GPU_POLICY):
        if time.monotonic() > deadline:
            raise Unreachable("The GpuPolicy CRD is installed, but not served yet.")
        time.sleep(0.1)
