"""A raised cap on the sandbox's API server. No test here runs a pass."""

import json
import threading
from contextlib import contextmanager, suppress
from itertools import count

import pytest
from django.db import connection

from clusters.kube.client import ApiError, KubeClient
from clusters.kube.resources import QUEUE
from clusters.writes.models import PendingWrite
from clusters.writes.tasks import sweep
from core.audit.models import Entry
from core.errors import Unreachable
from policies.requests.models import Request
from queues import overrides
from queues.spec import GPU, TEMPORARY, WEIGHT, Spec, overrides_of
from tests.policies.requests.support import hours, pass_hours, run_worker
from tests.portal.as_code.conftest import Files
from tests.queues.conftest import Queues


class Team:
    """The workspace's queue, with a standing cap of 64."""

    def __init__(self, queues, desk):
        self.queues, self.desk = queues, desk
        self.name = queues.create(workspaces=["research"], weight=4, capability={GPU: "64", "cpu": "500"})

    def grant(self, gpus=128, **fields):
        return self.desk.grant("queue_cap", queue=self.name, gpus=gpus, **fields)

    def kubectl(self, cap):
        self.queues.kube.patch(QUEUE, self.name, "", {"spec": {"capability": {GPU: cap}}})

    def caps(self):
        """In the cluster, and as the portal's standing value. The annotation is there exactly while they differ."""
        live, row = self.queues.live(self.name), self.queues.listed()[self.name]
        cap = live["spec"]["capability"][GPU]
        assert (TEMPORARY in live["metadata"].get("annotations", {})) == (cap != row["capability"][GPU])
        assert row["effective_capability"] == live["spec"]["capability"]
        return int(cap), int(row["capability"][GPU])


@pytest.fixture
def team(cluster, sandbox_cluster, desk):
    queues = Queues(sandbox_cluster.kube, desk.admin)
    yield Team(queues, desk)
    for name in queues.names:
        queues.kube.delete(QUEUE, name)


def after(waited, team):
    pass_hours(waited)
    run_worker()
    return team.caps()


def events(prefix):
    return list(Entry.objects.filter(event__startswith=prefix).order_by("pk").values_list("event", flat=True))


def test_overlapping_requests_give_the_highest_cap_and_then_the_standing_one(team, desk):
    team.grant(96, ends_at=hours(4))
    team.grant(128, starts_at=hours(1), ends_at=hours(2))
    revoked = team.grant(200, ends_at=hours(9))
    assert after(0, team) == (200, 64)
    desk.member.post(f"{revoked}revoke/")
    assert [after(waited, team) for waited in (0, 1.5, 1, 2)] == [(96, 64), (128, 64), (96, 64), (64, 64)]
    assert events("queue.") == ["queue.created", *["queue.temporary-set"] * 4, "queue.temporary-ended"]


def test_a_queue_that_passes_to_another_team_does_not_keep_the_higher_cap(team, desk):
    url = team.grant()
    assert after(0, team) == (128, 64)
    assert team.queues.edit(team.name, workspaces=["vision"]).status_code == 200
    assert after(0, team) == (64, 64)
    assert "may no longer use it" in desk.member.get(url).json()["problem"]
    assert "may no longer use it" in desk.member.get(f"{url}preview/").json()["effects"][0]


def test_an_edit_meanwhile_is_kept_in_the_portal_and_with_kubectl(team):
    team.grant()
    run_worker()
    assert team.queues.edit(team.name, capability={GPU: "32"}).status_code == 200
    assert team.caps() == (128, 32)
    team.queues.edit(team.name, capability={GPU: "200"})
    assert after(0, team) == (200, 200)
    team.queues.edit(team.name, capability={GPU: "48"})
    assert after(0, team) == (128, 48)
    team.kubectl("80")
    team.queues.listed()
    assert after(0, team) == (128, 80)
    # The portal has not seen this edit when the request ends.
    team.kubectl("72")
    assert after(3, team) == (72, 72)


def test_export_diff_and_apply_see_the_standing_cap(team, desk):
    files = Files(desk.admin)
    team.queues.listed()
    before = files.export()
    team.grant()
    run_worker()
    assert files.export() == before
    assert files.apply(before, dry_run=True) == files.apply(before) == {}
    assert team.caps() == (128, 64)
    assert list(files.apply(before.replace("'64'", "'16'").replace('"64"', '"16"')).values()) == ["update done"]
    assert (team.caps(), after(3, team)) == ((128, 16), (16, 16))


def test_an_edit_must_be_valid_during_the_request_and_after_it(team, desk):
    parent = team.queues.create(capability={GPU: "200"})
    assert team.queues.edit(team.name, parent=parent).status_code == 200
    team.grant()
    run_worker()
    assert "temporary value" in team.queues.edit(parent, capability={GPU: "100"}).json()["capability"][0]
    assert "deserved" in team.queues.edit(team.name, deserved={GPU: "100"}).json()
    assert desk.admin.delete("/api/v1/clusters/default/").status_code == 409


