import re

from playwright.sync_api import expect

from clusters.connections.models import Cluster, Connection
from policies.gpu.format import as_yaml
from policies.gpu.models import GpuPolicy
from tests.policies.gpu.format.manifests import manifest
from tests.support.people import PASSWORD


def test_an_admin_creates_one_policy_by_form_and_another_as_yaml(live_server, people, page, tmp_path):
    def press(name):
        with page.expect_navigation():
            page.get_by_role("button", name=name, exact=True).click()

    away = {"kubeconfig_path": str(tmp_path / "missing"), "prometheus_url": "http://prometheus.invalid"}
    Cluster.objects.create(name="away", connection=Connection.FILE, **away)
    create = f"{live_server.url}/admin/ai/manage/gpu-policies/create"
    page.goto(create)
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")

    page.get_by_label("Name", exact=True).fill("idle")
    page.get_by_label("Mode").select_option("Automatic")
    page.get_by_label("Namespaces").fill("research")
    page.get_by_label("Idle for").fill("2 hours")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.get_by_label("Idle for")).to_have_accessible_description(re.compile("Write a duration"))
    page.get_by_label("Idle for").fill("2h")
    press("YAML")
    expect(page.get_by_label("Manifest (YAML)")).to_have_value(re.compile("for: 2h"))
    press("Form")
    press("Create GPU Policy")
    expect(page.get_by_text("This may be incomplete. away:")).to_be_visible()
    press("Keep editing")
    expect(page.get_by_label("Idle for")).to_have_value("2h")
    press("Create GPU Policy")
    press("Make the change")
    expect(page.get_by_text("Created idle.")).to_be_visible()

    page.goto(create)
    press("Autoscaling Add and remove nodes with demand.")
    expect(page.get_by_label("Capacity order")).to_be_visible()
    press("YAML")
    pool = manifest("Autoscaling", "pool", nodePools=["a100"], limits={"minNodes": 5, "maxNodes": 8})
    page.get_by_label("Manifest (YAML)").fill(as_yaml(pool).replace("8", "4"))
    press("Create GPU Policy")
    expect(page.get_by_role("list", name="Errors")).to_contain_text("Line 10: spec.limits.minNodes: 5 is above")
    expect(page.locator(".yaml-marks .tone-danger")).to_have_count(1)
    page.get_by_label("Manifest (YAML)").fill(as_yaml(pool))
    press("Create GPU Policy")
    press("Make the change")
    expect(page.get_by_text("Created pool.")).to_be_visible()

    idle = manifest(name="idle", mode="Automatic", namespaces=["research"])
    assert [policy.manifest for policy in GpuPolicy.objects.all()] == [idle, pool]
