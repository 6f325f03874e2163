"""Calls every route with every method and role. A new route needs one line in `routes.SAMPLES`."""

import json
import re
from copy import deepcopy
from dataclasses import dataclass
from datetime import timedelta
from types import SimpleNamespace
from urllib.parse import urlencode
from uuid import uuid4

import pytest
from django.apps import apps
from django.contrib.messages import get_messages
from django.db import connection, transaction
from django.db.models import Value
from django.db.models.functions import Concat
from django.test import Client
from django.utils import timezone

from actions import services as action_services
from actions.models import Action
from clusters.connections.models import Cluster, Connection, Pass
from core.accounts.actor import Actor
from core.accounts.models import Token, User, Workspace
from core.audit.models import Entry
from core.options.models import Options
from policies.gpu.format import manifest_from
from policies.gpu.services import create_policy
from policies.requests.kinds import REQUEST_KINDS
from tests.portal.routes import SAMPLES, all_routes, gpu_manifest, plant, planted_workload

MARKER = "zzhidden"
FORM = "application/x-www-form-urlencoded"
WRITES = ("POST", "PUT", "PATCH", "DELETE")
METHODS = ("GET", "HEAD", "OPTIONS", *WRITES)
WORKSPACE_ROLES = ["workspace_admin", "member"]
ROUTES = [route for route in all_routes() if route.key in SAMPLES]
# It is slow to make, and the same for everyone.
DATA_ROUTES = [route for route in ROUTES if route.key != "api/v1/schema"]


@dataclass
class Reply:
    status: int
    text: str
    # The rows that were added, changed or removed, before and after.
    changes: set


def database(tables=None):
    models = [model for model in apps.get_models() if model._meta.app_label not in ("sessions", "auth", "contenttypes")]
    # Reading queues notes that their cluster did not answer.
    models.remove(apps.get_model("queues.QueueSource"))
    models = [model for model in models if tables is None or model._meta.db_table in tables]
    return {f"{model.__name__} {row}" for model in models for row in model._base_manager.values()}


def send(client, method, address, body="", content_type="application/json"):
    """Makes the request, notes what it did to the database, and takes that back."""
    statements, cookies = [], deepcopy(client.cookies)

    def note(execute, sql, *rest):
        statements.append(sql)
        return execute(sql, *rest)

    with transaction.atomic():
        with connection.execute_wrapper(note):
            response = client.generic(method, address, body, content_type)
            content = response.getvalue().decode()
        writes = [sql for sql in statements if re.match(r"\s*(INSERT|UPDATE|DELETE)", sql)]
        tables = {name for sql in writes for name in re.findall(r"\w+", sql)}
        after = database(tables)
        transaction.set_rollback(True)
    client.cookies = cookies
    said = [str(message) for message in get_messages(response.wsgi_request)]
    text = re.sub(r"\b[A-Za-z0-9]{64}\b", "CSRF", "\n".join([content, response.get("Location", ""), *said]))
    return Reply(response.status_code, text, after ^ database(tables))


@pytest.fixture
def world(people, monkeypatch, tmp_path, settings):
    """`research` is the workspace roles' own. No cluster is reached: their kubeconfig file does not exist."""
    now = timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now)
    # Otherwise the unreachable cluster would refuse a resume that the role should have.
    monkeypatch.setattr(action_services, "check_revert", lambda action: None)
    monkeypatch.setattr("actions.by_hand.read_workload", planted_workload)
    absent = {"connection": Connection.FILE, "kubeconfig_path": str(tmp_path / "absent")}
    cluster = Cluster.objects.create(name="east", alarm_raised_at=now, **absent)
    paused = Cluster.objects.create(name="north", automation_paused=True, **absent)
    Options.current()
    # Nothing is sent: no worker runs.
    settings.EMAIL_HOST = "127.0.0.1"
    User.objects.update(email="someone@example.org")
    Workspace.objects.create(name="spare")

    def add(name):
        objects = plant(name, cluster) | {"cluster": cluster, "paused_cluster": paused}
        Pass.objects.filter(state="queued").delete()
        return objects

    return SimpleNamespace(own=add("research"), add=add)


@pytest.fixture
def caller(people, api_as, client_as):
    def of(role, read_only=False):
        if role == "anonymous":
            api = pages = Client()
        else:
            user = getattr(people, role)
            api, pages = api_as(user, read_only=read_only), client_as(user)
            Token.objects.update(last_used_at=timezone.now())
        api.raise_request_exception = pages.raise_request_exception = False

        def call(route, method, objects, query="", body=None):
            address = route.address(objects)
            address += query and ("&" if "?" in address else "?") + query
            body = route.sample.body if body is None else body
            if method not in WRITES:
                return send(api if route.is_api else pages, method, address)
            if route.is_api:
                return send(api, method, address, body if isinstance(body, bytes) else json.dumps(body))
            # A read-only token has no session: it is sent to the pages as it is.
            return send(api if read_only else pages, method, address, urlencode(body), FORM)

        return call

    return of


def filter_names(route):
    filters = getattr(route.view, "filterset_class", None)
    return list(filters.base_filters) if filters and route.may_list and "<" not in route.pattern else []