def test_a_cap_that_volcano_no_longer_allows_is_left_out_and_reported(team, desk):
    parent = team.queues.create(capability={GPU: "200"})
    team.queues.edit(team.name, parent=parent)
    low, high = team.grant(96), team.grant(128, starts_at=hours(1))
    assert team.queues.edit(parent, capability={GPU: "100"}).status_code == 200
    assert [after(1.5, team), after(0, team)] == [(96, 64)] * 2
    assert parent in desk.admin.get(high).json()["problem"] and desk.admin.get(low).json()["problem"] == ""
    assert "could not be raised" in (problem := desk.member.get(high).json()["problem"]) and parent not in problem
    assert events("queue.temporary-failed") == ["queue.temporary-failed"]
    assert after(1, team) == (64, 64)


@pytest.mark.parametrize("error", [Unreachable("No route."), ApiError(403, "Forbidden.")])
def test_a_cluster_that_fails_at_the_end_is_restored_when_it_is_back(team, desk, monkeypatch, error):
    url = team.grant()
    run_worker()
    with monkeypatch.context() as patch:
        patch.setattr(KubeClient, "patch", lambda *_, **__: (_ for _ in ()).throw(error))
        pass_hours(3)
        run_worker()
        assert "could not be restored" in desk.member.get(url).json()["problem"]
    assert after(0, team) == (64, 64) and desk.member.get(url).json()["problem"] == ""


def test_a_database_that_knows_nothing_of_the_request_restores_the_cap(team, cluster):
    """As after the restore of an older backup."""
    team.grant()
    run_worker()
    Request.objects.all().delete()
    cluster.queues.update(overrides={})
    team.queues.listed()
    assert after(0, team) == (64, 64)


def test_a_source_can_lower_the_weight_for_a_time(team, cluster, monkeypatch):
    lowered = [overrides.Override(cluster.queues.get(name=team.name).pk, WEIGHT, 1, "its budget is spent")]
    monkeypatch.setitem(overrides.OVERRIDE_SOURCES, "test", lambda: lowered)
    for weight in (1, 4):
        run_worker()
        row = team.queues.listed()[team.name]
        assert (team.queues.live(team.name)["spec"]["weight"], row["effective_weight"], row["weight"]) == (
            weight,
            weight,
            4,
        )
        lowered.clear()


@pytest.mark.parametrize(
    "text",
    [
        "{",
        "[]",
        json.dumps({"weight": {"standing": "many", "temporary": 1}}),
        json.dumps({"priority": {"standing": "1", "temporary": 2}}),
        json.dumps({f"capability/{GPU}": {"standing": "500", "temporary": 128}}),
    ],
)
def test_an_annotation_that_the_portal_did_not_write_is_ignored(text):
    manifest = {"metadata": {"annotations": {TEMPORARY: text}}, "spec": {"capability": {GPU: 128}}}
    assert (Spec.of(manifest), overrides_of(manifest)) == (Spec(capability={GPU: "128"}), {})


class Killed(BaseException):
    pass


@contextmanager
def killed_at(point, monkeypatch):
    """Count each write to the database, and both ends of each write to the cluster. From `point` on, none is made."""
    passed, request = [], KubeClient.request

    def step():
        passed.append(None)
        if len(passed) > point:
            raise Killed

    def query(execute, sql, *rest):
        if sql.startswith(("INSERT", "UPDATE", "DELETE")):
            step()
        return execute(sql, *rest)

    def send(client, method, path, **options):
        # The sandbox's controllers write from other threads.
        if method == "GET" or threading.current_thread() is not threading.main_thread():
            return request(client, method, path, **options)
        step()
        reply = request(client, method, path, **options)
        step()
        return reply

    with monkeypatch.context() as patch, connection.execute_wrapper(query), suppress(Killed):
        patch.setattr(KubeClient, "request", send)
        yield passed


@pytest.mark.parametrize("when", ["start", "start, and down until after the end", "end"])
def test_a_worker_killed_at_any_point_leaves_neither_a_lost_nor_a_lasting_cap(
    transactional_db, team, monkeypatch, when
):
    def restart(waited):
        pass_hours(waited)
        sweep()
        run_worker()
        return team.caps()

    for point in count():
        url = team.grant(starts_at=hours(1))
        pass_hours(1.5)
        if when == "end":
            run_worker()
            pass_hours(1)
        with killed_at(point, monkeypatch) as passed:
            run_worker()
        if when == "start":
            assert restart(0) == (128, 64), point
        assert restart(1) == (64, 64), point
        assert team.desk.state(url) == "ended" and not PendingWrite.objects.exists()
        if len(passed) <= point:
            break

    assert point > 10
    assert events("request.ended") == ["request.ended"] * (point + 1)
    writes = events("queue.")[1:]
    assert writes == ["queue.temporary-set", "queue.temporary-ended"] * (len(writes) // 2)
    assert "down" in when or len(writes) == 2 * (point + 1)
