"""Where each cluster's API server finds the webhook."""

import re

from django.conf import settings
from django.utils.crypto import salted_hmac

from clusters.connections.models import Cluster, Connection
from clusters.kube.resources import Manifest
from core.errors import Unreachable


def secret_of(cluster: Cluster) -> str:
    """The secret is derived from the portal's key, so no table or backup contains it."""
    return salted_hmac("admission", str(cluster.uuid), algorithm="sha256").hexdigest()


def url_of(cluster: Cluster) -> str:
    return f"{settings.WEBHOOK_URL}{_path_of(cluster)}"


def address_of(cluster: Cluster) -> Manifest:
    """In the portal's own cluster this is a Service reference, since API servers rarely resolve Service names."""
    if cluster.connection != Connection.SERVICE_ACCOUNT or not settings.WEBHOOK_SERVICE:
        return {"url": url_of(cluster)}
    if not (parts := re.fullmatch(r"([a-z0-9-]+)/([a-z0-9-]+):([0-9]{1,5})", settings.WEBHOOK_SERVICE)):
        raise Unreachable("GPUPORTAL_WEBHOOK_SERVICE must have the form NAMESPACE/NAME:PORT.")
    return {"service": {"namespace": parts[1], "name": parts[2], "port": int(parts[3]), "path": _path_of(cluster)}}


def _path_of(cluster: Cluster) -> str:
    return f"/admit/{cluster.uuid}/{secret_of(cluster)}"
