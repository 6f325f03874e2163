import pytest
from django.core.exceptions import PermissionDenied

from core import account_services
from core.accounts.actor import Actor
from core.accounts.models import Namespace, Project, Workspace
from core.audit.models import Entry
from core.audit.services import revert
from core.errors import Conflict

SYSTEM = Actor.system()
WORKSPACES, PROJECTS = "/api/v1/workspaces/", "/api/v1/projects/"


@pytest.fixture
def admin(people, api_as):
    return api_as(people.admin)


@pytest.fixture
def project(people):
    return account_services.create_project(SYSTEM, name="llm", workspace=people.research, namespaces=["research"])


def undo_last():
    revert(SYSTEM, Entry.objects.first())


def test_a_workspace_is_created_edited_and_deleted_with_an_entry_each(admin):
    made = admin.post(WORKSPACES, {"name": "speech", "namespaces": ["tts", "asr", "tts"]})
    assert (made.status_code, made.json()["namespaces"]) == (201, ["asr", "tts"])
    edited = admin.put(f"{WORKSPACES}speech/", {**made.json(), "namespaces": ["asr"]}).json()
    assert (edited["namespaces"], edited["version"]) == (["asr"], 2)
    assert admin.delete(f"{WORKSPACES}speech/").status_code == 204
    events = list(Entry.objects.values_list("event", flat=True))
    assert events == ["workspace.deleted", "workspace.updated", "workspace.created"]


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({}, "name"),
        ({"name": "Upper"}, "name"),
        ({"name": "research"}, "name"),
        ({"name": "a\x00"}, "name"),
        ({"name": "a", "namespaces": ["vision"]}, "namespaces"),
        ({"name": "a", "namespaces": ["no spaces"]}, "namespaces"),
        ({"name": "a", "namespaces": ["a\x00"]}, "namespaces"),
        ({"name": "a", "namespaces": "one"}, "namespaces"),
        ({"name": "a", "namespaces": [None, {}]}, "namespaces"),
        ({"name": "a", "namespaces": [f"n{number}" for number in range(5001)]}, "namespaces"),
        ({"name": "a", "colour": "red"}, "colour"),
        ([], "non_field_errors"),
    ],
)
def test_a_bad_workspace_is_refused_at_its_field_and_nothing_is_saved(admin, body, field):
    reply = admin.post(WORKSPACES, body)
    assert (reply.status_code, list(reply.json())) == (400, [field])
    assert isinstance(reply.json()[field][0], str)
    assert (Workspace.objects.count(), Namespace.objects.count(), Entry.objects.count()) == (2, 2, 0)


def test_a_stale_edit_is_a_conflict(admin):
    admin.patch(f"{WORKSPACES}vision/", {"namespaces": ["a"], "version": 1})
    assert admin.patch(f"{WORKSPACES}vision/", {"namespaces": ["b"], "version": 1}).status_code == 409
    assert admin.get(f"{WORKSPACES}vision/").json()["namespaces"] == ["a"]


def test_an_edit_that_changes_nothing_leaves_no_trace(admin):
    assert admin.patch(f"{WORKSPACES}vision/", {"namespaces": ["vision"]}).json()["version"] == 1
    assert not Entry.objects.exists()


@pytest.mark.parametrize(
    ("body", "field", "words"),
    [
        ({"namespaces": ["vision"]}, "namespaces", "Not in the workspace research: vision"),
        ({"namespaces": ["research"]}, "namespaces", "research (llm)"),
        ({"name": "llm"}, "name", "already has a project"),
        ({"workspace": "nowhere"}, "workspace", "none named nowhere"),
        ({"workspace": "a\x00"}, "workspace", "Give a name"),
    ],
)
def test_a_bad_project_is_refused_at_its_field(admin, project, body, field, words):
    reply = admin.post(PROJECTS, {"name": "other", "workspace": "research", **body})
    assert reply.status_code == 400
    assert words in reply.json()[field][0]


