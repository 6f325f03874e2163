"""Edits of who may do what, and of where the portal connects, can be taken back unless they hold a secret."""

import pytest

from actions.notifications.services import create_channel
from core.accounts.actor import Actor
from core.accounts.models import GroupMapping
from core.audit.models import Entry

MAPPINGS = "/api/v1/group-mappings/"


@pytest.fixture
def admin(people, api_as):
    return api_as(people.admin)


def revert_latest(admin, object_type):
    entry = Entry.objects.filter(object_type=object_type).first()
    return admin.post(f"/api/v1/audit/{entry.uuid}/revert/")


def mappings():
    return [(str(one.uuid), one.group, one.grants) for one in GroupMapping.objects.all()]


def test_each_change_of_a_group_mapping_is_reverted(admin):
    fields = {"group": "ops", "role": "workspace_admin", "workspace": "vision"}
    admin.post(MAPPINGS, fields)
    assert revert_latest(admin, "group-mapping").status_code == 200 and not mappings()

    address = f"{MAPPINGS}{admin.post(MAPPINGS, fields).json()['uuid']}/"
    before = mappings()
    assert admin.patch(address, {"role": "viewer", "workspace": None}).status_code == 200
    assert revert_latest(admin, "group-mapping").status_code == 200 and mappings() == before
    assert admin.delete(address).status_code == 204
    assert revert_latest(admin, "group-mapping").status_code == 200 and mappings() == before

    admin.delete(address)
    admin.delete("/api/v1/workspaces/vision/")
    assert "no longer a workspace named vision" in revert_latest(admin, "group-mapping").json()["detail"]


@pytest.mark.parametrize(
    ("object_type", "edit", "secret"),
    [
        ("user", {"role": "approver", "memberships": []}, {"password": "another long phrase"}),
        ("cluster", {"automation_paused": True, "prometheus_selector": 'a="b"'}, {"prometheus_token": "hush"}),
        ("channel", {"name": "other", "enabled": False}, {"url": "json://127.0.0.1/second"}),
    ],
)
def test_an_edit_is_reverted_unless_it_replaced_a_secret(people, admin, cluster, object_type, edit, secret):
    channel = create_channel(Actor.system(), name="team", url="json://127.0.0.1/first")
    path = {"user": people.member.uuid, "cluster": cluster.name, "channel": channel.uuid}[object_type]
    address = f"/api/v1/{object_type}s/{path}/"

    def edited():
        return {field: value for field, value in admin.get(address).json().items() if field in edit}

    before = edited()
    assert admin.patch(address, edit).status_code == 200 and edited() != before
    assert revert_latest(admin, object_type).status_code == 200 and edited() == before
    assert admin.patch(address, edit | secret).status_code == 200
    assert revert_latest(admin, object_type).status_code == 409