def queries(route):
    tabs = [f"tab={tab.key}" for tab in getattr(route.view, "tabs", ())]
    names = [name for name in filter_names(route) if name in ("search", "workspace", "namespace", "name")]
    return [
        "",
        *tabs,
        *(f"{name}={MARKER}" for name in names),
        *(["status=ended"] if route.key == "api/v1/workloads" else []),
    ]


def test_every_route_has_a_sample():
    keys = {route.key for route in all_routes()}
    lines = "\n".join(f'    "{key}": Sample(...),' for key in sorted(keys - set(SAMPLES)))
    assert not lines, f"Add to SAMPLES in tests/portal/routes.py:\n{lines}"
    assert not set(SAMPLES) - keys, "These samples have no route."


def test_anonymous_callers_get_nothing(world, caller):
    call, other = caller("anonymous"), world.add(MARKER)
    for route in ROUTES:
        for method in METHODS:
            reply = call(route, method, other)
            sent_away = reply.status == 302 and reply.text.strip().startswith("/sign-in")
            refused = (
                reply.status == 401 or sent_away or (route.key, reply.status) in (("sign-out", 405), ("sign-out", 200))
            )
            assert refused or (route.sample.public and reply.status < 500), (method, route.key, reply.status)
            assert not reply.changes
            assert MARKER not in reply.text or sent_away


def test_a_read_only_token_changes_nothing(world, caller):
    call = caller("admin", read_only=True)
    for route in ROUTES:
        for method in WRITES:
            reply = call(route, method, world.own)
            assert reply.status < 500 and not reply.changes, (method, route.key, reply)


