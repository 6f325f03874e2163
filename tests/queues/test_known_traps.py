"""Each test follows a report in Volcano's issue tracker."""

from contextlib import contextmanager
from datetime import timedelta

import pytest

from clusters.connections.models import Cluster
from clusters.kube.client import KubeClient
from clusters.kube.resources import CONFIG_MAP, DEPLOYMENT, EVENT, QUEUE, VOLCANO_COMMAND
from core.audit.models import Entry
from portal.sandbox import manifests
from portal.sandbox.cluster import volcano
from queues import services
from queues.jobs.models import STATUSES
from queues.spec import GPU
from tests.support import wait_until
from tests.support.proxy import recording_proxy

PAGE = "/admin/ai/manage/train-queue"


@contextmanager
def configured(kube, text):
    def write(value):
        kube.patch(CONFIG_MAP, volcano.CONFIG_MAP, volcano.NAMESPACE, {"data": {volcano.CONFIG_KEY: value}})

    original = kube.get(CONFIG_MAP, volcano.CONFIG_MAP, volcano.NAMESPACE)["data"][volcano.CONFIG_KEY]
    write(text)
    try:
        yield
    finally:
        write(original)


def test_the_page_says_when_weight_or_reclaimable_has_no_effect(queues, pipeline, client_as, people):
    """volcano-sh/volcano#1759"""

    def notes():
        pipeline.run_pass()
        text = client_as(people.admin).get(PAGE).text
        return "Weight has no effect" in text, "Reclaimable has no effect" in text

    assert notes() == (False, True)
    other = volcano.DEFAULT_CONFIGURATION.replace("proportion", "capacity").replace("backfill", "reclaim, backfill")
    with configured(queues.kube, other):
        assert notes() == (True, False)
        assert queues.listed()["default"]["share_percent"] is None


def test_jobs_are_counted_from_jobs_and_never_from_the_queues_counters(queues, work, pipeline):
    """volcano-sh/volcano#4532"""
    busy, empty = queues.create(), queues.create()
    queues.kube.patch(QUEUE, empty, "", {"status": {"running": 9}}, subresource="status")
    work.start("train", manifests.volcano_job, queue=busy, replicas=2)
    wait_until(lambda: pipeline.run_pass() and queues.listed()[busy]["jobs"]["running"])
    assert "running" not in queues.live(busy)["status"]
    assert queues.listed()[busy]["jobs"] == dict.fromkeys(STATUSES, 0) | {"running": 1}
    assert queues.listed()[empty]["jobs"] == dict.fromkeys(STATUSES, 0)
    assert [queues.api.delete(queues.url(name)).status_code for name in (busy, empty)] == [409, 204]


def test_closing_and_opening_go_through_commands(queues, portal_account, tmp_path, monkeypatch):
    """volcano-sh/volcano#3778"""
    monkeypatch.setattr(services, "COMMAND_WAIT_SECONDS", 60)
    parent = queues.create()
    child = queues.create(parent=parent)
    with recording_proxy(portal_account, tmp_path) as (kubeconfig, requests):
        Cluster.objects.update(kubeconfig_path=kubeconfig)
        assert queues.api.post(queues.url(parent, "close")).json()["state"] == "closed"
        queues.wait_for(child, "Closed")
        assert "Open that one first" in queues.api.post(queues.url(child, "open")).json()["detail"]
        assert queues.api.post(queues.url(parent, "open")).json()["state"] == "open"
    writes = [path for method, path in requests if method in ("POST", "PATCH", "PUT")]
    assert writes == ["/apis/bus.volcano.sh/v1alpha1/namespaces/default/commands"] * 2


def test_a_command_that_has_not_been_acted_on_is_not_called_done(queues, pipeline, monkeypatch):
    monkeypatch.setattr(services, "COMMAND_WAIT_SECONDS", 0)
    name = queues.create()
    assert queues.api.post(queues.url(name, "close")).status_code == 202
    queues.wait_for(name, "Closed")
    pipeline.run_pass()
    assert logged(name) == [("queue.close-requested", "requested"), ("queue.closed", "done")]


def logged(name):
    entries = Entry.objects.filter(object_name=name).exclude(event="queue.created")
    return list(entries.order_by("id").values_list("event", "outcome"))


@pytest.fixture
def closed(queues, monkeypatch):
    """A closed queue, and a controller that takes each Command and leaves the queue as it is."""
    name, create = queues.create(), KubeClient.create
    queues.kube.patch(QUEUE, name, "", {"status": {"state": "Closed"}}, subresource="status")
    monkeypatch.setattr(services, "COMMAND_WAIT_SECONDS", 0)
    monkeypatch.setattr(
        KubeClient,
        "create",
        lambda kube, kind, *args, **more: kind == VOLCANO_COMMAND or create(kube, kind, *args, **more),
    )
    return name


