import time
from datetime import UTC, datetime, timedelta

import pytest

from clusters.connections.prometheus import Prometheus
from clusters.kube.resources import POD
from portal.sandbox import manifests
from portal.sandbox.metrics import start_metrics
from portal.sandbox.profiles import IDLE_SINCE, USAGE, profile_of
from portal.sandbox.telemetry import Telemetry
from tests.support import wait_until

HOUR = 3600


def test_a_restart_leaves_no_gap_and_keeps_a_pod_on_its_cards(sandbox_cluster, sandbox_flavor, namespace, tmp_path):
    kube, now = sandbox_cluster.kube, datetime.now(UTC)

    def run(name):
        template = manifests.pod_template(gpus=2, started_at=now - timedelta(hours=6), nodeName="gpu-0")
        manifests.apply(kube, manifests.pod(namespace, name, template))
        wait_until(lambda: kube.get(POD, name, namespace)["status"]["phase"] == "Running")

    run("trainer")
    with start_metrics(sandbox_flavor, tmp_path) as metrics:
        Telemetry(kube, metrics, tmp_path / "holders.json").catch_up(now.timestamp() - 3 * HOUR)
    # It is listed first, so it would get the first cards if they were dealt out anew.
    run("a-newcomer")
    with start_metrics(sandbox_flavor, tmp_path) as metrics:
        Telemetry(kube, metrics, tmp_path / "holders.json").catch_up(now.timestamp())
        query = 'max by (UUID) (max_over_time(DCGM_FI_DEV_GPU_UTIL{exported_pod="trainer"}[300s]))'
        cards = list(Prometheus(metrics.url).query_range(query, end=now, step=timedelta(minutes=5), steps=70))

    assert [len(points) for _, points in cards] == [70, 70]


@pytest.mark.parametrize("usage", ["busy", "bursty"])
def test_working_pods_show_work_in_every_hour_of_coarse_history(usage):
    for number in range(10):
        profile = profile_of(f"pod-{number}", {USAGE: usage})
        readings = [profile.compute(at) for at in range(0, 48 * HOUR, 300)]

        assert all(20 < max(readings[start : start + 11]) <= 100 for start in range(len(readings) - 11))


def test_an_idle_pod_was_busy_until_the_time_that_it_names():
    profile, now = profile_of("pod", {USAGE: "idle", IDLE_SINCE: manifests.timestamp()}), time.time()

    assert profile.compute(now - 60) > 50 and profile.memory(now - 60) > 40
    assert profile.compute(now) < 2 and profile.memory(now) < 5


@pytest.mark.parametrize("annotations", [{USAGE: "idel"}, {USAGE: "idle", IDLE_SINCE: "yesterday"}])
def test_annotations_that_cannot_be_read_give_no_metrics(annotations):
    assert profile_of("pod", annotations).usage == "no-metrics"
