from collections import defaultdict
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

import pytest
import time_machine
import yaml
from django.core.exceptions import PermissionDenied
from django.utils import timezone
from rest_framework.test import APIClient

from core import account_services
from core.accounts.actor import Actor
from core.accounts.models import Token
from core.audit.models import Entry

TOKENS, ME = "/api/v1/tokens/", "/api/v1/me/"


def using(secret):
    client = APIClient(headers={"Authorization": f"Bearer {secret}"})
    client.default_format = "json"
    return client


def in_days(days):
    return timezone.now() + timedelta(days=days)


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(people, api_as):
    member = api_as(people.member)
    made = member.post(TOKENS, {"name": "ci"}).json()
    assert using(made["secret"]).get(ME).json()["username"] == "member"
    assert made["secret"] not in str([member.get(TOKENS).json(), *Token.objects.values(), *Entry.objects.values()])
    assert member.delete(f"{TOKENS}{made['uuid']}/").status_code == 204
    assert using(made["secret"]).get(ME).status_code == 401


def test_a_read_only_token_cannot_make_another(people, api_as):
    assert api_as(people.admin, read_only=True).post(TOKENS, {"name": "ci"}).status_code == 403


def test_an_expiring_token_ends_and_cannot_make_a_longer_lived_one(people):
    client = using(account_services.create_token(Actor.person(people.admin), name="short", expires_at=in_days(2))[1])
    for expires_at in (None, in_days(3)):
        assert "outlives" in client.post(TOKENS, {"name": "long", "expires_at": expires_at}).json()["expires_at"][0]
    assert client.post(TOKENS, {"name": "shorter", "expires_at": in_days(1)}).status_code == 201
    with time_machine.travel(in_days(2)):
        assert client.get(ME).status_code == 401


@pytest.mark.parametrize(
    "body",
    [
        {"name": " "},
        {"name": "x" * 101},
        {"expires_at": "2001-01-01T00:00:00Z"},
        {"expires_at": "9999-12-31T23:59:59Z"},
        {"expires_at": "soon"},
        {"secret": "chosen-by-me"},
        {"user": ["admin"]},
    ],
)
def test_a_bad_token_is_refused_at_its_field(people, api_as, body):
    reply = api_as(people.admin).post(TOKENS, {"name": "ci", **body})
    assert (reply.status_code, list(reply.json())) == (400, list(body))


def test_only_admins_manage_other_peoples_tokens(people, api_as):
    made = api_as(people.admin).post(TOKENS, {"name": "theirs", "user": "member"}).json()
    assert using(made["secret"]).get(ME).json()["username"] == "member"
    approver = api_as(people.approver)
    assert [token["user"] for token in approver.get(TOKENS).json()["results"]] == ["approver"]
    assert approver.delete(f"{TOKENS}{made['uuid']}/").status_code == 404
    assert approver.post(TOKENS, {"name": "x", "user": "admin"}).json() == {"user": ["There is none named admin."]}
    with pytest.raises(PermissionDenied):
        account_services.create_token(Actor.person(people.approver), user=people.admin, name="x")


def test_start_up_code_may_choose_the_secret(people):
    account_services.create_token(Actor.system(), user=people.admin, name="start-up", secret="from-the-operator")
    assert using("from-the-operator").get(ME).json()["username"] == "admin"


def test_a_pipelines_token_can_diff_and_apply(people, api_as):
    pipeline = using(api_as(people.admin).post(TOKENS, {"name": "ci", "apply_only": True}).json()["secret"])
    files = [{"name": "a.yaml", "text": "{apiVersion: gpuportal/v1, kind: Workspace, metadata: {name: speech}}"}]
    assert pipeline.get(ME).json()["username"] == "admin"
    for dry_run, state in ((True, "planned"), (False, "done")):
        assert (
            pipeline.post("/api/v1/apply/", {"files": files, "dry_run": dry_run}).json()["changes"][0]["state"] == state
        )
    assert Entry.objects.get(event="workspace.created").token_name == "ci"


def test_a_pipelines_token_opens_no_other_route(people):
    pipeline = using(account_services.create_token(Actor.person(people.admin), name="ci", apply_only=True)[1])
    described = yaml.load(Path("docs/openapi.yaml").read_text(), yaml.CSafeLoader)["paths"]
    calls = [(method, path) for path, methods in described.items() for method in methods]
    calls += [("get", path) for path in ("/metrics", "/api/v1/schema/", "/api/v1/docs/")]
    filled = {"uuid": uuid4(), "name": "research", "number": 1, "workload_type": "tasks"}
    answers = {
        (method, path): pipeline.generic(method, path.format_map(defaultdict(lambda: 1, filled))).status_code
        for method, path in calls
    }
    assert len(answers) > 100
    assert {call for call, status in answers.items() if status != 403} == {("get", ME), ("post", "/api/v1/apply/")}


@pytest.mark.parametrize("body", [{"read_only": True}, {"user": "viewer"}])
def test_a_pipelines_token_that_could_not_apply_is_refused(people, api_as, body):
    reply = api_as(people.admin).post(TOKENS, {"name": "ci", "apply_only": True, **body})
    assert (reply.status_code, list(reply.json())) == (400, ["apply_only"])
