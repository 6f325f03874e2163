"""The manual's examples are run, and its links are followed."""

import csv
import re
from pathlib import Path

import pytest
import yaml

from clusters.connections.models import Cluster
from clusters.kube.resources import QUEUE
from clusters.nodes.models import NodeGroup

ROOT = Path(__file__).resolve().parents[1]
README = ROOT / "README.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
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


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.M | re.S)


def links(page):
    """The file and the anchor of each relative link."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def leads_somewhere(target, anchor):
    if not anchor or not target.exists():
        return target.exists()
    headings = re.findall(r"^#+ (.+)", prose(target), re.M)
    return anchor in {re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert [link for link in links(page) if not leads_somewhere(*link)] == []


def test_pages_that_any_file_names_exist():
    """Comments, messages, templates and the chart name a page by its path from the top of the project."""
    folders = [one for one in ROOT.iterdir() if one.is_dir() and (one.name == ".ci" or one.name[0] != ".")]
    files = [*ROOT.iterdir(), *(file for folder in folders for file in folder.rglob("*"))]
    named = {
        (str(file.relative_to(ROOT)), *match)
        for file in files
        if file.is_file()
        and file.suffix in ("", ".py", ".html", ".js", ".md", ".txt", ".tpl", ".toml", ".yaml", ".yml")
        for match in re.findall(r"(?<![\w/])(docs/[\w/-]+\.\w+)#?([\w-]*)", file.read_text(errors="replace"))
    }
    assert named
    assert [(file, path) for file, path, anchor in named if not leads_somewhere(ROOT / path, anchor)] == []


def test_the_readme_links_to_every_page():
    assert set(PAGES) - {README} <= {target for target, _ in links(README)}
