"""One request from start to end, in a portal with its own worker, which is down when the request ends."""

import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from clusters.kube.resources import QUEUE
from portal.sandbox import manifests
from queues.spec import GPU
from tests.support import wait_until
from tests.support.people import PASSWORD

REACH_THE_END = """
from django.utils import timezone
from policies.requests.models import Request
Request.objects.update(ends_at=timezone.now(), granted_until=timezone.now())
"""


def sign_in(page, portal, username, password):
    page.context.clear_cookies()
    page.goto(portal.url)
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()


def test_a_member_asks_an_admin_approves_the_job_starts_and_the_cap_returns_after_a_restart(
    request, work, serve, portal_account, sandbox_metrics, page
):
    arguments = "--kubeconfig", portal_account.kubeconfig, "--prometheus", sandbox_metrics.url
    portal, queue = serve(*arguments), work.namespace
    request.addfinalizer(lambda: work.kube.delete(QUEUE, queue))
    member = {"password": PASSWORD, "memberships": [{"workspace": "speech", "role": "workspace_member"}]}
    for route, body in {
        "workspaces/": {"name": "speech", "namespaces": [work.namespace]},
        "users/": {"username": "mia", **member},
        "queues/": {"name": queue, "workspaces": ["speech"], "capability": {GPU: "8"}},
    }.items():
        portal.api.post(route, json=body).raise_for_status()
    wait_until(lambda: work.kube.get(QUEUE, queue).get("status", {}).get("state") == "Open", what="the queue to open")
    template = manifests.pod_template(gpus=8, cpu="100m", labels={"work": "train"})
    manifests.apply(work.kube, manifests.volcano_job(work.namespace, "train", template, replicas=2, queue=queue))

    def cap():
        return work.kube.get(QUEUE, queue)["spec"]["capability"][GPU]

    sign_in(page, portal, "mia", PASSWORD)
    page.get_by_role("link", name="Requests").click()
    page.get_by_role("link", name="Create Request").click()
    page.get_by_label("Queue", exact=True).fill(queue)
    page.get_by_label("GPUs").fill("128")
    page.get_by_label("Reason").fill("The paper is due on Friday")
    page.get_by_label("End", exact=True).fill("2020-01-01T10:00")
    page.get_by_role("button", name="Create Request").click()
    expect(page.get_by_label("End", exact=True)).to_have_accessible_description(re.compile("This is in the past"))
    page.get_by_label("End", exact=True).fill(f"{datetime.now(UTC) + timedelta(days=2):%Y-%m-%dT%H:%M}")
    page.get_by_role("button", name="Create Request").click()
    expect(page.get_by_text("rises from 8 to 128")).to_be_visible()
    expect(page.get_by_role("link", name="Approve", exact=True)).to_have_count(0)

    sign_in(page, portal, "admin", portal.password)
    page.get_by_role("link", name="Approvals", exact=True).click()
    expect(page.get_by_text("The paper is due on Friday")).to_be_visible()
    page.get_by_role("link", name="Approve", exact=True).click()
    expect(page.get_by_role("list", name="Would start")).to_contain_text(f"{work.namespace}/train")
    assert (cap(), work.running("train")) == ("8", [])
    page.get_by_role("button", name="Approve").click()
    wait_until(lambda: len(work.running("train")) == 2, what="the job to start")
    pods = {pod["metadata"]["uid"] for pod in work.running("train")}
    page.get_by_role("link", name="Training Queue Management").click()
    expect(page.get_by_role("row").filter(has_text=queue)).to_contain_text("Raised from 8")

    assert portal.interrupt() == 0
    portal.shell(REACH_THE_END)
    assert cap() == "128"
    portal = serve(*arguments)
    wait_until(lambda: cap() == "8" and portal.results("requests/", state="ended"), what="the cap to return")
    assert {pod["metadata"]["uid"] for pod in work.running("train")} == pods
    sign_in(page, portal, "mia", PASSWORD)
    page.get_by_role("link", name="Requests").click()
    page.get_by_role("link", name="History").click()
    expect(page.get_by_role("row").filter(has_text="A cap of 128 GPUs")).to_contain_text("Ended")
