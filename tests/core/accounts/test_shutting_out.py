"""Access that was taken away does not come back, and none is given twice."""

from django.urls import reverse

from core import account_services
from core.accounts.actor import Actor
from core.accounts.models import Token
from core.audit.models import Entry
from core.audit.services import revert

OPS = Actor.system()


def test_reactivating_a_user_revives_neither_sessions_nor_tokens(people, client_as, api_as):
    browser, script, other = client_as(people.member), api_as(people.member), client_as(people.viewer)
    account_services.update_user(OPS, people.viewer, email="viewer@example.org")
    account_services.update_user(OPS, people.member, is_active=False)
    revert(OPS, Entry.objects.filter(object_uuid=people.member.uuid).first())

    people.member.refresh_from_db()
    assert people.member.is_active
    assert browser.get("/admin/ai/schedule").status_code == 302
    assert script.get("/api/v1/me/").status_code == 401
    assert [one.get("/admin/ai/schedule").status_code for one in (other, client_as(people.member))] == [200, 200]


def test_reloading_the_new_token_page_makes_no_second_token(people, client_as):
    browser, sent = client_as(people.member), {"name": "nightly", "expires_at": 90}
    assert "gpp_" in browser.post(reverse("token-create"), sent).text
    again = browser.post(reverse("token-create"), sent).text
    assert "already has a token named nightly" in again and "gpp_" not in again
    assert Token.objects.count() == 1
