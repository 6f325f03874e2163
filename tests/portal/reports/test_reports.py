"""A small history whose sums are worked out by hand, on a real Prometheus."""

import csv
from datetime import UTC, date, datetime, time, timedelta
from uuid import uuid4
from zoneinfo import ZoneInfo

import pytest
from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect

from actions.models import Action
from clusters.connections.models import Cluster
from clusters.connections.services import update_cluster
from clusters.nodes.models import Node, NodeGroup
from clusters.workloads.models import PodRecord, Workload
from core.account_services import create_project, delete_workspace, update_project, update_user, update_workspace
from core.accounts.actor import Actor
from core.accounts.models import Membership, Namespace
from portal.reports.counting import Stretch
from portal.reports.models import Survey
from portal.reports.rollup import count_next_stretch
from portal.sandbox.metrics.dcgm import device_series
from tests.support.people import PASSWORD

MIDNIGHT = datetime.combine(datetime.now(UTC).date() - timedelta(days=1), time(), UTC)
BEFORE, AFTER = (MIDNIGHT - timedelta(days=1)).date().isoformat(), MIDNIGHT.date().isoformat()
HOURS = ("allocated_hours", "used_hours", "idle_hours", "unknown_hours", "estimated_reclaimed_hours")
DOLLARS = ("estimated_allocated_dollars", "estimated_idle_dollars", "estimated_reclaimed_dollars")
OPS = Actor.system("ops")


def at(hours):
    return MIDNIGHT + timedelta(hours=hours)


@pytest.fixture
def history(cluster, sandbox_metrics, people):
    """`train` holds two $3 GPUs from 21:00. It works until 23:00, has no metrics from 23:30 to 00:30, is stopped at
    01:00, is resumed at 02:30, and works until 04:00. `other` idles on one GPU with no price from 23:45 to 00:20."""
    mine, theirs = f"r-{uuid4().hex}", f"v-{uuid4().hex}"
    Namespace.objects.create(name=mine, workspace=people.research)
    Namespace.objects.create(name=theirs, workspace=people.vision)
    group = NodeGroup.objects.create(cluster=cluster, key="h100", name="h100", price_per_hour=24)
    cards = {"cards": [{"kind": "whole", "parts": [{}]}] * 8}
    Node.objects.create(cluster=cluster, uid="1", name="priced", group=group, product="H100", picture=cards)
    Node.objects.create(cluster=cluster, uid="2", name="unpriced", product="T4", picture=cards)

    def pod(workload, name, node, gpus, life, *readings):
        kinds = {"whole": gpus}
        PodRecord.objects.create(
            workload=workload,
            uid=name,
            name=name,
            node=node,
            gpu_kinds=kinds,
            running_since=at(life[0]),
            ended_at=at(life[1]),
        )
        for first, last, compute in readings:
            span = {"start": at(first) + timedelta(seconds=30), "end": at(last) - timedelta(seconds=30), "step": 60}
            for gpu in range(gpus):
                sandbox_metrics.write(
                    device_series(workload.namespace, name, node=node, gpu=gpu, compute=compute, **span)
                )

    train = Workload.objects.create(cluster=cluster, uid="train", namespace=mine, queue="=1+1", gpu_kinds={"whole": 2})
    other = Workload.objects.create(cluster=cluster, uid="other", namespace=theirs, queue="hidden")
    pod(train, "train-0", "priced", 2, (-3, 1), (-3, -1, 80), (-1, -0.5, 1), (0.5, 1, 1))
    pod(train, "train-1", "priced", 2, (2.5, 4), (2.5, 4, 80))
    pod(other, "other-0", "unpriced", 1, (-0.25, 1 / 3), (-0.25, 1 / 3, 0))
    Action.objects.create(
        **{"cluster": cluster, "workload": train, "namespace": mine, "state": "reverted", "gpus": 2, "steps": []},
        **{"policy_uuid": uuid4(), "policy_version": 1, "idle_since": at(-1), "stop_from": at(1)},
        **{"node_names": ["priced"], "finished_at": at(1), "ended_at": at(2.5)},
    )
    return Survey.objects.create(cluster=cluster, due_at=timezone.now())


