"""A scheduler's ConfigMap as kubectl would see it, and policies to write into it."""

from dataclasses import dataclass

from clusters.kube.client import KubeClient
from clusters.kube.resources import CONFIG_MAP

API = "/api/v1/scheduling-policies/"
KEY = "volcano-scheduler.conf"
PLAIN = 'actions: "enqueue, allocate"\ntiers:\n- plugins:\n  - name: gang\n  - name: predicates\n  - name: proportion\n'
BACKFILLING = PLAIN.replace("allocate", "allocate, backfill")
BY_HAND = f"# tuned by hand\n{PLAIN}  - name: nodeorder\n"
UNTIDY = '# Größe\r\nactions:   "allocate"  \r\ntiers:\r\n- plugins:\r\n  - {name: gang}\r\n\r\n# no final line break'


@dataclass(frozen=True)
class LiveMap:
    kube: KubeClient
    namespace: str = "volcano-system"
    name: str = "volcano-scheduler-configmap"

    def read(self):
        return self.kube.get(CONFIG_MAP, self.name, self.namespace)

    @property
    def text(self):
        return (self.read().get("data") or {}).get(KEY)

    def patch(self, patch):
        self.kube.patch(CONFIG_MAP, self.name, self.namespace, patch)

    def edit(self, text):
        self.patch({"data": {KEY: text}})


@dataclass(frozen=True)
class Policies:
    api: object

    def create(self, name="first", config=PLAIN, **fields):
        reply = self.api.post(API, {"name": name, "config": config, **fields})
        assert reply.status_code == 201, reply.json()
        return reply.json()

    def enabled(self, *args, **fields):
        reply = self.post(self.create(*args, **fields), "enable")
        assert reply.status_code == 200, reply.json()
        return reply.json()

    def get(self, policy, path="", **query):
        return self.api.get(f"{API}{policy['uuid']}/{path and path + '/'}", query).json()

    def post(self, policy, path, **body):
        return self.api.post(f"{API}{policy['uuid']}/{path}/", body)

    def edit(self, policy, **changes):
        return self.api.patch(f"{API}{policy['uuid']}/", changes)

    def delete(self, policy):
        return self.api.delete(f"{API}{policy['uuid']}/")

    def entries(self, **query):
        return self.api.get("/api/v1/audit/", query).json()["results"]

    def revert(self, policy):
        return self.api.post(f"/api/v1/audit/{self.entries(object_uuid=policy['uuid'])[0]['uuid']}/revert/")
