"""What needs no cluster."""

import json
import random
import re
from pathlib import Path

import pytest

from core.accounts.models import Namespace, Project, Workspace
from core.audit.models import Entry
from core.documents.credentials import HIDDEN
from core.documents.reading import read_yaml
from policies.config.scopes import Slot
from policies.gpu.models import GpuPolicy
from policies.rules.models import PolicyRule
from portal.as_code import exporting
from recycling.models import Strategy
from tests.support.as_code import document, gpu_policy, rule, strategy, workspace

HEAD = "apiVersion: gpuportal/v1\nkind: {}\nmetadata:\n  name: {}\nspec:\n"
GPU = "apiVersion: gpu.kubeon.io/v1\nkind: GpuPolicy\nmetadata:\n  name: a\nspec:\n  kind: ScaleToZero\n"
SECRETS = ["bucket-secret", "variable-secret", "rule-secret"]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (HEAD.format("Workspace", "a") + "  namespaces: [research]", 6, "already belongs"),
        (HEAD.format("Workspace", "a") + "  namespace: [b]", 6, "Did you mean namespaces?"),
        (HEAD.format("Workspace", "A"), 4, "lower-case"),
        (HEAD.format("Workspace", "12"), 4, "needs quotes"),
        (HEAD.format("Workspace", '"a\\0"'), 4, "no NUL"),
        (HEAD.format("Workspace", "good"), 1, "also in a.yaml, line 1"),
        (HEAD.format("Workspace", "a") + "\tnamespaces: []", 6, "tab"),
        (HEAD.format("Deployment", "a"), 2, "Give one of Workspace"),
        (HEAD.format("GpuPolicy", "a"), 1, "gpu.kubeon.io/v1"),
        (HEAD.format("PriorityPolicy", "default") + "  high_value: 50\n  low_value: 60", 7, "must be above"),
        (HEAD.format("ConfigPolicy", "tasks") + "  constraints:\n    resources:\n      max_slots: x", 8, "max_slots"),
        (HEAD.format("PolicyRule", "a") + "  rules: []\n  policy: absent", 7, "Give real-time"),
        (
            HEAD.format("SchedulingPolicy", "a") + "  volcano_version: '1.15'\n  namespace: a\n  config: |\n"
            "    actions: allocate\n    tiers:\n    - plugins:\n      - name: gang\n        name: drf\n",
            13,
            "twice",
        ),
        (GPU + "  idle:\n    for: soon", 8, "spec.idle.for"),
        ("kind: List\nitems:\n- 5\n- kind: Nothing", 4, "Give one of"),
        ("just words", 1, "Write a mapping"),
    ],
)
def test_one_bad_document_changes_nothing_and_is_named_by_file_and_line(files, text, line, words):
    before = files.export()

    errors = files.refused(workspace("good"), strategy("good"), text)

    assert any(one.startswith(f"a.yaml, line {line + 4}: ") and words in one for one in errors), errors
    assert files.export() == before and not Entry.objects.exists()


def test_a_value_of_the_wrong_type_anywhere_is_never_a_server_error(files):
    def spoiled(value):
        yield from (None, [{"a": HIDDEN}], {"a": []}, "\0", 1e30)
        for key, inner in value.items() if isinstance(value, dict) else ():
            yield from (value | {key: one} for one in spoiled(inner))

    priority = document("PriorityPolicy", "default", defaults={"inference_service": "low"}, high_label="a")
    config = document("ConfigPolicy", "tasks", "vision", constraints={})
    for good in (workspace("a", checkpoint_storage=None), rule("a"), gpu_policy("a", paused="true"), priority, config):
        for one in spoiled(good):
            body = {"files": [{"name": "a", "text": json.dumps(one)}], "dry_run": True}
            assert files.api.post("/api/v1/apply/", body).status_code in (200, 400), one