def count_until(survey, hours):
    survey.cluster.observed_at = at(hours)
    while count_next_stretch(survey):
        pass


def test_a_stop_at_the_longest_run_time_reclaims_nothing(history, people, api_as):
    Action.objects.update(running_since=at(-3))
    count_until(history, 5)
    assert {hours[-1] for hours in rows(api_as(people.admin), "day").values()} == {0}
    assert sum(hours[0] for hours in rows(api_as(people.admin), "day").values()) > 0


def rows(api, by, fields=HOURS):
    reply = api.get("/api/v1/reports/", {"start": BEFORE, "end": AFTER, "by": by}).json()
    return {row["name"]: tuple(row[field] for field in fields) for row in reply["rows"]}


@pytest.mark.parametrize("pauses", [(), (-2.1, 0.1, 1.7)], ids=["at once", "in pieces"])
def test_totals_across_a_gap_a_revert_and_midnight(history, people, api_as, pauses):
    for hours in (*pauses, 6, 6):
        count_until(history, hours)
    for model in (Action, Workload, Node):
        model.objects.all().delete()

    api = api_as(people.viewer)
    assert rows(api, "day") == {BEFORE: (6.25, 4, 1.25, 1, 0), AFTER: (5.33, 3, 1.33, 1, 3)}
    assert rows(api, "day", DOLLARS) == {BEFORE: (18, 3, 0), AFTER: (15, 3, 9)}
    assert rows(api, "workspace") == {"research": (11, 7, 2, 2, 3), "vision": (0.58, 0, 0.58, 0, 0)}
    assert rows(api, "gpu_model", (*DOLLARS[:2], "unpriced_hours")) == {"H100": (33, 6, 0), "T4": (None, None, 0.58)}
    assert rows(api_as(people.member), "queue") == {"=1+1": (11, 7, 2, 2, 3)}


def test_hours_are_counted_once_and_wait_for_prometheus(history, people, api_as):
    cluster, address = history.cluster, history.cluster.prometheus_url
    count_until(history, -2)
    rival = Survey.objects.select_related("cluster").get()
    cluster.prometheus_url = f"{address}/elsewhere"
    count_until(history, 6)
    assert Survey.objects.get().counted_until == at(-2)

    cluster.prometheus_url = address
    count_until(history, 6)
    count_until(rival, 6)
    assert rows(api_as(people.viewer), "workspace")["research"] == (11, 7, 2, 2, 3)


def test_a_pod_that_was_seen_under_two_workloads_is_counted_once(history, people, api_as):
    record = PodRecord.objects.get(name="train-0")
    PodRecord.objects.filter(pk=record.pk).update(ended_at=at(-1))
    record.pk = None
    record.workload = Workload.objects.create(cluster=history.cluster, uid="heir", namespace=record.workload.namespace)
    record.save()
    count_until(history, 6)
    assert rows(api_as(people.viewer), "workspace")["research"] == (11, 7, 2, 2, 3)


def test_an_owners_hours_are_one_row_that_only_admins_of_their_workspace_see(history, people, api_as, client_as):
    odd = "=cmd()\n<b>x</b>"
    Workload.objects.filter(uid="train").update(owner="oidc:member")
    Workload.objects.filter(uid="other").update(owner=odd)
    count_until(history, -1)
    Workload.objects.filter(uid="train").update(owner_user=people.member)
    count_until(history, 6)
    update_user(OPS, people.member, username="renamed")
    Membership.objects.create(user=people.workspace_admin, workspace=people.vision, role="workspace_member")

    theirs, viewer = {"renamed": (11, 7, 2, 2, 3)}, api_as(people.viewer)
    assert rows(viewer, "owner") == theirs | {odd: (0.58, 0, 0.58, 0, 0)}
    assert rows(api_as(people.workspace_admin), "owner") == theirs
    assert viewer.get("/api/v1/reports/", {"owner": "renamed"}).json()["total"]["allocated_hours"] == 11
    assert api_as(people.workspace_admin).get("/api/v1/reports/", {"owner": odd}).json()["total"]["idle_hours"] == 0
    for query in ({"by": "owner"}, {"owner": "renamed"}):
        for path in ("reports/", "reports/export/"):
            assert api_as(people.member).get(f"/api/v1/{path}", query).status_code == 403
        for route in ("reports", "reports-export"):
            assert client_as(people.member).get(reverse(route), query).status_code == 403
    assert "by=owner" not in client_as(people.member).get(reverse("reports")).text

    page = client_as(people.viewer).get(reverse("reports"), {"by": "owner"}).text
    assert "&lt;b&gt;x" in page and "<b>x" not in page
    exported = viewer.get("/api/v1/reports/export/", {"by": "owner"}).content.decode("utf-8-sig")
    assert [row["owner"] for row in csv.DictReader(exported.splitlines(keepends=True))] == ["renamed", f"'{odd}"]


