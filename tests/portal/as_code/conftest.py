import json

import pytest
from django.db import connection

from clusters.kube.client import KubeClient
from clusters.kube.resources import QUEUE
from tests.policies.scheduling.support import LiveMap


class Files:
    """The two routes, as an admin. A document is YAML, or data that is sent as JSON."""

    def __init__(self, api):
        self.api = api

    def export(self):
        reply = self.api.get("/api/v1/export/")
        assert reply.status_code == 200, reply.json()
        return reply.json()["yaml"]

    def send(self, *documents, status=200, **options):
        text = "\n---\n".join(one if isinstance(one, str) else json.dumps(one) for one in documents)
        reply = self.api.post("/api/v1/apply/", {"files": [{"name": "a.yaml", "text": text}], **options})
        assert reply.status_code == status, reply.json()
        return reply.json()

    def apply(self, *documents, **options):
        return {one["object"]: f"{one['action']} {one['state']}" for one in self.send(*documents, **options)["changes"]}

    def refused(self, *documents, **options):
        return self.send(*documents, status=400, **options)["non_field_errors"]


@pytest.fixture
def files(people, api_as):
    return Files(api_as(people.admin))


@pytest.fixture
def kube(transactional_db, cluster, sandbox_cluster, monkeypatch):
    """Fails a call from inside a transaction. Afterwards, removes the queues named code-*, and resets the scheduler."""
    kube, scheduler = sandbox_cluster.kube, LiveMap(sandbox_cluster.kube)
    usual = scheduler.text

    def outside_transactions(method):
        def call(*arguments, **options):
            assert not connection.in_atomic_block
            return method(*arguments, **options)

        return call

    for verb in ("get", "list", "create", "patch", "delete"):
        monkeypatch.setattr(KubeClient, verb, outside_transactions(getattr(KubeClient, verb)))
    yield kube
    scheduler.edit(usual)
    for queue in kube.list(QUEUE):
        if queue["metadata"]["name"].startswith("code-"):
            kube.delete(QUEUE, queue["metadata"]["name"])