def test_a_project_is_edited_but_stays_in_its_workspace(admin, project):
    url = f"{PROJECTS}{project.uuid}/"
    assert admin.put(url, {**admin.get(url).json(), "name": "chat"}).json()["namespaces"] == ["research"]
    assert list(admin.patch(url, {"workspace": "vision", "namespaces": []}).json()) == ["workspace"]


def test_a_workspace_keeps_the_namespaces_that_its_projects_hold(admin, project):
    assert "project llm" in admin.patch(f"{WORKSPACES}research/", {"namespaces": []}).json()["namespaces"][0]


def test_deleting_a_workspace_in_use_names_what_uses_it(admin, project):
    reply = admin.delete(f"{WORKSPACES}research/")
    assert reply.status_code == 409
    assert "project llm" in reply.json()["detail"]


def test_reverting_a_deletion_restores_the_uuid_namespaces_and_members(people):
    account_services.delete_workspace(SYSTEM, people.research)
    undo_last()
    assert Workspace.objects.get(name="research").uuid == people.research.uuid
    assert Actor.person(people.member).namespace_roles == {"research": "workspace_member"}
    seen = Entry.objects.visible_to(Actor.person(people.member))
    assert [entry.event for entry in seen] == ["workspace.created"]


def test_edits_and_creations_are_reverted(people):
    account_services.update_workspace(SYSTEM, people.vision, name="sight", namespaces=["other"])
    undo_last()
    assert Namespace.objects.get(workspace__name="vision").name == "vision"
    account_services.create_workspace(SYSTEM, name="speech")
    undo_last()
    assert not Workspace.objects.filter(name="speech").exists()


def test_each_change_of_a_project_is_reverted(project):
    account_services.update_project(SYSTEM, project, name="chat", namespaces=[])
    undo_last()
    account_services.delete_project(SYSTEM, project)
    undo_last()
    restored = Namespace.objects.get(name="research").project
    assert (restored.name, restored.uuid) == ("llm", project.uuid)
    undo_last()
    assert not Project.objects.exists()


def test_a_revert_cannot_take_a_namespace_from_its_new_owner(people):
    account_services.update_workspace(SYSTEM, people.vision, namespaces=[])
    entry = Entry.objects.first()
    account_services.create_workspace(SYSTEM, name="speech", namespaces=["vision"])
    with pytest.raises(Conflict, match="belongs to the workspace speech"):
        revert(SYSTEM, entry)


def test_a_project_is_not_restored_without_its_workspace(people, project):
    account_services.delete_project(SYSTEM, project)
    entry = Entry.objects.first()
    account_services.delete_workspace(SYSTEM, people.research)
    with pytest.raises(Conflict, match="Restore it first"):
        revert(SYSTEM, entry)


@pytest.mark.parametrize("role", ["approver", "viewer", "workspace_admin", "member"])
def test_only_platform_admins_write(people, api_as, project, role):
    user = getattr(people, role)
    for url in (f"{WORKSPACES}research/", f"{PROJECTS}{project.uuid}/", f"/api/v1/users/{user.uuid}/"):
        assert (api_as(user).patch(url, {}).status_code, api_as(user).delete(url).status_code) == (403, 403)
    with pytest.raises(PermissionDenied):
        account_services.update_workspace(Actor.person(user), people.research, namespaces=["research", "more"])


def test_workspace_roles_cannot_tell_another_workspace_from_none(people, api_as, project):
    foreign = account_services.create_project(SYSTEM, name="cars", workspace=people.vision)
    member = api_as(people.workspace_admin)
    assert [row["name"] for row in member.get(WORKSPACES).json()["results"]] == ["research"]
    assert [row["name"] for row in member.get(PROJECTS).json()["results"]] == ["llm"]
    assert member.get(f"{PROJECTS}{foreign.uuid}/").status_code == 404
    for url in (
        WORKSPACES + "{}/",
        WORKSPACES + "?namespace={}",
        PROJECTS + "?workspace={}",
        "/api/v1/users/?workspace={}",
    ):
        assert member.get(url.format("vision")).json() == member.get(url.format("nowhere")).json()
