"""A researcher on a phone: from a mail to a snooze, and from My work to a resume, a stop and why a job waits."""

import re
import time

import pytest
from playwright.sync_api import expect

from clusters.workloads.owner_stamp import OWNER
from portal.sandbox import manifests
from tests.support import wait_until
from tests.support.people import PASSWORD
from tests.support.walk import PHONE
from tests.support.work import STRATEGY

HERS = {"annotations": {OWNER: "ada"}}


@pytest.fixture
def portal(serve, portal_account, sandbox_metrics, mail, namespace):
    where = ("--kubeconfig", portal_account.kubeconfig, "--prometheus", sandbox_metrics.url)
    portal = serve(*where, env={"GPUPORTAL_SMTP_URL": mail.smtp_url})
    member = {"workspace": "speech", "role": "workspace_member"}
    for method, route, body in (
        ("PATCH", "clusters/default/", {"trust_owner_annotations": True}),
        ("POST", "workspaces/", {"name": "speech", "namespaces": [namespace]}),
        (
            "POST",
            "users/",
            {"username": "ada", "email": "ada@example.org", "password": PASSWORD, "memberships": [member]},
        ),
        ("POST", "recycle-strategies/", STRATEGY | {"mode": "automatic", "notice_minutes": 30, "max_snooze_hours": 8}),
    ):
        portal.api.request(method, route, json=body).raise_for_status()
    return portal


def test_each_task_takes_at_most_three_taps(work, portal, mail, page):
    def link_in_mail(subject):
        found = wait_until(lambda: [one for one in mail.received if subject in one["Subject"]], what=subject)[0]
        assert found["To"] == "ada@example.org"
        return re.search(r"http://\S+", found.get_content())[0]

    def row(group, name):
        return page.get_by_role("region", name=group, exact=True).get_by_role("listitem").filter(has_text=name)

    def tap(group, name, *labels):
        """The first tap is on the workload's row in My work, and the next on the page that it opens."""
        page.goto(portal.url)
        row(group, name).get_by_role("link", name=labels[0], exact=True).click()
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        for label in labels[1:]:
            page.get_by_role("button", name=label, exact=True).click()

    work.start("old-model", **HERS)
    work.start("wrong-data", use={"compute": 90}, **HERS)
    manifests.apply(work.kube, manifests.volcano_job(work.namespace, "typo", manifests.pod_template(gpus=64), **HERS))
    portal.api.post("clusters/default/passes/").raise_for_status()

    page.set_viewport_size(PHONE)
    page.goto(link_in_mail("old-model is idle"))
    page.get_by_label("Username").fill("ada")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_label("Hours").fill("2")
    page.get_by_role("button", name="Snooze").click()
    expect(page.get_by_role("heading", name="My work")).to_be_visible()
    expect(row("About to be stopped", "old-model")).to_contain_text("ada snoozed the stop")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    # Two hours later, the policy stops it. That needs a recent sample.
    work.report(work.running("old-model")[0], start=time.time())
    portal.shell(
        "from actions.models import Action; from django.utils.timezone import now; "
        "Action.objects.update(snoozed_until=now(), notice_until=now())"
    )
    link_in_mail("old-model was stopped")
    tap("Stopped", "old-model", "Resume", "Resume")
    wait_until(lambda: work.running("old-model"), what="the resume")

    tap("Running", "wrong-data", "Stop", "Stop")
    expect(row("Stopped", "wrong-data")).to_contain_text("ada stopped it")
    assert work.running("wrong-data") == []

    tap("Waiting", "typo", "Why it waits")
    expect(page.get_by_role("heading", name="Why it waits")).to_be_visible()
    expect(page.get_by_role("main")).to_contain_text("Could never fit")