def test_documents_may_refer_to_later_ones_and_a_dry_run_saves_none(files):
    documents = [
        rule("first", policy="nightly"),
        strategy("idle", type="project", workspace="new", project="lab"),
        document("ConfigPolicy", "tasks", "new", constraints={"resources": {"max_slots": 2}}),
        document("Project", "lab", "new", namespaces=["lab"]),
        gpu_policy("nightly"),
        workspace("new", "lab"),
    ]

    assert list(files.apply(*documents, dry_run=True).values()) == ["create planned"] * 6
    assert not Entry.objects.exists() and not Strategy.objects.exists()
    assert list(files.apply(*documents).values()) == ["create done"] * 6
    assert files.apply(*documents) == {} and Entry.objects.count() == 6


def test_two_workspaces_swap_the_namespaces_of_their_projects(files):
    def layout(one, other):
        projects = [document("Project", "p", name, namespaces=[held]) for name, held in (("a", one), ("b", other))]
        return [workspace("a", one), workspace("b", other), *projects]

    files.apply(*layout("x", "y"))
    files.apply(*layout("y", "x"))

    held = Namespace.objects.exclude(project=None).values_list("name", "project__workspace__name")
    assert dict(held) == {"x": "b", "y": "a"}


def test_a_workspace_policy_above_a_later_global_limit_can_be_applied_again(files):
    def forcing(slots):
        return document("ConfigPolicy", "tasks", "vision", invariant_config={"resources": {"slots": slots}})

    limit = document("ConfigPolicy", "tasks", constraints={"resources": {"max_slots": 4}})

    assert "will be refused" in " ".join(files.send(limit, forcing(8))["warnings"])
    assert files.apply(files.export()) == {}
    assert "global limit of 4" in files.refused(limit, forcing(9))[0]


def test_rules_reach_any_order_in_one_apply(files):
    chance = random.Random(1)
    for _ in range(15):
        places = dict(zip("abcde", chance.sample(range(1, 7), 5), strict=True))
        files.apply(*(rule(name, place) for name, place in places.items()))
        assert dict(PolicyRule.objects.values_list("name", "precedence")) == places

    assert "has 1 too" in files.refused(rule("a", 1), rule("b", 1))[0]


def test_credentials_are_not_exported_and_survive_an_apply(files):
    storage = {"type": "s3", "bucket": "old", "access_key": "id", "secret_key": SECRETS[0]}
    variables = {"environment": {"environment_variables": ["A=1", f"HF_TOKEN={SECRETS[1]}"]}}
    files.apply(
        workspace("a", checkpoint_storage=storage),
        document("ConfigPolicy", "experiments", invariant_config=variables),
        rule("a", rules=[{"identifiers": [{"source": "env", "key": "API_TOKEN", "value": SECRETS[2]}]}]),
    )
    exported = files.export()
    assert files.apply(exported) == {}

    edited = re.sub(r" *- A=1\n", "", exported.replace("bucket: old", "bucket: new"))
    reply = files.send(edited)

    assert len(reply["changes"]) == 2 and not any(secret in f"{exported}{reply}" for secret in SECRETS)
    assert Workspace.objects.get(name="a").checkpoint_storage == storage | {"bucket": "new"}
    assert f"HF_TOKEN={SECRETS[1]}" in Slot("experiments").policy().text
    assert "does not have" in files.refused(exported.replace("HF_TOKEN", "OTHER_TOKEN"))[0]
    rotated = files.send(workspace("a", checkpoint_storage=storage | {"bucket": "new", "secret_key": "next"}))
    assert [one["diff"] for one in rotated["changes"]] == ["Workspace a: a credential differs."]


@pytest.mark.parametrize("text", ["1e3", "no", "a\n\n", " a\nb", "a\n---\nb\n", "\x1b[2J\u202e", "ü\xa0ß", "a " * 90])
def test_any_text_is_exported_as_it_is(files, text):
    forced = {"description": text}
    files.apply(document("ConfigPolicy", "experiments", invariant_config=forced), strategy("a\xa0b\u200dc"))

    exported = files.export()

    assert read_yaml(exported)[-2].value["spec"] == {"invariant_config": forced}
    assert exported.replace("\n", "").isprintable()


