import secrets
from contextlib import contextmanager
from copy import deepcopy

import pytest

from clusters.kube.resources import CRD, QUEUE
from portal.sandbox import manifests
from tests.support import wait_until

API = "/api/v1/queues/"
QUEUE_CRD = "queues.scheduling.volcano.sh"


class Queues:
    """Queues of this test's own on the shared cluster, and the API as an admin sees it."""

    def __init__(self, kube, api):
        self.kube, self.api, self.names = kube, api, []

    def name(self):
        self.names.append(f"q-{secrets.token_hex(4)}")
        return self.names[-1]

    def outside(self, name="", **spec):
        name = name or self.name()
        manifests.apply(self.kube, manifests.queue(name, **spec))
        self.wait_for(name, "Open")
        return name

    def post(self, **fields):
        return self.api.post(API, {"name": self.name()} | fields)

    def create(self, **fields):
        reply = self.post(**fields)
        assert reply.status_code == 201, reply.json()
        self.wait_for(reply.json()["name"], "Open")
        return reply.json()["name"]

    def listed(self, api=None):
        return {row["name"]: row for row in (api or self.api).get(API).json()["results"]}

    def url(self, name, verb=""):
        return f"{API}{self.listed()[name]['uuid']}/{verb and f'{verb}/'}"

    def edit(self, name, /, **fields):
        return self.api.patch(self.url(name), fields)

    def live(self, name):
        return self.kube.get(QUEUE, name)

    def wait_for(self, name, state):
        wait_until(lambda: self.live(name).get("status", {}).get("state") == state, what=f"{name} to be {state}")

    @contextmanager
    def schema(self, change):
        """Serve the Queue CRD with what `change` makes of its schema, and then put it back."""
        original = self.kube.get(CRD, QUEUE_CRD)["spec"]["versions"]
        changed = deepcopy(original)
        change(changed[0]["schema"]["openAPIV3Schema"])
        # A default shows when the API server has begun to use a new schema.
        changed[0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]["type"]["default"] = "swapped"

        def serve(versions, marker):
            self.kube.patch(CRD, QUEUE_CRD, "", {"spec": {"versions": versions}})
            probe = manifests.queue("probe")
            wait_until(lambda: self.kube.create(QUEUE, probe, dry_run=True)["spec"].get("type") == marker)

        kept = {queue["metadata"]["name"]: queue["spec"] for queue in self.kube.list(QUEUE)}
        try:
            serve(changed, "swapped")
            yield
        finally:
            serve(original, None)
            for name, spec in kept.items():
                self.kube.patch(QUEUE, name, "", {"spec": {"type": None} | spec})


@pytest.fixture
def queues(cluster, sandbox_cluster, people, api_as):
    made = Queues(sandbox_cluster.kube, api_as(people.admin))
    yield made
    for name in made.names:
        made.kube.delete(QUEUE, name)
