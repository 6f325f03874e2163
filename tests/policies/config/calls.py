"""Short ways to call the API of config policies."""

API = "/api/v1/config-policies"
PAGE = "/admin/ai/manage/config-policies"
GLOBAL, RESEARCH, VISION = "global/experiments", "workspaces/research/experiments", "workspaces/vision/experiments"
MOUNT = {"host_path": "/srv/datasets", "container_path": "/datasets"}
# Each with the line that is wrong, and a word of the message.
BAD_FILES = {
    "wrong type": ("constraints:\n  resources:\n    max_slots: four\n", 3, "whole number"),
    "unknown key": ("# Limits\nconstraints:\n  priority_limit: 5\n  max_gpus: 4\n", 4, "no such field"),
    "duplicate key": ("constraints:\n  priority_limit: 5\n  priority_limit: 6\n", 3, "twice"),
    "tabs": ("constraints:\n\tpriority_limit: 5\n", 2, "tab"),
}


def slots(most):
    return {"constraints": {"resources": {"max_slots": most}}}


def forcing(**config):
    return {"invariant_config": config}


class Calls:
    def __init__(self, api):
        self.api = api

    def get(self, where, query="", **headers):
        return self.api.get(f"{API}/{where}/?{query}", headers=headers)

    def put(self, where, document, query="", media_type="application/yaml", **headers):
        body = {} if isinstance(document, dict) else {"content_type": media_type}
        return self.api.put(f"{API}/{where}/?{query}", document, headers=headers, **body)

    def save(self, where, document):
        reply = self.put(where, document)
        assert reply.status_code == 200, reply.content
        return reply.json()

    def delete(self, where, query=""):
        return self.api.delete(f"{API}/{where}/?{query}")

    def restore(self, where, number, **more):
        return self.api.post(f"{API}/{where}/restore/", {"number": number, **more})

    def versions(self, where):
        return self.get(f"{where}/versions").json()["results"]

    def check(self, **fields):
        return self.api.post(f"{API}/check/", fields)

    def revert_last(self):
        entry = self.api.get("/api/v1/audit/").json()["results"][0]
        return self.api.post(f"/api/v1/audit/{entry['uuid']}/revert/")
