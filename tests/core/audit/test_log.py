import csv
import io
import json
from datetime import UTC, datetime
from uuid import uuid4

import pytest
import time_machine
from pytest_django.asserts import assertContains, assertNotContains

from core.account_services.workspaces import update_workspace
from core.accounts.actor import Actor
from core.accounts.models import Workspace
from core.audit.models import Entry, Outcome
from core.audit.services import REVERTERS, Reverter, Subject, record

PAGE = "/admin/ai/audit"
API = "/api/v1/audit/"


@pytest.fixture
def log(people):
    with time_machine.travel(datetime(2026, 1, 1, tzinfo=UTC)):
        subject = Subject("action", uuid4(), "notebook", people.research, "east")
        own = record(Actor.policy("idle"), "done", subject, "Stopped it.", approved_by="kim", comment="Agreed")
    subject = Subject("project", uuid4(), "hidden-name", people.vision, "hidden-cluster")
    return own, record(Actor.policy("hidden-actor"), "updated", subject, "Hidden change.", outcome=Outcome.FAILED)


@pytest.fixture
def rename(people):
    update_workspace(Actor.person(people.admin), people.research, name="science")
    return Entry.objects.get()


def body(response):
    return response.getvalue().decode("utf-8-sig")


@pytest.mark.parametrize(
    "query",
    [
        "search=agreed+stopped",
        "actor=idle",
        "event=action.done",
        "object_type=action",
        "workspace=research",
        "cluster=east",
        "outcome=done",
        "since=2025-12-31T00:00&until=2026-01-02",
        "object_uuid={}",
    ],
)
def test_the_page_the_api_and_the_exports_filter_alike(log, people, client_as, api_as, query):
    own, _ = log
    query = query.format(own.object_uuid)
    pages, api = client_as(people.viewer), api_as(people.viewer)
    assert list(pages.get(f"{PAGE}?{query}").context["table"].data) == [own]
    for rows in (
        api.get(f"{API}?{query}").json()["results"],
        json.loads(body(api.get(f"{API}export/?format=json&{query}"))),
        json.loads(body(pages.get(f"{PAGE}/export.json?{query}"))),
        csv.DictReader(io.StringIO(body(pages.get(f"{PAGE}/export.csv?{query}")))),
    ):
        assert [row["uuid"] for row in rows] == [str(own.uuid)]


def test_export_buttons_carry_the_filters(log, people, client_as):
    assertContains(client_as(people.viewer).get(f"{PAGE}?actor=idle"), f"{PAGE}/export.csv?actor=idle")


def test_another_workspace_is_in_no_list_choice_or_export(log, people, client_as, api_as):
    pages, api = client_as(people.member), api_as(people.member)
    for response in (pages.get(PAGE), pages.get(f"{PAGE}/export.csv"), api.get(API), api.get(f"{API}export/")):
        text = body(response)
        assert "Stopped it." in text
        assert not [word for word in ("hidden-name", "hidden-actor", "hidden-cluster", "vision") if word in text]


def test_another_workspace_answers_as_if_it_did_not_exist(log, people, client_as, api_as):
    _, hidden = log
    pages, api = client_as(people.workspace_admin), api_as(people.workspace_admin)
    assert api.get(f"{API}?workspace=vision").json() == api.get(f"{API}?workspace=unknown").json()
    assert pages.get(f"{PAGE}/{hidden.uuid}").status_code == 404
    assert pages.post(f"{PAGE}/{hidden.uuid}/revert").status_code == 404
    assert api.get(f"{API}{hidden.uuid}/").status_code == 404
    assert api.post(f"{API}{hidden.uuid}/revert/").status_code == 404


@pytest.mark.parametrize("query", ["since=soon", "until=0001-01-01T00:00%2B14:00", "object_uuid=1", "actor=%00"])
def test_a_bad_filter_is_named_and_exports_nothing(log, people, client_as, api_as, query):
    for path in (API, f"{API}export/"):
        response = api_as(people.admin).get(f"{path}?{query}")
        assert (response.status_code, list(response.json())) == (400, [query.partition("=")[0]])
    assert client_as(people.admin).get(f"{PAGE}/export.csv?{query}", follow=True).context["filter_form"].errors


def test_an_unknown_export_format_is_refused(people, api_as):
    assert api_as(people.admin).get(f"{API}export/?format=xml").json() == {"format": ["Choose csv or json."]}


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\tx", '=A1,"é"\n2'])
def test_a_formula_stays_text_in_csv_and_is_untouched_in_json(people, api_as, text):
    record(Actor.system(), "done", Subject("action", uuid4(), text), "Did it.", after={"a": [1]})
    api = api_as(people.admin)
    response = api.get(f"{API}export/?format=csv", HTTP_ACCEPT="text/csv")
    assert response.streaming
    (row,) = csv.DictReader(io.StringIO(body(response)))
    assert (row["object_name"], row["before"], row["after"]) == (f"'{text}", "", '{"a": [1]}')
    assert json.loads(body(api.get(f"{API}export/?format=json")))[0]["object_name"] == text


def test_an_entry_shows_who_approved_and_why(log, people, client_as):
    response = client_as(people.member).get(f"{PAGE}/{log[0].uuid}")
    assertContains(response, "<dd>kim</dd>")
    assertContains(response, "Agreed")


def test_the_page_asks_then_reverts_once(rename, people, client_as):
    admin, address = client_as(people.admin), f"{PAGE}/{rename.uuid}/revert"
    assertContains(admin.get(PAGE), address)
    assertContains(admin.get(address), '<ins class="tone-success">science</ins>')
    assert Workspace.objects.filter(name="science").exists()

    done = admin.post(address, follow=True)
    assertContains(done, "Reverted the change to science.")
    assertNotContains(done, address)
    assert Workspace.objects.filter(name="research").exists()
    assertContains(admin.post(address), "has changed since")
    assertContains(admin.get(address, follow=True), "can no longer be reverted")


def test_the_api_reverts_once(rename, people, api_as):
    api = api_as(people.admin)
    assert api.get(f"{API}{rename.uuid}/").json()["can_revert"] is True
    assert api.post(f"{API}{rename.uuid}/revert/", {"force": True}).status_code == 400
    assert [api.post(f"{API}{rename.uuid}/revert/").status_code for _ in range(2)] == [200, 409]
    assert Workspace.objects.filter(name="research").exists()


def test_readers_cannot_revert(rename, people, client_as, api_as):
    assertNotContains(client_as(people.viewer).get(PAGE), "/revert")
    assert client_as(people.viewer).post(f"{PAGE}/{rename.uuid}/revert").status_code == 403
    for api in (api_as(people.viewer), api_as(people.admin, read_only=True)):
        assert api.post(f"{API}{rename.uuid}/revert/").status_code == 403
    assert Workspace.objects.filter(name="science").exists()


def test_reverting_an_action_does_not_claim_to_be_finished(people, api_as, monkeypatch):
    monkeypatch.setitem(REVERTERS, "action", Reverter("action", lambda actor, entry: None))
    entry = record(Actor.system(), "done", Subject("action", uuid4(), "notebook"), "Stopped it.", reversible=True)
    assert "runs in a moment" in api_as(people.admin).post(f"{API}{entry.uuid}/revert/").json()["detail"]
