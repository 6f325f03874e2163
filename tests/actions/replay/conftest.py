import secrets
import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from portal.sandbox.metrics.dcgm import card_uuid, device_series


@pytest.fixture(scope="module")
def week(sandbox_metrics):
    """Readings, under a cluster label of their own. `ago` gives the time that many hours before their end."""
    label, end = secrets.token_hex(4), datetime.fromtimestamp(time.time() // 300 * 300, UTC)

    def ago(hours):
        return end - timedelta(hours=hours)

    def write(pod, card, since, until, *quiet):
        def compute(at):
            hours = (end.timestamp() - at) / 3600
            return None if 100 < hours < 103 else 0 if any(last < hours < first for first, last in quiet) else 80

        # Off the edges of buckets, where a sample would count twice.
        span = {"start": ago(since), "end": ago(until) - timedelta(seconds=100), "step": 300}
        sandbox_metrics.write(
            device_series(
                "research", pod, uuid=card_uuid(label, card), compute=compute, labels={"cluster": label}, **span
            )
        )

    write("daily-0", 0, 168, 0, (90, 80), (66, 56), (20, 0))
    write("forgotten-0", 1, 168, 130, (140, 130))
    write("stranger-x7k2p", 1, 120, 110)
    write("forgotten-0", 1, 60, 10, (40, 10))
    write("guarded-0", 2, 168, 0, (168, 0))
    return SimpleNamespace(url=sandbox_metrics.url, selector=f'cluster="{label}"', end=end, ago=ago)


@pytest.fixture
def recorded(db, week, time_machine):
    """A cluster whose passes recorded some of that week, on a node at $2 a GPU-hour."""
    from clusters.connections.models import Cluster, Connection

    time_machine.move_to(week.end + timedelta(seconds=1), tick=True)
    where = {"prometheus_url": week.url, "prometheus_selector": week.selector}
    cluster = Cluster.objects.create(name="east", connection=Connection.FILE, kubeconfig_path="/absent", **where)
    group = cluster.node_groups.create(key="gpu", name="gpu", found_capacity_type="spot", price_per_hour=8)
    cluster.nodes.create(
        uid="gpu-1", name="gpu-1", group=group, picture={"cards": [{"kind": "whole", "parts": []}] * 4}
    )

    def record(name, since, until=None, **fields):
        shared = {"uid": name, "gpu_kinds": {"whole": 1}, "ended_at": until and week.ago(until)}
        kind = {"api_version": "apps/v1", "kind": "StatefulSet", "type": "container_instance", "status": "running"}
        row = cluster.workloads.create(namespace="research", name=name, **kind, **shared, **fields)
        row.pods.create(name=f"{name}-0", node="gpu-1", running_since=week.ago(since), **shared)

    record("daily", 168)
    record("forgotten", 60, 10, spared_because="It is already stopped.")
    record("guarded", 168, policy_name="protected")
    return cluster
