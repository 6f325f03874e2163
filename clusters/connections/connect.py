"""Clients for a stored cluster."""

from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from clusters.connections.models import Cluster, Connection
from clusters.connections.prometheus import Prometheus
from clusters.kube.client import KubeClient
from core.db.trial import current_trial, outside_trial
from core.errors import Conflict, Unreachable


class _TrialClient(KubeClient):
    """The client for a dry run. It reads outside the transaction, and never writes."""

    def request(self, method: str, path: str, **options: Any) -> bytes:
        if method != "GET":
            raise Conflict("This change writes to a cluster, so it cannot be tried first.")
        key = (self.configuration.host, path, repr(options))
        return outside_trial(key, partial(super().request, method, path, **options))


def kube_for(cluster: Cluster) -> KubeClient:
    kube = _kube(cluster.connection, cluster.kubeconfig_path, _changed_at(cluster), cluster.encrypted_credentials)
    return _TrialClient(kube.configuration, kube.pool) if current_trial() else kube


def prometheus_for(cluster: Cluster) -> Prometheus:
    if not cluster.prometheus_url:
        raise Unreachable("No Prometheus is set for this cluster.")
    credentials = cluster.read_credentials()
    return Prometheus(
        cluster.prometheus_url,
        bearer_token=credentials.get("prometheus_token", ""),
        username=credentials.get("prometheus_username", ""),
        password=credentials.get("prometheus_password", ""),
        ca_pem=cluster.prometheus_ca,
        headers=credentials.get("prometheus_headers", {}),
        selector=cluster.prometheus_selector,
    )


def _changed_at(cluster: Cluster) -> int:
    if cluster.connection != Connection.FILE:
        return 0
    try:
        return Path(cluster.kubeconfig_path).stat().st_mtime_ns
    except OSError as error:
        raise Unreachable(f"The cluster's kubeconfig file could not be read: {error.strerror}.") from None


@lru_cache(maxsize=128)
def _kube(connection: str, path: str, changed_at: int, encrypted_credentials: str) -> KubeClient:
    """The cache key has every input of the client, so connections are reused until the credentials change."""
    if connection == Connection.FILE:
        return KubeClient.from_file(path)
    if connection == Connection.SERVICE_ACCOUNT:
        return KubeClient.from_service_account()
    return KubeClient.from_document(
        Cluster(encrypted_credentials=encrypted_credentials).read_credentials()["kubeconfig"]
    )