def test_a_plain_manifest_leaves_a_paused_policy_paused(files):
    files.apply(gpu_policy("a", paused="true"))
    printed = gpu_policy("a") | {"status": {"phase": "Active"}}
    printed["metadata"] |= {"uid": "1", "managedFields": [{}], "labels": {"gpuportal/policy-uuid": "1"}}

    assert files.apply({"apiVersion": "v1", "kind": "List", "items": [printed]}) == {}
    assert files.apply(gpu_policy("a", paused="false")) == {"GpuPolicy a": "update done"}
    assert list(GpuPolicy.objects.values_list("paused", "version")) == [(False, 1)]


def test_a_file_that_is_silent_about_it_leaves_a_disabled_strategy_disabled(files):
    files.apply(strategy("a", enabled=False), strategy("b", scope="container_instance"))

    assert files.apply(strategy("a")) == {}
    assert dict(Strategy.objects.values_list("name", "enabled")) == {"a": False, "b": True}
    assert files.apply(strategy("a", enabled=True)) == {"RecyclingStrategy a": "update done"}


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_DOCUMENTS"])
def test_an_export_that_could_not_be_applied_whole_says_so(files, monkeypatch, limit):
    assert not files.api.get("/api/v1/export/").json()["warnings"]
    monkeypatch.setattr(exporting, limit, 1)
    assert "split it" in files.api.get("/api/v1/export/").json()["warnings"][0]


def test_prune_takes_only_the_kinds_in_the_input_and_respects_guards(files):
    files.apply(strategy("old"), gpu_policy("used"), rule("a", policy="used"), document("Project", "p", "vision"))

    reply = files.send(strategy("new"), prune=True)
    assert {one["object"]: one["action"] for one in reply["changes"]} == {
        "RecyclingStrategy old": "delete",
        "RecyclingStrategy new": "create",
    }
    assert "The input has no Project, so none is pruned." in reply["warnings"] and Project.objects.exists()
    assert "GpuPolicy used cannot be pruned: used is still used" in files.refused(gpu_policy("other"), prune=True)[0]
    assert files.apply(gpu_policy("other"), rule("a", policy="other"), prune=True)["GpuPolicy used"] == "delete done"
    for empty in ("", "# nothing\n---\n", "kind: List\nitems: []"):
        assert "holds no document" in files.refused(empty, prune=True)[0]


def test_input_past_a_limit_is_refused(files):
    assert "limit of 1 MiB" in files.refused("#" * (2**20 + 1))[0]
    assert "limit of 2 MiB" in files.refused("#" * (2**21 + 1))[0]
    assert "limit of 8 MiB" in files.refused("#" * 2**23)[0]
    assert "2,000 documents" in files.refused(*["a"] * 2001)[0]
    assert "line 1: Give at most 2,000" in files.refused({"kind": "List", "items": [1] * 2001})[0]


def test_platform_roles_export_and_only_admins_apply(people, api_as):
    assert api_as(people.viewer, read_only=True).get("/api/v1/export/").status_code == 200
    assert api_as(people.workspace_admin).get("/api/v1/export/").status_code == 403
    assert api_as(people.approver).post("/api/v1/apply/", {"files": [], "dry_run": True}).status_code == 403


def test_the_manuals_example_applies(files):
    page = (Path(__file__).parents[3] / "docs/guides/policies-as-code.md").read_text()

    assert len(files.apply(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])) == 3


def test_a_file_with_a_lower_level_of_10_applies_as_0_and_then_changes_nothing(files):
    text = json.dumps(document("PriorityPolicy", "default", high_value=80, low_value=10))
    for _ in range(2):
        reply = files.api.post("/api/v1/apply/", {"files": [{"name": "a", "text": text}]})
        assert reply.status_code == 200
        saved = files.api.get("/api/v1/priority/").json()
        assert (saved["high_value"], saved["low_value"], saved["version"]) == (80, 0, 2)
    assert not reply.json()["changes"]
