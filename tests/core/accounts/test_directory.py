import pytest

from core.account_services.identities import sign_in_user
from core.accounts.directory import Directory
from core.accounts.models import GroupMapping, User
from core.accounts.oidc import person_from

ISSUER = "https://id.example.com"


@pytest.fixture
def sign_in(people):
    GroupMapping.objects.create(group="team", role="workspace_member", workspace=people.research)
    return lambda **claims: sign_in_user(person_from({"iss": ISSUER, "sub": "s1", "groups": ["team"], **claims}))


def found(name, prefix="", namespace="research"):
    return User.objects.filter(pk=Directory().user_id(name, prefix, namespace)).first()


def test_a_local_user_is_found_by_name_or_address_after_the_clusters_prefix(people):
    User.objects.filter(pk=people.member.pk).update(email="Kim@example.com")
    for name in ("member", "oidc:member", "oidc:kim@EXAMPLE.com"):
        assert found(name, "oidc:") == people.member
    for name in ("Member", "other:member", "oidc:", "kim", "member@example.com", "\N{KELVIN SIGN}im@example.com"):
        assert found(name, "oidc:") is None
    assert found("oidc:member") is None


def test_the_user_must_be_the_only_one_and_active_and_able_to_see_the_work(people):
    assert (found("member", namespace="vision"), found("viewer", namespace="vision")) == (None, people.viewer)
    assert found("member", namespace="unmapped") is None
    User.objects.filter(username__in=["member", "workspace-admin"]).update(email="team@example.com")
    assert found("team@example.com") is None
    User.objects.filter(pk=people.member.pk).update(is_active=False)
    assert (found("member"), found("team@example.com")) == (None, None)


def test_single_sign_on_matches_the_subject_the_name_and_only_a_verified_address(sign_in, settings):
    user = sign_in(preferred_username="kim", email="kim@example.com", email_verified=True)
    assert [found(name) for name in ("s1", f"{ISSUER}#s1", "kim", "kim@example.com")] == [user] * 4
    assert found("https://other.example.com#s1") is None

    for unverified in ({}, {"email_verified": False}, {"email_verified": "false"}):
        sign_in(email="lee@example.com", **unverified)
        assert (found("lee@example.com"), found("kim@example.com")) == (None, None)
    settings.OIDC_TRUST_EMAIL = True
    sign_in(email="lee@example.com")
    assert found("lee@example.com") == user
    sign_in(email="lee@example.com", email_verified=False)
    assert found("lee@example.com") is None


def test_a_name_that_is_an_address_or_that_the_portal_numbered_does_not_match(sign_in, people):
    assert sign_in(email="lee@example.com").username == "lee@example.com"
    assert sign_in(sub="s2", preferred_username="member").username == "member-2"
    assert [found(name) for name in ("lee@example.com", "member-2", "member")] == [None, None, people.member]
