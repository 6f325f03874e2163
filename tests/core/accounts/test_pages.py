import re

import pytest
from django.urls import reverse

from clusters.connections.models import Cluster
from core import account_services
from core.accounts.actor import Actor
from core.accounts.models import Project, Token, User, Workspace
from tests.support.people import PASSWORD

LISTS = ["settings", "cluster-list", "workspace-list", "project-list", "user-list", "token-list", "own-password"]


@pytest.fixture
def populated(people):
    for workspace, name in ((people.research, "llm"), (people.vision, "cars")):
        account_services.create_project(Actor.system(), name=name, workspace=workspace, namespaces=[workspace.name])
    account_services.create_token(Actor.person(people.approver), name="nightly")
    Cluster.objects.create(name="east", namespaces=["research", "vision", "stray"])
    return people


def test_a_member_opens_every_list_and_sees_nothing_of_others(populated, client_as):
    for name in LISTS:
        reply = client_as(populated.member).get(reverse(name) + "/")
        assert reply.status_code == 200
        assert not re.search(r"vision|cars|stray|nightly|workspace-admin|/edit", reply.text), name


def test_unmapped_namespaces_are_listed_to_viewers(populated, client_as):
    assert "<dd>stray</dd>" in client_as(populated.viewer).get(reverse("workspace-list")).text


@pytest.mark.parametrize("model", [Workspace, Project, User])
def test_forms_open_for_admins_alone(populated, client_as, model):
    kind, uuid = model._meta.model_name, model.objects.first().uuid
    for url in (
        reverse(f"{kind}-create"),
        reverse(f"{kind}-edit", args=[uuid]),
        reverse(f"{kind}-delete", args=[uuid]),
    ):
        assert client_as(populated.admin).get(url).status_code == 200
        assert client_as(populated.approver).post(url).status_code == 403


def test_the_workspace_form_keeps_what_was_typed_and_then_saves(people, client_as):
    admin = client_as(people.admin)
    refused = admin.post(reverse("workspace-create"), {"name": "speech", "namespaces": "asr\r\nvision"})
    assert "already belongs" in refused.context["form"].errors["namespaces"][0]
    assert "asr\r\nvision" in refused.text
    admin.post(reverse("workspace-create"), {"name": "speech", "namespaces": "asr, tts\r\n"})
    admin.post(reverse("project-create"), {"name": "voice", "workspace": "speech", "namespaces": "tts"})
    mapped = Workspace.objects.get(name="speech").namespaces.values_list("name", "project__name")
    assert list(mapped) == [("asr", None), ("tts", "voice")]


def test_a_refused_deletion_says_why_on_the_page(populated, client_as):
    reply = client_as(populated.admin).post(reverse("workspace-delete", args=[populated.vision.uuid]))
    assert "still used by project cars" in reply.text


def test_the_user_form_shows_and_replaces_roles(people, client_as):
    admin, url = client_as(people.admin), reverse("user-edit", args=[people.member.uuid])
    assert re.search(r'name="memberships" value="research"[^>]* checked', admin.get(url).text)
    admin.post(url, {"username": "member", "is_active": "on", "administered": ["vision"], "version": 1})
    user = User.objects.get(username="member")
    assert Actor.person(user).namespace_roles == {"vision": "workspace_admin"}
    assert user.check_password(PASSWORD)


def test_a_new_token_is_shown_once_and_can_be_revoked(people, client_as, client):
    member = client_as(people.member)
    reply = member.post(reverse("token-create"), {"name": "<b>ci</b>", "expires_at": 30, "user": "admin"})
    secret = re.search(r"gpp_[\w-]+", reply.text)[0]
    assert "no-store" in reply.headers["Cache-Control"]
    assert client.get("/api/v1/me/", headers={"Authorization": f"Bearer {secret}"}).json()["username"] == "member"
    listed = member.get(reverse("token-list")).text
    assert secret not in listed
    assert "&lt;b&gt;ci" in listed
    url = reverse("token-delete", args=[Token.objects.get().uuid])
    assert client_as(people.viewer).post(url).status_code == 404
    member.post(url)
    assert not Token.objects.exists()


def test_a_new_password_keeps_this_browser_signed_in_and_no_other(people, client_as):
    here, there, url = client_as(people.member), client_as(people.member), reverse("own-password")
    typed = {"current_password": PASSWORD, "new_password": "another phrase"}
    assert "passwords differ" in here.post(url, {**typed, "repeated": "another phase"}).text
    here.post(url, {**typed, "repeated": "another phrase"})
    assert (here.get(url).status_code, there.get(url).status_code) == (200, 302)
