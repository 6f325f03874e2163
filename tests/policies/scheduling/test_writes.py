"""Each test lets something happen at the moment of the write, which still goes to the API server."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, connections

from clusters.kube.client import KubeClient
from clusters.kube.resources import CONFIG_MAP
from core.errors import Unreachable
from policies.scheduling.watch import watch_policies
from tests.policies.scheduling.support import BACKFILLING, BY_HAND, UNTIDY, Policies
from tests.support.writes import expire_writes


class Killed(BaseException):
    pass


def raising(error):
    def fail():
        raise error

    return fail


@pytest.fixture
def at_next_write(monkeypatch):
    patch = KubeClient.patch

    def arrange(before=lambda: None, after=lambda: None):
        def once(kube, resource, *arguments, **options):
            if resource != CONFIG_MAP:
                return patch(kube, resource, *arguments, **options)
            monkeypatch.setattr(KubeClient, "patch", patch)
            before()
            written = patch(kube, resource, *arguments, **options)
            after()
            return written

        monkeypatch.setattr(KubeClient, "patch", once)

    return arrange


@pytest.mark.parametrize("edited_since", [False, True])
def test_a_crash_after_the_write_does_not_lose_the_original(policies, live, cluster, at_next_write, edited_since):
    policy = policies.create()
    at_next_write(after=raising(Killed))
    with pytest.raises(Killed):
        policies.post(policy, "enable")
    if edited_since:
        live.edit(BY_HAND)
        expire_writes()
    watch_policies(cluster, None, frozenset())
    assert policies.get(policy)["enabled"]
    assert policies.entries(object_uuid=policy["uuid"])[0]["actor"] == "admin"
    assert policies.post(policy, "adopt").status_code == (200 if edited_since else 409)
    policies.post(policy, "disable")
    assert live.text == UNTIDY


def test_a_crash_before_the_write_is_dropped_once_it_can_no_longer_arrive(policies, live, at_next_write):
    policy = policies.enabled()
    at_next_write(before=raising(Killed))
    with pytest.raises(Killed):
        policies.edit(policy, config=BACKFILLING)
    assert policies.get(policy, "status")["state"] == "writing"
    assert policies.post(policy, "disable").status_code == 409
    expire_writes()
    assert policies.post(policy, "disable").json()["version"] == policy["version"]
    assert live.text == UNTIDY


def test_an_interrupted_disable_and_then_an_edit_by_hand_do_not_lose_the_original(
    policies, live, cluster, at_next_write
):
    policy = policies.enabled()
    at_next_write(before=raising(Killed))
    with pytest.raises(Killed):
        policies.post(policy, "disable")
    live.edit(BY_HAND)
    expire_writes()
    watch_policies(cluster, None, frozenset())
    assert policies.get(policy, "status")["state"] == "drifted"
    policies.post(policy, "adopt")
    policies.post(policy, "disable")
    assert live.text == UNTIDY


def test_a_policy_with_an_interrupted_write_can_be_disabled_without_its_cluster(policies, live, at_next_write):
    policy = policies.enabled()
    at_next_write(before=raising(Killed))
    with pytest.raises(Killed):
        policies.edit(policy, config=BACKFILLING)
    assert policies.post(policy, "disable", restore=False).status_code == 409
    expire_writes()
    assert policies.post(policy, "disable", restore=False).json()["enabled"] is False
    before = policies.entries()[0]["before"]
    assert (before["original"], before["unfinished_write"]["verb"]) == (UNTIDY, "updated")


def test_a_text_that_could_not_be_put_back_is_shown_as_drift_and_not_overwritten(policies, live, cluster):
    policy, damaged = policies.enabled(), f"{BY_HAND}# \0\n"
    live.edit(damaged)
    watch_policies(cluster, None, frozenset())
    assert "+# ^@" in policies.entries()[0]["after"]["diff"]
    assert "NUL character" in policies.post(policy, "reapply").json()["detail"]
    assert live.text == damaged


def test_a_write_whose_answer_is_lost_is_still_saved(policies, live, at_next_write):
    policy = policies.enabled()
    at_next_write(after=raising(Unreachable("Timed out.")))
    assert policies.edit(policy, config=BACKFILLING).json()["config"] == live.text != policy["config"]


def test_an_edit_by_hand_between_the_read_and_the_write_is_not_overwritten(policies, live, at_next_write):
    policy = policies.enabled()
    at_next_write(before=lambda: live.edit(BY_HAND))
    assert policies.edit(policy, config=BACKFILLING).status_code == 409
    assert (live.text, policies.get(policy)) == (BY_HAND, policy)


@pytest.mark.real
def test_a_write_that_is_refused_saves_nothing(policies, install_scheduler):
    live = install_scheduler()
    policy = policies.enabled(namespace=live.namespace)
    live.patch({"immutable": True})
    reply = policies.edit(policy, name="renamed", config=BACKFILLING)
    assert reply.status_code == 503 and "immutable" in reply.json()["detail"]
    assert (policies.get(policy), policies.get(policy, "versions")["count"]) == (policy, 1)
    assert policies.entries()[0]["outcome"] == "failed"


def test_a_policy_that_is_being_enabled_is_neither_edited_nor_deleted_nor_overtaken(policies, live, at_next_write):
    policy, other, replies = policies.create(), policies.create("other", BACKFILLING), []

    def meanwhile():
        replies.extend([policies.edit(policy, config=BY_HAND), policies.delete(policy), policies.post(other, "enable")])

    at_next_write(before=meanwhile)
    assert policies.post(policy, "enable").json()["config"] == live.text
    assert [reply.status_code for reply in replies] == [409] * 3


@pytest.mark.django_db(transaction=True)
def test_admins_at_once_leave_one_policy_enabled_and_the_original_safe(policies, live, people, api_as, at_next_write):
    rivals = [policies.create(f"rival-{n}", f"{BACKFILLING}metrics:\n  interval: {n + 1}s\n") for n in range(4)]
    in_transaction = []
    at_next_write(before=lambda: in_transaction.append(connection.in_atomic_block))

    def enable(client, policy):
        try:
            return Policies(client).post(policy, "enable").status_code
        finally:
            connections.close_all()

    clients = [api_as(people.admin) for _ in rivals]
    with ThreadPoolExecutor(len(rivals)) as pool:
        assert set(pool.map(enable, clients, rivals)) <= {200, 409}
    [winner] = [policy for policy in rivals if policies.get(policy)["enabled"]]
    assert (live.text, in_transaction) == (winner["config"], [False])
    policies.post(winner, "disable")
    assert live.text == UNTIDY
