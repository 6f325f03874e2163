"""Counts the calls to the webhook that timed out or failed. Only the API server knows of all of them."""

import re
from contextlib import suppress

from django.db import transaction
from django.utils import timezone

from actions.admission.models import Webhook
from actions.admission.registration import WORKLOADS_WEBHOOK
from clusters.connections.models import Cluster
from clusters.kube.client import ApiError, KubeClient
from core.errors import Unreachable

# A cluster has several API servers, and each has its own counter. Their start times tell them apart.
_STARTED = re.compile(rb"\nprocess_start_time_seconds (\S+)")
_FAILED_OPEN = re.compile(
    rb'\napiserver_admission_webhook_fail_open_count\{[^}]*name="%b"[^}]*\} (\S+)'
    % re.escape(WORKLOADS_WEBHOOK).encode()
)
KEPT_SERVERS = 20


def count_missed_calls(kube: KubeClient, cluster: Cluster) -> None:
    """Read the API server's metrics, and store what is new. If it is unreachable, the next pass catches up."""
    with suppress(Unreachable):
        try:
            text = kube.request("GET", "/metrics")
        except ApiError as error:
            if error.status != 403:
                raise
            Webhook.objects.filter(cluster=cluster).update(may_read_metrics=False)
        else:
            started = _STARTED.search(text)
            total = sum(int(float(value)) for value in _FAILED_OPEN.findall(text))
            _store(cluster, float(started[1]) if started else 0, total)


@transaction.atomic
def _store(cluster: Cluster, started: float, total: int) -> None:
    for webhook in Webhook.objects.select_for_update().filter(cluster=cluster):
        # What a server counted before admission was turned on belongs to an earlier registration.
        is_newer = bool(webhook.counters) and started > webhook.on_since.timestamp()
        seen = webhook.counters.get(str(started), 0 if is_newer else total)
        if total > seen:
            webhook.missed_calls, webhook.missed_at = webhook.missed_calls + total - seen, timezone.now()
        counters = webhook.counters | {str(started): max(total, seen)}
        webhook.counters = {key: counters[key] for key in sorted(counters, key=float)[-KEPT_SERVERS:]}
        webhook.may_read_metrics = True
        webhook.save(update_fields=["missed_calls", "missed_at", "counters", "may_read_metrics"])
