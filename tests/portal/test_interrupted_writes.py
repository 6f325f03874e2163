"""Each kind of save loses its answer, or its process, at the moment of the write. The sweep settles what is left."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import pytest

from clusters.kube.client import ApiError, KubeClient
from clusters.kube.resources import PRIORITY_CLASS, QUEUE
from clusters.workloads.marks import POLICY_ANNOTATION
from clusters.writes.client import settle
from clusters.writes.models import PendingWrite
from clusters.writes.tasks import sweep
from core.accounts.actor import Actor
from core.accounts.models import Namespace
from core.audit.models import Entry
from core.errors import Conflict, Unreachable
from policies.rules.restoring import restore_detected_policy
from portal.sandbox import manifests
from priority.services import update_priority
from priority.workloads import change_priority
from queues import services, sync
from tests.support import wait_until
from tests.support.writes import expire_writes


class Killed(BaseException):
    pass


@dataclass
class Save:
    run: Callable[[], object]
    is_in_cluster: Callable[[], bool]
    event: str


@pytest.fixture
def admin(people):
    return Actor.person(people.admin)


@pytest.fixture
def kube(sandbox_cluster):
    """Removes the queues and PriorityClasses that the test made."""
    kube = sandbox_cluster.kube

    def present():
        return {(kind, item["metadata"]["name"]) for kind in (QUEUE, PRIORITY_CLASS) for item in kube.list(kind)}

    before = present()
    yield kube
    for resource, name in present() - before:
        kube.delete(resource, name)


@pytest.fixture
def interrupt(monkeypatch):
    """The next write raises `error`, before or after it arrives."""
    request = KubeClient.request

    def arrange(error, *, arrives):
        def once(client, method, path, **options):
            # The sandbox's controllers write from other threads.
            is_ours = threading.current_thread() is threading.main_thread()
            if method == "GET" or not is_ours or not PendingWrite.objects.exists():
                return request(client, method, path, **options)
            monkeypatch.setattr(KubeClient, "request", request)
            if arrives:
                request(client, method, path, **options)
            raise error

        monkeypatch.setattr(KubeClient, "request", once)

    return arrange


@pytest.fixture
def queue(admin, cluster, kube, namespace):
    made = services.create_queue(admin, cluster=cluster, name=namespace)
    wait_until(lambda: kube.get(QUEUE, namespace).get("status", {}).get("state") == "Open", what="the queue to open")
    return made


@pytest.fixture
def create_queue(admin, cluster, kube, namespace):
    fields = {"name": namespace, "workspaces": ["vision"], "capability": {"cpu": "4000m"}}
    return Save(
        lambda: services.create_queue(admin, cluster=cluster, **fields),
        lambda: bool(kube.get(QUEUE, namespace)),
        "queue.created",
    )


@pytest.fixture
def edit_queue(admin, kube, queue):
    return Save(
        lambda: services.update_queue(admin, queue, weight=7, alias="Seven"),
        lambda: kube.get(QUEUE, queue.name)["spec"]["weight"] == 7,
        "queue.updated",
    )


@pytest.fixture
def delete_queue(admin, kube, queue):
    return Save(lambda: services.delete_queue(admin, queue), lambda: not kube.get(QUEUE, queue.name), "queue.deleted")


@pytest.fixture
def priority(admin, kube, work, pipeline, people):
    Namespace.objects.create(name=work.namespace, workspace=people.research)
    kube.create(PRIORITY_CLASS, {"metadata": {"name": work.namespace}, "value": 5})
    work.start()
    wait_until(lambda: work.get().get("status", {}).get("availableReplicas"), what="the Deployment to settle")
    pipeline.run_pass()
    return Save(
        lambda: change_priority(admin, pipeline.workload(), work.namespace, confirm=True),
        lambda: work.get()["spec"]["template"]["spec"].get("priorityClassName") == work.namespace,
        "workload.priority-changed",
    )


@pytest.fixture
def restore(admin, cluster, work, pipeline):
    work.start("app", manifests.pod, annotations={POLICY_ANNOTATION: "protected"})
    pipeline.run_pass()
    return Save(
        lambda: restore_detected_policy(admin, cluster, work.namespace),
        lambda: POLICY_ANNOTATION not in work.running()[0]["metadata"].get("annotations", {}),
        "workload-policy.restored",
    )


@pytest.fixture(params=["create_queue", "edit_queue", "delete_queue", "priority", "restore"])
def save(request):
    return request.getfixturevalue(request.param)


def logged(save):
    return list(Entry.objects.filter(event=save.event, outcome="done").values_list("actor", flat=True))


def test_a_write_whose_answer_is_lost_is_saved_with_its_entry(save, interrupt):
    interrupt(Unreachable("Timed out."), arrives=True)
    save.run()
    assert save.is_in_cluster() and logged(save) == ["admin"]
    assert not PendingWrite.objects.exists()


def test_the_sweep_drops_a_write_that_did_not_arrive_and_records_one_that_did(save, interrupt, cluster):
    for arrives in (False, True):
        interrupt(Killed, arrives=arrives)
        with pytest.raises(Killed):
            save.run()
        sync.sync([cluster], 20)
        assert (save.is_in_cluster(), logged(save)) == (arrives, [])
        expire_writes()
        sweep(), sweep()
        sync.sync([cluster], 20)
        assert logged(save) == ["admin"] * arrives
        assert Entry.objects.filter(outcome="failed", actor="admin").count() == 1
    assert not PendingWrite.objects.exists() and not Entry.objects.filter(event__endswith="elsewhere").exists()


def test_an_identical_retry_takes_over_the_pending_write(save, interrupt):
    interrupt(ApiError(504, "Timeout."), arrives=False)
    # Restoring a policy reports the error in its result.
    with suppress(Unreachable):
        save.run()
    assert PendingWrite.objects.exists()
    save.run()
    assert save.is_in_cluster() and logged(save) == ["admin"]
    assert not PendingWrite.objects.exists() and not Entry.objects.filter(outcome="failed").exists()


@pytest.mark.parametrize("arrives", [True, False])
def test_a_refused_retry_does_not_lose_the_first_request(create_queue, interrupt, arrives):
    interrupt(ApiError(504, "Timeout."), arrives=False)
    with pytest.raises(Unreachable):
        create_queue.run()
    # As if the first request arrived just before the second.
    interrupt(ApiError(409, "Already exists."), arrives=arrives)
    with suppress(Conflict):
        create_queue.run()
    assert (logged(create_queue), PendingWrite.objects.exists()) == (["admin"] * arrives, not arrives)


def test_a_queue_whose_creator_was_killed_is_never_open_to_everyone(create_queue, interrupt, cluster, namespace):
    interrupt(Killed, arrives=True)
    with pytest.raises(Killed):
        create_queue.run()
    sync.sync([cluster], 20)
    assert not cluster.queues.filter(name=namespace).exists()
    expire_writes()
    sweep()
    saved = cluster.queues.get(name=namespace)
    assert ([workspace.name for workspace in saved.workspaces.all()], saved.creator) == (["vision"], "admin")


def test_a_write_that_may_still_arrive_keeps_others_out_but_not_the_recyclable_switch(
    edit_queue, interrupt, admin, queue, kube
):
    interrupt(ApiError(504, "Timeout."), arrives=False)
    with pytest.raises(Unreachable, match="the portal will record it"):
        edit_queue.run()
    with pytest.raises(Conflict, match="is being written"):
        services.update_queue(admin, queue, weight=8)
    services.update_queue(admin, queue, recyclable=False)
    # It arrives late.
    kube.patch(QUEUE, queue.name, "", {"spec": {"weight": 7}})
    edited = services.update_queue(admin, queue, weight=8)
    assert (edited.weight, edited.alias, edited.recyclable) == (8, "Seven", False)
    assert [entry.after["weight"] for entry in Entry.objects.filter(event="queue.updated")] == [8, 7, 1]


def test_a_request_to_close_a_queue_whose_answer_is_lost_is_logged(interrupt, admin, queue):
    interrupt(Unreachable("Timed out."), arrives=True)
    with suppress(Unreachable):
        services.set_open(admin, queue, is_open=False)
    # Volcano deletes a Command before it acts, so for a moment neither shows that the Command arrived.
    wait_until(lambda: settle(PendingWrite.objects.all()) or not PendingWrite.objects.exists())
    assert Entry.objects.get(event="queue.close-requested").actor == "admin"


def test_the_workspace_sees_the_entry_of_a_priority_change_that_the_sweep_recorded(priority, interrupt, people):
    interrupt(Killed, arrives=True)
    with pytest.raises(Killed):
        priority.run()
    expire_writes()
    sweep()
    entry = Entry.objects.get(event=priority.event)
    assert (entry.workspace, entry.reversible) == (people.research.name, True)


def test_creating_a_priority_class_does_not_block_the_revert_of_an_edit_to_the_cluster(
    admin, cluster, kube, people, api_as, interrupt
):
    api = api_as(people.admin)
    assert api.patch(f"/api/v1/clusters/{cluster.name}/", {"automation_paused": True}).status_code == 200
    edit = Entry.objects.get(event="cluster.updated")
    interrupt(Unreachable("Timed out."), arrives=True)
    update_priority(admin, gpu_priority=True)
    assert Entry.objects.filter(event="cluster.priority-class-created", pk__gt=edit.pk).count() == 2
    assert api.post(f"/api/v1/audit/{edit.uuid}/revert/").status_code < 300
    cluster.refresh_from_db()
    assert not cluster.automation_paused