def test_what_is_renamed_keeps_its_history_in_one_row(history, people, api_as):
    namespace, api, hours = Workload.objects.get(uid="train").namespace, api_as(people.member), (11, 7, 2, 2, 3)
    project = create_project(OPS, name="asr", workspace=people.research, namespaces=[namespace])
    count_until(history, -1)
    workspace = update_workspace(OPS, people.research, name="speech")
    project = update_project(OPS, project, name="voices")
    Cluster.objects.update(connection="service_account")
    update_cluster(OPS, history.cluster, name="east")
    history.cluster.refresh_from_db()
    count_until(history, 6)
    for by, name in (("workspace", "speech"), ("project", "speech/voices"), ("cluster", "east")):
        assert rows(api, by) == {name: hours}
    assert api.get("/api/v1/reports/", {"workspace": "speech"}).json()["total"]["allocated_hours"] == 11

    project.delete()
    delete_workspace(OPS, workspace)
    assert rows(api_as(people.viewer), "workspace")["speech"] == hours


def test_a_name_that_begins_like_a_formula_stays_text(history, people, api_as):
    count_until(history, 6)
    reply = api_as(people.admin).get("/api/v1/reports/export/", {"by": "queue"})
    table = list(csv.DictReader(reply.content.decode("utf-8-sig").splitlines()))
    assert [(row["queue"], row["estimated_allocated_dollars"]) for row in table] == [("'=1+1", "33.0"), ("hidden", "")]


@pytest.mark.parametrize(
    "query",
    [{"start": "soon"}, {"start": "2001-01-01"}, {"start": "9999-01-01"}, {"end": "0001-01-01"}, {"by": "user"}],
)
def test_bad_input_names_its_field(people, api_as, client_as, query):
    reply = api_as(people.admin).get("/api/v1/reports/", query)
    assert (reply.status_code, reply.json().keys()) == (400, query.keys())
    assert f'id="id_{next(iter(query))}_error"' in client_as(people.admin).get("/admin/ai/reports", query).text


def test_a_day_on_which_the_clocks_go_back_has_25_hours():
    start = datetime(2030, 10, 26, 12, tzinfo=UTC)
    stretch = Stretch(start, start + timedelta(days=2), ZoneInfo("Europe/Paris"))
    shares = list(stretch.overlap(start + timedelta(minutes=1), None))
    assert sum(hours for _, day, hours in shares if day == date(2030, 10, 27)) == pytest.approx(25)
    assert sum(hours for _, _, hours in shares) == pytest.approx(48 - 1 / 60)


def test_in_the_browser_a_report_is_regrouped_and_downloaded(live_server, history, people, page):
    count_until(history, 6)
    page.goto(live_server.url)
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("link", name="Reports").click()
    expect(page.get_by_text("The metrics have gaps: 2.0 allocated GPU-hours")).to_be_visible()
    page.locator(".chart-column").nth(-2).hover()
    expect(page.locator(".chart-tip")).to_contain_text("Reclaimed (estimate): 3.0 h")

    page.get_by_role("link", name="GPU model", exact=True).click()
    expect(page.get_by_role("row", name="T4")).to_contain_text("No price")
    with page.expect_download() as saving:
        page.get_by_role("link", name="Export CSV").click()
    assert "H100,11.0,7.0,2.0,2.0,3.0,33.0" in saving.value.path().read_text()