def test_a_reopening_that_volcano_refuses_is_logged_as_failed(queues, closed, pipeline):
    def refuse(message):
        event = {"metadata": {"name": f"{closed}.{message}", "namespace": "default"}, "message": message}
        about = {"kind": "Queue", "name": closed, "uid": queues.live(closed)["metadata"]["uid"]}
        queues.kube.create(EVENT, event | {"type": "Warning", "reason": "OpenQueue", "involvedObject": about})

    refuse("earlier")
    assert queues.api.post(queues.url(closed, "open")).status_code == 202
    assert logged(closed) == [("queue.open-requested", "requested")]
    refuse("denied")
    pipeline.run_pass()
    assert logged(closed)[1:] == [("queue.open-failed", "failed")]
    assert Entry.objects.get(event="queue.open-failed").summary.endswith("It answered: denied")


def test_a_reopening_that_volcano_drops_in_silence_is_logged_as_failed(queues, closed, monkeypatch):
    monkeypatch.setattr("queues.commands.TIMEOUT", timedelta(0))
    reply = queues.api.post(queues.url(closed, "open"))
    assert reply.status_code == 409 and "did not open" in reply.json()["detail"]
    assert logged(closed) == [("queue.open-requested", "requested"), ("queue.open-failed", "failed")]


@pytest.mark.parametrize("state", ["Closing", "Unknown"])
def test_volcanos_fields_are_disabled_until_the_queue_is_reopened(queues, work, client_as, people, state):
    """volcano-sh/volcano#3517"""
    name, pages = queues.create(), client_as(people.admin)
    work.start("train", manifests.volcano_job, queue=name)
    queues.kube.patch(QUEUE, name, "", {"status": {"state": state}}, subresource="status")
    reply = queues.edit(name, weight=2)
    assert reply.status_code == 409 and "Reopen" in reply.json()["detail"]
    address = f"{PAGE}/{queues.listed()[name]['uuid']}"
    page = pages.get(f"{address}/edit")
    form = page.context["form"]
    assert {field.name for field in form if not field.field.disabled} == {
        "alias",
        "recyclable",
        "workspaces",
        "version",
    }
    assert 'id="queue-fields">' in page.text and f"{address}/open" in page.text
    sent = {"alias": "Kept", "version": form["version"].value()}
    assert "Reopen" in pages.post(f"{address}/edit", sent | {"weight": 2}).context["form"].non_field_errors()[0]
    assert pages.post(f"{address}/edit", sent).status_code == 302
    row = queues.listed()[name]
    assert (row["alias"], row["recyclable"], row["reclaimable"], row["weight"]) == ("Kept", False, True, 1)
    pages.post(f"{address}/open")
    queues.wait_for(name, "Open")
    assert queues.edit(name, weight=2).status_code == 200


def test_closed_is_not_taken_to_mean_empty(queues, work):
    """volcano-sh/volcano#5960"""
    name = queues.create()
    work.start("train", manifests.volcano_job, queue=name)
    queues.kube.delete(QUEUE, name)
    queues.outside(name)
    queues.kube.patch(QUEUE, name, "", {"status": {"state": "Closed"}}, subresource="status")
    assert queues.listed()[name]["state"] == "closed"
    assert queues.api.delete(queues.url(name)).status_code == 409


def test_childrens_guarantees_may_not_add_up_to_more_than_their_parents(queues):
    """volcano-sh/volcano#4818"""

    def both(count):
        return {"guarantee": {GPU: count}, "deserved": {GPU: count}}

    parent = queues.create(**both(8))
    child = queues.create(parent=parent, **both(4))
    queues.outside(parent=parent, guarantee={"resource": {GPU: 3}})
    reply = queues.edit(child, **both(6))
    assert "would add up to 9, above its own 8" in reply.json()["guarantee"][0]
    assert queues.live(child)["spec"]["guarantee"] == {"resource": {GPU: "4"}}


@pytest.mark.real
def test_a_queue_that_never_gets_a_status_is_not_ready(queues, client_as, people):
    """volcano-sh/volcano#3173"""
    with queues.schema(lambda schema: schema["properties"]["status"].update(required=["reservation"])):
        name = queues.post().json()["name"]
        assert "status" not in queues.live(name)
        row = queues.listed()[name]
        assert (row["state"], row["allocated"]["gpus"]) == ("not_ready", 0)
        assert "Not ready</span>" in client_as(people.admin).get(PAGE).text


def test_allocations_are_marked_unreliable_with_two_schedulers(queues, pipeline, client_as, people):
    """volcano-sh/volcano#5084"""
    pipeline.run_pass()
    assert queues.listed()["default"]["allocated"]["reliable"] is True
    first = queues.kube.get(DEPLOYMENT, volcano.SCHEDULER, volcano.NAMESPACE)
    metadata = {"name": "second", "namespace": volcano.NAMESPACE, "labels": first["metadata"]["labels"]}
    template = first["spec"]["template"] | {"metadata": {"labels": {"app": "second"}}}
    spec = {"replicas": 0, "selector": {"matchLabels": {"app": "second"}}, "template": template}
    queues.kube.create(DEPLOYMENT, {"metadata": metadata, "spec": spec})
    try:
        pipeline.run_pass()
    finally:
        queues.kube.delete(DEPLOYMENT, "second", volcano.NAMESPACE)
    assert queues.listed()["default"]["allocated"]["reliable"] is False
    assert "unreliable" in client_as(people.admin).get(PAGE).text
