import threading

import pytest
from django.db import connection

from core import account_services
from core.accounts.actor import Actor
from core.accounts.models import User
from core.audit.models import Entry
from core.errors import Conflict
from tests.support.people import PASSWORD

USERS = "/api/v1/users/"
IN_VISION = {"workspace": "vision", "role": "workspace_admin"}


def test_a_new_user_has_their_roles_and_the_password_is_never_shown(people, api_as):
    reply = api_as(people.admin).post(
        USERS, {"username": "new", "password": " long phrase ", "memberships": [IN_VISION]}
    )
    assert (reply.status_code, reply.json()["memberships"]) == (201, [IN_VISION])
    user = User.objects.get(username="new")
    assert user.check_password(" long phrase ")
    assert Actor.person(user).can_decide("vision")
    shown = f"{reply.json()} {list(Entry.objects.values())}"
    assert "long phrase" not in shown
    assert user.password not in shown


def test_an_edit_keeps_what_it_leaves_out(people, api_as):
    reply = api_as(people.admin).patch(f"{USERS}{people.member.uuid}/", {"email": "m@example.org", "role": None})
    assert reply.json()["memberships"] == [{"workspace": "research", "role": "workspace_member"}]
    assert User.objects.get(username="member").check_password(PASSWORD)


@pytest.mark.parametrize(
    "body",
    [
        {"username": "ADMIN"},
        {"username": "two words"},
        {"password": "short"},
        {"password": "x" * 1025},
        {"email": "nope"},
        {"role": "workspace_admin"},
        {"memberships": [IN_VISION, IN_VISION]},
        {"memberships": [{"workspace": "vision"}]},
        {"memberships": [{**IN_VISION, "role": "viewer"}]},
        {"memberships": [{**IN_VISION, "extra": 1}]},
        {"memberships": [None]},
        {"memberships": "vision"},
    ],
)
def test_a_bad_edit_is_refused_at_its_field(people, api_as, body):
    reply = api_as(people.admin).patch(f"{USERS}{people.member.uuid}/", body)
    assert (reply.status_code, list(reply.json())) == (400, list(body))
    assert people.member.memberships.get().workspace == people.research


def test_the_last_active_admin_stays(people, api_as):
    admin, url = api_as(people.admin), f"{USERS}{people.admin.uuid}/"
    spare = account_services.create_user(Actor.system(), username="spare", role="platform_admin", is_active=False)
    for reply in (admin.delete(url), admin.patch(url, {"role": "viewer"}), admin.patch(url, {"is_active": False})):
        assert reply.status_code == 409
    account_services.update_user(Actor.system(), spare, is_active=True)
    assert admin.delete(url).status_code == 204


@pytest.mark.django_db(transaction=True)
def test_two_admins_cannot_remove_each_other_at_once():
    admins = [account_services.create_user(Actor.system(), username=name, role="platform_admin") for name in "ab"]
    start, refused = threading.Barrier(2), []

    def demote(actor, other):
        start.wait()
        try:
            account_services.update_user(Actor.person(actor), other, role="")
        except Conflict:
            refused.append(other)
        finally:
            connection.close()

    threads = [threading.Thread(target=demote, args=pair) for pair in (admins, admins[::-1])]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert list(User.objects.filter(role="platform_admin")) == refused
    assert len(refused) == 1


def test_workspace_roles_see_only_themselves(people, api_as):
    member = api_as(people.member)
    assert member.get(USERS).json()["results"] == [member.get("/api/v1/me/").json()]
    assert member.get(f"{USERS}{people.workspace_admin.uuid}/").status_code == 404
    assert api_as(people.viewer).get(USERS).json()["count"] == 5


def test_changing_ones_own_password_needs_the_current_one(people, api_as):
    member, url = api_as(people.member), "/api/v1/me/password/"
    refused = member.post(url, {"current_password": "wrong", "new_password": "password"})
    assert set(refused.json()) == {"current_password", "new_password"}
    assert member.post(url, {"current_password": PASSWORD, "new_password": "another phrase"}).status_code == 204
    assert User.objects.get(username="member").check_password("another phrase")
    assert Entry.objects.get().summary == "Changed member: password."


def test_a_deactivated_users_tokens_stop_working(people, api_as):
    member = api_as(people.member)
    account_services.update_user(Actor.system(), people.member, is_active=False)
    assert member.get("/api/v1/me/").status_code == 401
