"""/metrics, and the example alerts on it."""

import re
from datetime import timedelta
from pathlib import Path

import httpx
import pytest
import yaml
from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from actions.admission.models import Webhook
from actions.notifications.models import Channel, MailServer
from clusters.connections.models import Cluster
from portal.monitoring.models import Heartbeat
from portal.processes import LOOPBACK, Child, free_port
from portal.sandbox.programs import require
from tests.support import wait_until
from tests.support.actions import make_action

ROOT = Path(__file__).resolve().parents[3]
TOKEN = "for-prometheus"


@pytest.fixture
def clusters(db, settings):
    """All is well in `well`, and everything is wrong in `ill`. Beat runs, and no worker does."""
    settings.METRICS_TOKEN = TOKEN
    now, earlier = timezone.now(), timezone.now() - timedelta(minutes=20)
    well = Cluster.objects.create(name="well", observed_at=now, gpu_capacity=16)
    ill = Cluster.objects.create(name="ill", observed_at=earlier, metrics_error="No.", alarm_raised_at=now)
    well.passes.create(state="done", started_at=now - timedelta(seconds=2), finished_at=now)
    ill.passes.create(state="failed", finished_at=now, errors=["No."])
    Webhook.objects.create(cluster=well, problem=""), Webhook.objects.create(cluster=ill)
    for uid in "ab":
        well.workloads.create(uid=uid, status="running", idle_state="idle", gpus=3)
        make_action(well)
    make_action(well, state="done", in_effect=True, gpus=4, wake_at=now + timedelta(hours=1))
    make_action(well, state="failed", finished_at=now - timedelta(hours=2))
    make_action(well, state="running", lease_until=now)
    make_action(ill, state="failed", finished_at=now)
    make_action(ill, state="running", lease_until=earlier)
    make_action(ill, state="done", in_effect=True, wake_at=earlier)
    Channel.objects.create(name="well").deliveries.create(state="sent", created_at=earlier)
    Channel.objects.create(name="ill", error="No.").deliveries.create(created_at=earlier)
    Heartbeat.objects.create(role="beat", name="a:1", started_at=now, seen_at=now)
    Heartbeat.objects.create(role="worker", name="a:2", started_at=earlier, seen_at=earlier)


def scrape(token=TOKEN):
    # By an address that is not an allowed host, as Prometheus does.
    return Client().get("/metrics", headers={"Authorization": f"Bearer {token}", "Host": "pod.invalid:8000"})


def test_metrics_need_the_token_or_a_platform_role(people, api_as, client_as, settings):
    assert scrape("").status_code == 401
    settings.METRICS_TOKEN = TOKEN
    assert [scrape(token).status_code for token in (TOKEN, "", "wrong", "é")] == [200, 401, 401, 401]
    assert api_as(people.viewer, read_only=True).get("/metrics").status_code == 200
    assert api_as(people.workspace_admin).get("/metrics").status_code == 403
    assert client_as(people.admin).get("/metrics").status_code == 401


def test_the_figures_come_from_a_fixed_number_of_queries_and_are_documented(clusters, django_assert_max_num_queries):
    with django_assert_max_num_queries(11):
        families = list(text_string_to_metric_families(scrape().text))
    values = {(s.name.removeprefix("gpuportal_"), *s.labels.values()): s.value for f in families for s in f.samples}
    assert values["gpus_allocated", "well", "idle"] == 6 and values["gpus_allocated", "ill", "idle"] == 0
    assert values["open_actions", "well", "pending"] == values["last_pass_duration_seconds", "well"] == 2
    assert (values["gpus_reclaimed", "well"], values["gpu_capacity", "well"]) == (4, 16)

    served = {family.name for family in families}
    assert set(re.findall(r"gpuportal_\w+", (ROOT / "deploy/alerts.yaml").read_text())) <= served
    assert set(re.findall(r"gpuportal_\w+", (ROOT / "docs/operate/monitoring.md").read_text())) == served


@pytest.mark.real
def test_a_real_prometheus_raises_each_alert_for_what_is_wrong_and_for_nothing_else(
    clusters, live_server, tmp_path, settings
):
    settings.EMAIL_HOST = LOOPBACK
    MailServer.objects.create(error="No.")
    rules, address = ROOT / "deploy/alerts.yaml", f"{LOOPBACK}:{free_port()}"
    job = {"job_name": "gpuportal", "authorization": {"credentials": TOKEN}}
    job["static_configs"] = [{"targets": [live_server.url.removeprefix("http://")]}]
    every = {"scrape_interval": "3s", "evaluation_interval": "200ms"}
    config = tmp_path / "prometheus.yml"
    config.write_text(yaml.safe_dump({"global": every, "rule_files": [str(rules)], "scrape_configs": [job]}))
    command = [require("prometheus")["prometheus"], f"--config.file={config}", f"--web.listen-address={address}"]
    names = {rule["alert"] for rule in yaml.safe_load(rules.read_text())["groups"][0]["rules"]}
    of_one_thing = names - {"GpuPortalDown", "GpuPortalMailFailing"}
    expected = {(name, "worker" if "Process" in name else "ill") for name in of_one_thing}
    expected.add(("GpuPortalMailFailing", None))

    with (
        Child([*command, f"--storage.tsdb.path={tmp_path / 'data'}"], tmp_path / "log") as prometheus,
        httpx.Client(base_url=f"http://{address}", trust_env=False) as client,
    ):

        def raised():
            alerts = client.get("/api/v1/alerts").json()["data"]["alerts"]
            labels = [alert["labels"] for alert in alerts]
            return {(one["alertname"], one.get("cluster") or one.get("role") or one.get("channel")) for one in labels}

        prometheus.wait_until(lambda: client.get("/-/ready").is_success)
        # It waits five seconds before its first scrape.
        wait_until(lambda: raised() == {("GpuPortalDown", None)})
        wait_until(lambda: raised() == expected)
