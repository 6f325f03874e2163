"""The manual's examples are run, and its links are followed."""

import csv
import re
from pathlib import Path

import pytest
import yaml

from clusters.connections.models import Cluster
from clusters.kube.resources import QUEUE
from clusters.nodes.models import NodeGroup

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(kind, text, id=f"{page.name}-{number}")
    for page in PAGES
    for number, (kind, text) in enumerate(
        re.findall(r"^<!-- example: ([a-z-]+) -->\n+```\w*\n(.*?)^```", page.read_text(), re.M | re.S), 1
    )
]
YAML = "application/yaml"


def as_document(method, route):
    return lambda api, text: api.generic(method, f"/api/v1/{route}/", text, YAML)


def as_fields(route):
    return lambda api, text: api.post(f"/api/v1/{route}/", yaml.safe_load(text))


def scheduling_config(api, text):
    fields = {"name": "example", "volcano_version": "1.15", "namespace": "volcano-system", "config": text}
    return api.post("/api/v1/scheduling-policies/", fields)


def as_code(api, text):
    return api.post("/api/v1/apply/", {"files": [{"name": "example.yaml", "text": text}], "dry_run": True})


def prices(api, text):
    for row in csv.DictReader(text.splitlines()):
        NodeGroup.objects.create(cluster=Cluster.objects.get(), key=row["name"], name=row["name"])
    return api.generic("POST", "/api/v1/node-groups/import/", text, "text/csv")


SAVE = {
    "gpu-policy": as_document("POST", "gpu-policies"),
    "policy-rule": as_document("POST", "policy-rules"),
    "config-policy-experiments": as_document("PUT", "config-policies/global/experiments"),
    "config-policy-tasks": as_document("PUT", "config-policies/global/tasks"),
    "recycle-strategy": as_fields("recycle-strategies"),
    "queue": as_fields("queues"),
    "scheduling-config": scheduling_config,
    "as-code": as_code,
    "prices": prices,
}


@pytest.mark.parametrize(("kind", "text"), EXAMPLES)
def test_an_example_is_accepted(kind, text, cluster, sandbox_cluster, people, api_as, tidy_admission):
    reply = SAVE[kind](api_as(people.admin), text)
    assert reply.status_code in (200, 201), reply.content
    if kind == "queue":
        sandbox_cluster.kube.delete(QUEUE, reply.json()["name"])


def test_each_kind_of_policy_has_an_example():
    examples = [example.values for example in EXAMPLES]
    assert {kind for kind, _ in examples} == SAVE.keys()
    gpu_kinds = {yaml.safe_load(text)["spec"]["kind"] for kind, text in examples if kind == "gpu-policy"}
    assert gpu_kinds == {"ScaleToZero", "Sharing", "Autoscaling", "Burst"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings}, path


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= set(re.findall(r"docs/[\w-]+\.md", PAGES[0].read_text()))
