"""What keeps lists quick at any size. Their times are in benchmarks/fleet."""

from uuid import uuid4

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from clusters.connections.models import Cluster, Connection
from core.accounts.models import Membership, Token
from core.audit.models import Entry
from core.db import paging
from portal.admin.audit.filters import EntryFilters
from tests.portal.routes import plant
from tests.support.lists import list_routes

FOR_PLATFORM_ROLES = {
    *(f"admin/ai/{name}" for name in ("nodes", "nodes/groups", "settings/channels", "status")),
    *(f"api/v1/{name}" for name in ("nodes", "node-groups", "channels", "status")),
}


def test_no_list_makes_more_queries_for_more_rows(people, api_as, client_as, monkeypatch):
    now = timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now)
    cluster = Cluster.objects.create(name="east", connection=Connection.FILE, kubeconfig_path="/absent")
    callers = {user: (client_as(user), api_as(user)) for user in (people.admin, people.workspace_admin)}
    Token.objects.update(last_used_at=now)

    def counts():
        found = {}
        for route in list_routes():
            for user, clients in callers.items():
                if user == people.workspace_admin and route.key in FOR_PLATFORM_ROLES:
                    continue
                with CaptureQueriesContext(connection) as queries:
                    status = clients[route.is_api].get(f"/{route.pattern}").status_code
                found[route.key, user.username] = status, len(queries)
        assert {caller: status for caller, (status, _) in found.items() if status != 200} == {}
        return found

    plant("research", cluster)
    # The first listing of queues notes that the cluster is down, and the first of all makes the settings' rows.
    for address in ("/admin/ai/manage/train-queue", "/admin/ai/schedule"):
        callers[people.admin][0].get(address)
    few = counts()
    for name in ("speech", "robots"):
        workspace = plant(name, cluster)["workspace"]
        Membership.objects.create(user=people.workspace_admin, workspace=workspace, role="workspace_admin")
    assert {("admin/ai/workloads", "admin"), ("api/v1/gpu-policies", "workspace-admin")} <= few.keys()
    assert counts() == few


@pytest.fixture
def long_log(db, monkeypatch):
    """Counting stops at 120 of its 260 entries."""
    monkeypatch.setattr(paging, "MAX_COUNTED", 120)
    Entry.objects.bulk_create(Entry(object_uuid=uuid4(), summary=f"Change {number}.") for number in range(260))


def test_the_api_pages_on_past_where_counting_stops(long_log, people, api_as):
    api, address, pages = api_as(people.admin), "/api/v1/audit/", []
    while address:
        pages.append(api.get(address).json())
        address = pages[-1]["next"]
    assert [(page["count"], page["count_is_capped"]) for page in pages] == [(120, True), (200, True), (260, False)]
    assert len({row["uuid"] for page in pages for row in page["results"]}) == 260
    assert api.get("/api/v1/audit/?page=last").json() == pages[-1]
    assert [api.get(f"/api/v1/audit/?page={page}").status_code for page in (4, -1, 10**30, "x")] == [404, 400, 400, 400]


@pytest.mark.parametrize(
    ("page", "shown", "last_link"),
    [(1, "50 of more than 120", 2), (3, "150 of more than 150", 4), (6, "260 of 260", 6), (10**30, "260 of 260", 6)],
)
def test_a_page_says_where_counting_stopped(long_log, people, client_as, page, shown, last_link):
    text = client_as(people.admin).get(f"/admin/ai/audit?page={page}").text
    assert f"\N{EN DASH}{shown}<" in text
    assert f'page={last_link}"' in text and f'page={last_link + 1}"' not in text


def test_postgresql_searches_the_audit_log_by_its_index(db):
    if connection.vendor != "postgresql":
        pytest.skip("SQLite has no trigram index.")
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_seqscan = off")
    assert "audit_entry_search" in EntryFilters({"search": "needle"}, Entry.objects.order_by()).qs.explain()