@pytest.mark.parametrize("role", ["admin", "approver", "viewer", *WORKSPACE_ROLES])
def test_each_role_changes_exactly_what_it_may(world, caller, role):
    call, wrong = caller(role), []
    for route in DATA_ROUTES:
        replies = {method: call(route, method, world.own) for method in METHODS if method != "HEAD"}
        statuses = {method: reply.status for method, reply in replies.items()}
        # 503 is the honest answer about a cluster that cannot be reached.
        if 500 in statuses.values() or replies["GET"].changes or replies["OPTIONS"].changes:
            wrong.append(f"{route.key} failed, or saved on a read: {statuses}")
        takes_writes = route.key not in ("", "admin") and any(statuses[method] != 405 for method in WRITES)
        may = route.sample.saves and (takes_writes if role == "admin" else role in route.sample.writers)
        if any(reply.changes for reply in replies.values()) != may:
            wrong.append(f"{route.key} {'saved nothing' if may else 'saved'}: {statuses}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("role", WORKSPACE_ROLES)
def test_another_workspace_makes_no_difference_to_what_is_read(world, caller, role):
    """Comparing whole replies also catches counts and totals, which carry no marker."""
    call = caller(role)

    def read():
        return {(r.key, query): call(r, "GET", world.own, query) for r in DATA_ROUTES for query in queries(r)}

    def timeless(reply):
        return reply.status, re.sub(r"(\d+|an?)\s(second|minute)s?\sago|\bnow\b", "", reply.text)

    alone = read()
    world.add(MARKER)
    for (key, query), reply in read().items():
        assert MARKER in query or MARKER not in reply.text, (key, query)
        assert timeless(reply) == timeless(alone[key, query]), (key, query)


@pytest.mark.parametrize("role", WORKSPACE_ROLES)
def test_another_workspaces_object_is_the_same_as_a_missing_one(world, caller, role):
    call, other = caller(role), world.add(MARKER)
    for route in DATA_ROUTES:
        kind = route.sample.of
        absent = SimpleNamespace(uuid=uuid4(), name="zzabsent")
        for method in ("GET", *WRITES):
            if not kind or isinstance(other[kind], Cluster):
                if method in WRITES:
                    reply = call(route, method, world.own)
                    assert MARKER not in f"{reply.text} {reply.changes}", (method, route.key)
                continue
            hidden, missing = call(route, method, other), call(route, method, {kind: absent})
            assert hidden.status in (403, 404, 405) and not hidden.changes, (method, route.key, hidden.status)
            expected = missing.text.replace(str(absent.uuid), str(other[kind].uuid))
            assert (hidden.status, hidden.text) == (missing.status, expected), (method, route.key)


def test_a_user_with_no_workspace_sees_no_queue_or_cluster(world, caller, people):
    people.outsider = User.objects.create(username="outsider")
    call, cluster = caller("outsider"), world.own["cluster"]
    Cluster.objects.update(name=Concat(Value("zzcluster-"), "name"), created_at=timezone.now() - timedelta(days=1))
    cluster.refresh_from_db()
    # No workspace is named on this queue, so every workspace may use it.
    world.own["queue"] = cluster.queues.create(name="zzqueue", uid="open", state="open")
    manifest = gpu_manifest("everywhere")
    manifest["spec"] = {"kind": "ScaleToZero", "idle": {"for": "1h"}, "clusters": [cluster.name]}
    world.own["gpu_policy"] = create_policy(Actor.system(), manifest_from(manifest)).policy
    wrong = []
    for route in DATA_ROUTES:
        more = [f"kind={kind}" for kind in REQUEST_KINDS] if route.key.endswith("requests/create") else []
        for method, query in [("POST", ""), *(("GET", query) for query in ["", *more])]:
            reply = call(route, method, world.own, query)
            text = reply.text.replace(route.address(world.own), "")
            if reply.status == 500 or re.search("zzcluster|zzqueue|research", text):
                wrong.append(
                    (method, route.key, reply.status, re.findall(".{0,40}(?:zzcluster|zzqueue|research)", text)[:1])
                )
    assert not wrong, "\n".join(map(str, wrong))


def test_a_platform_role_sees_the_marker_in_every_list_and_tab(world, caller):
    call, other = caller("admin"), world.add(MARKER)
    lists = [r for r in ROUTES if filter_names(r) and "clusters" not in r.key and "preview" not in r.key]
    assert len(lists) > 15
    for route in lists:
        for query in [query for query in queries(route) if MARKER not in query]:
            assert MARKER in call(route, "GET", other, query).text, (route.key, query)


BAD_TEXTS = ["\0", "9" * 400, "nan", "-1", "1e999", "a,,-"]
BAD_VALUES = [*BAD_TEXTS, "\ud800", None, True, 10**30, 1e308, 1e-320, [], [[1]], {"a": 1}]
BAD_BODIES = [b"[]", b"null", b'"a"', b"7", b"{", b"\xff", b'{"hours": NaN}', b'{"unknown": 1}', b'{"\\ud800": 1}']
MAIN_JOB = [route for route in ROUTES if re.search("recycle|actions|approvals|workloads|passes|v1.*alarm", route.key)]
# These parse their fields with the same code as another route.
SAME_PARSING = re.compile("preview|edit|reject|revert|hold|release|cancel|enable|disable|delete")


def is_clear(route, reply):
    if not route.is_api or reply.status != 400:
        return reply.status != 500
    errors = json.loads(reply.text)
    lists = [texts for texts in errors.values() if isinstance(texts, list)]
    return len(lists) == len(errors) and all(isinstance(text, str) for texts in lists for text in texts)


def test_bad_queries_get_a_clear_answer(world, caller):
    call, wrong = caller("admin"), []
    for route in MAIN_JOB:
        rest = ["page", "page_size", "ordering", "sort", "tab", "hours", "selected", "next"]
        # One at a time in a list, since the first error hides the others.
        groups = [filter_names(route), *([name] for name in rest[:4])] if filter_names(route) else [rest[4:]]
        for names in groups:
            for text in BAD_TEXTS:
                query = urlencode(dict.fromkeys(names, text))
                if not is_clear(route, reply := call(route, "GET", world.own, query)):
                    wrong.append((route.key, query[:80], reply.status))
    assert not wrong


def test_bad_bodies_get_a_clear_answer_and_save_nothing(world, caller):
    call, wrong = caller("admin"), []
    for route in MAIN_JOB:
        method = "PATCH" if route.key == "api/v1/recycle-strategies/<uuid>" else "POST"
        if call(route, method, world.own).status == 405:
            continue
        good = route.sample.body
        names = [*good, "name", "workspace", "project", "version"] if "scope" in good else [*good, "comment"]
        values = BAD_VALUES if route.is_api else BAD_TEXTS[:3]
        bodies = (
            [good | {name: value} for name in names for value in values] if not SAME_PARSING.search(route.key) else []
        )
        for body in bodies + (BAD_BODIES if route.is_api else []):
            reply = call(route, method, world.own, body=body)
            refused_whole = reply.status >= 400 and not reply.changes
            if not is_clear(route, reply) or (not refused_whole and (reply.status >= 400 or isinstance(body, bytes))):
                wrong.append((route.key, ascii(body)[:200], reply.status))
    assert not wrong, "\n".join(map(str, wrong))


def test_an_unknown_api_address_is_a_json_404(people, api_as):
    for method in ("GET", *WRITES):
        reply = api_as(people.viewer).generic(method, "/api/v1/actions/not-a-uuid/")
        assert (reply.status_code, reply.json()) == (404, {"detail": "Not found."})


def test_a_missing_slash_redirects_a_read_and_refuses_a_write(people, api_as):
    api = api_as(people.admin)
    assert api.get("/api/v1/workspaces?page=1")["Location"] == "/api/v1/workspaces/?page=1"
    reply = api.post("/api/v1/workspaces", {"name": "fresh"})
    assert reply.status_code == 404
    assert "/api/v1/workspaces/" in reply.json()["detail"]


def test_an_entry_whose_app_is_gone_offers_no_revert(people, api_as):
    entry = Entry.objects.create(object_type="retired", object_uuid=uuid4(), reversible=True)
    assert api_as(people.admin).get(f"/api/v1/audit/{entry.uuid}/").json()["can_revert"] is False


def test_a_cluster_with_a_running_action_stays_connected(world, people, api_as):
    Action.objects.filter(state="pending").update(state="running")
    assert api_as(people.admin).delete("/api/v1/clusters/east/").status_code == 409
    assert Action.objects.filter(state="running").exists()
