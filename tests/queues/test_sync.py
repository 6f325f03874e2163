import json
import socket
import subprocess
import threading
from contextlib import suppress
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from clusters.connections.models import Cluster, Connection
from clusters.kube.client import KubeClient
from clusters.kube.resources import QUEUE
from clusters.writes.client import settle
from clusters.writes.models import PendingWrite
from core.audit.models import Entry
from core.errors import Unreachable
from portal.sandbox import manifests, programs
from queues import sync
from queues.admission import queue_access
from queues.models import Queue, QueueSource
from tests.support.proxy import recording_proxy

PAGE = "/admin/ai/manage/train-queue"


def kubeconfig_for(server, folder):
    document = {
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "c"}}],
        "clusters": [{"name": "c", "cluster": {"server": f"http://127.0.0.1:{server.getsockname()[1]}"}}],
        "users": [{"name": "c", "user": {"token": "unused"}}],
    }
    path = folder / f"{server.getsockname()[1]}.json"
    path.write_text(json.dumps(document))
    return str(path)


@pytest.fixture
def dead_end():
    """It refuses connections. Once it listens, it takes them and never answers."""
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        yield server


@pytest.mark.real
def test_a_queue_made_or_removed_with_kubectl_shows_in_the_very_next_list(queues, sandbox_cluster, client_as, people):
    def kubectl(*arguments, sent=None):
        program = [programs.require("kubectl")["kubectl"], "--kubeconfig", sandbox_cluster.kubeconfig]
        cache = ["--cache-dir", sandbox_cluster.kubeconfig.parent / "kubectl"]
        subprocess.run([*program, *cache, *arguments], input=sent, text=True, check=True, capture_output=True)

    name, pages = queues.name(), client_as(people.admin)
    assert name not in queues.listed()
    kubectl("create", "-f", "-", sent=json.dumps(manifests.queue(name, weight=7, reclaimable=False)))
    assert name in pages.get(PAGE).text
    row = queues.listed()[name]
    assert (row["weight"], row["recyclable"], row["creator"]) == (7, False, "")
    kubectl("delete", "queues.scheduling.volcano.sh", name)
    assert name not in queues.listed()


def test_a_list_fetches_only_queues_and_writes_only_changes(queues, cluster, portal_account, tmp_path, monkeypatch):
    monkeypatch.setattr(sync, "AGE_PRECISION", timedelta(hours=1))
    queues.listed()
    with recording_proxy(portal_account, tmp_path) as (kubeconfig, requests):
        Cluster.objects.update(kubeconfig_path=kubeconfig)
        with CaptureQueriesContext(connection) as queries:
            sync.before_listing()
    assert requests == [("GET", "/apis/scheduling.volcano.sh/v1beta1/queues")]
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}


@pytest.mark.parametrize("hangs", [False, True], ids=["refusing", "hanging"])
def test_with_the_cluster_down_the_list_opens_and_shows_its_age(queues, dead_end, hangs, tmp_path, client_as, people):
    name = queues.create()
    url = queues.url(name)
    if hangs:
        dead_end.listen()
    Cluster.objects.update(kubeconfig_path=kubeconfig_for(dead_end, tmp_path))
    QueueSource.objects.update(synced_at=timezone.now() - timedelta(minutes=7))
    text = client_as(people.admin).get(PAGE).text
    assert name in text and "could not be read" in text and "7 min ago" in text
    assert queues.listed()[name]["stale"] is True
    if not hangs:
        assert queues.api.patch(url, {"weight": 2}).status_code == 503


def test_what_only_the_portal_knows_is_saved_with_the_cluster_down(queues, dead_end, tmp_path):
    name = queues.create(capability={"cpu": 4})
    url, row = queues.url(name), queues.listed()[name]
    Cluster.objects.update(kubeconfig_path=kubeconfig_for(dead_end, tmp_path))
    own = {"alias": "Held", "recyclable": False, "workspaces": ["vision"]}
    assert queues.api.patch(url, own | {"weight": 2}).status_code == 503
    assert queues.listed()[name]["recyclable"] is True
    assert queues.api.put(url, row | own).json().items() >= own.items()
    assert queues.api.patch(url, {"recyclable": True, "version": row["version"]}).status_code == 409
    assert Entry.objects.get(event="queue.updated").after["recyclable"] is False


def test_an_api_server_that_stops_serving_queues_wipes_none_of_them(queues, monkeypatch):
    name = queues.create(workspaces=["vision"], recyclable=False)
    url, request = queues.url(name), KubeClient.request

    def without_volcano(kube, method, path, **options):
        return request(kube, method, path.replace(QUEUE.group, "absent.example.org"), **options)

    with monkeypatch.context() as patch:
        patch.setattr(KubeClient, "request", without_volcano)
        assert queues.listed()[name]["stale"] is True
        assert queues.api.patch(url, {"weight": 2}).status_code == 503
    row = queues.listed()[name]
    assert (row["workspaces"], row["recyclable"]) == (["vision"], False)


@pytest.mark.parametrize("arrives", [True, False])
def test_a_create_whose_answer_is_lost_is_saved_whole_or_not_at_all(queues, monkeypatch, arrives):
    create = KubeClient.create

    def unanswered(kube, resource, manifest, **options):
        if resource != QUEUE:
            return create(kube, resource, manifest, **options)
        create(kube, resource, manifest, dry_run=not arrives)
        raise Unreachable("The API server could not be reached: timed out.")

    monkeypatch.setattr(KubeClient, "create", unanswered)
    assert queues.post(workspaces=["vision"], capability={"cpu": 4}).status_code == (201 if arrives else 503)
    saved = [row["workspaces"] for name, row in queues.listed().items() if name in queues.names]
    assert saved == [["vision"]] * arrives


def test_an_edit_that_is_recorded_late_does_not_undo_a_newer_one(queues, monkeypatch):
    name, patch = queues.name(), KubeClient.patch
    assert queues.post(name=name, recyclable=False).status_code == 201
    url = queues.url(name)

    def unanswered(*_, **__):
        raise Unreachable("The API server could not be reached: timed out.")

    with monkeypatch.context() as outage:
        outage.setattr(KubeClient, "patch", lambda *args, **options: unanswered(patch(*args, **options)))
        outage.setattr(PendingWrite, "read", unanswered)
        assert queues.api.patch(url, {"weight": 3, "recyclable": True, "alias": "late"}).status_code == 503
        assert queues.api.patch(url, {"recyclable": False}).status_code == 200
    settle(PendingWrite.objects.all())
    queue = Queue.objects.get(name=name)
    assert (queue.spec.weight, queue.alias, queue.recyclable) == (3, "late", False)


def test_a_cluster_that_failed_is_left_alone_for_fifteen_seconds(queues, cluster, dead_end, tmp_path, monkeypatch):
    name, now = queues.outside(), timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now)
    Cluster.objects.update(kubeconfig_path=kubeconfig_for(dead_end, tmp_path))
    queues.listed()
    Cluster.objects.update(kubeconfig_path=cluster.kubeconfig_path)
    now += timedelta(seconds=14)
    assert name not in queues.listed()
    now += timedelta(seconds=2)
    assert queues.listed()[name]["stale"] is False


def test_clusters_are_asked_at_the_same_time(queues, dead_end, tmp_path):
    """This server answers nobody until all three have called."""
    dead_end.listen()
    dead_end.settimeout(20)
    for name in ("a", "b", "c"):
        Cluster.objects.create(
            name=name, connection=Connection.FILE, kubeconfig_path=kubeconfig_for(dead_end, tmp_path)
        )

    def answer_together():
        body = b'{"metadata": {}}'
        for caller in [dead_end.accept()[0] for _ in range(3)]:
            with caller, suppress(OSError):
                caller.recv(65536)
                caller.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))

    thread = threading.Thread(target=answer_together)
    thread.start()
    assert "default" in queues.listed()
    thread.join()
    assert list(QueueSource.objects.values_list("error", flat=True)) == [""] * 4


def test_a_pass_syncs_too(queues, pipeline):
    name = queues.outside(weight=5)
    assert pipeline.run_pass().errors == []
    assert Queue.objects.get(name=name).weight == 5


def test_a_listing_older_than_an_edit_neither_undoes_it_nor_brings_a_queue_back(queues, cluster, monkeypatch):
    edited, deleted = queues.create(), queues.create()
    urls, store = (queues.url(edited), queues.url(deleted)), sync._store

    def overtaken(*arguments):
        monkeypatch.setattr(sync, "_store", store)
        assert queues.api.patch(urls[0], {"weight": 9}).status_code == 200
        assert queues.api.delete(urls[1]).status_code == 204
        return store(*arguments)

    monkeypatch.setattr(sync, "_store", overtaken)
    sync.sync([cluster], 20)
    assert list(Queue.objects.filter(name__in=queues.names).values_list("name", "weight")) == [(edited, 9)]
    assert not Entry.objects.filter(event__endswith="elsewhere").exists()


@pytest.mark.parametrize("is_seen_missing", [False, True])
def test_a_queue_made_again_under_its_name_keeps_its_workspaces_and_recyclable(queues, cluster, is_seen_missing):
    name = queues.create(alias="Old", workspaces=["research"], recyclable=False)
    old = queues.listed()[name]
    queues.kube.delete(QUEUE, name)
    if is_seen_missing:
        assert name not in queues.listed()
    queues.outside(name)
    assert queue_access(cluster).reserved[name][0] == {"research"}
    new = queues.listed()[name]
    assert new["uuid"] != old["uuid"]
    assert (new["alias"], new["workspaces"], new["recyclable"], new["creator"]) == ("Old", ["research"], False, "")
    assert Entry.objects.get(event="queue.deleted-elsewhere").before["workspaces"] == ["research"]

    assert queues.api.delete(queues.url(name)).status_code == 204
    queues.create(name=name)
    assert (queues.listed()[name]["workspaces"], queue_access(cluster).reserved) == ([], {})


def test_a_change_made_elsewhere_is_audited_and_makes_an_open_form_stale(queues):
    name = queues.create()
    version = queues.listed()[name]["version"]
    queues.kube.patch(QUEUE, name, "", {"spec": {"weight": 4, "reclaimable": False}})
    assert queues.edit(name, weight=2, version=version).status_code == 409
    assert (queues.live(name)["spec"]["weight"], queues.listed()[name]["recyclable"]) == (4, True)
    assert "weight, reclaimable" in Entry.objects.get(event="queue.changed-elsewhere").summary


def test_a_cap_on_a_resource_that_no_node_offers_is_refused(queues):
    for resource in ("gpu", "nvidia.com/gpus"):
        reply = queues.post(capability={resource: 8})
        assert reply.status_code == 400 and "Did you mean nvidia.com/gpu?" in reply.json()["capability"][0]
    queues.create(capability={"nvidia.com/gpu": 8, "nvidia.com/mig-1g.5gb": 7})
    odd = queues.outside(capability={"example.com/fpga": "1"})
    assert queues.edit(odd, capability={"example.com/fpga": 2}).status_code == 200
