import json

import pytest

from core.documents.reading import load_yaml
from core.documents.yaml_writer import as_yaml

POLICY = "# Agreed in März\nconstraints:\n  resources:\n    max_slots: 4\n"
DATA = {"constraints": {"resources": {"max_slots": 4}}}


@pytest.fixture
def save(gpuportal):
    def run(content, *options, name="policy.yaml", **expected):
        (gpuportal.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return gpuportal("config-policies", "set", "experiments", name, *options, **expected)

    return run


def in_force(gpuportal, *options):
    return gpuportal.json("config-policies", "describe", "experiments", *options)


def test_a_policy_is_set_described_fed_back_and_deleted(gpuportal, save):
    assert save(POLICY).out == "Saved the global policy for experiments.\n"

    described = gpuportal("cp", "describe", "experiment", "--yaml").out
    gpuportal("cp", "set", "tasks", "-", "--workspace-name", "vision", given=described.encode())

    assert described == POLICY
    assert gpuportal("cp", "describe", "tasks", "-w", "vision").out == POLICY
    assert "Deleted the policy for tasks in vision" in gpuportal("cp", "delete", "tasks", "-w", "vision").out
    assert gpuportal.json("cp", "describe", "tasks", "-w", "vision") == {}
    assert in_force(gpuportal) == DATA


@pytest.mark.parametrize(
    "content",
    [
        POLICY.replace("\n", "\r\n").encode("utf-8-sig"),
        POLICY.encode("utf-16"),
        json.dumps(DATA, indent="\t") + "\n\t",
    ],
    ids=["notepad", "powershell", "json-with-tabs"],
)
def test_a_file_as_people_save_it_gives_the_same_policy(save, content):
    assert load_yaml(save(content, "--yaml").out)["constraints"] == DATA["constraints"]


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("constraints:\n  resources:\n    max_slots: many\n", 3, "max_slots"),
        ("constraints:\n  priority_limt: 3\n", 2, "priority_limt"),
        ("constraints: {}\n\nconstraints: {}\n", 3, "twice"),
        ("constraints:\n\tpriority_limit: 3\n", 2, "tab"),
        ('{\n\t"constraints": {\n\t\t"priority_limit": "high"\n\t}\n}', 3, "priority_limit"),
        ('{\n\t"constraints": {}\n\t"invariant_config": {}\n}', 3, "JSON"),
    ],
)
def test_a_bad_file_is_refused_at_its_line_and_the_old_policy_stays(
    gpuportal, save, api_as, people, content, line, cause
):
    route, api = "/api/v1/config-policies/global/experiments/", api_as(people.admin)
    api.put(route, DATA)

    ended = save(content, code=1)

    assert f"policy.yaml, line {line}: " in ended.err and cause in ended.err and ended.out == ""
    assert api.get(route).json() == DATA


def test_warnings_stay_out_of_the_output_and_the_effective_policy_names_its_sources(gpuportal, save):
    forced = "invariant_config: {labels: [%s]}\n"
    save(POLICY + forced % "audited")

    own = "constraints: {priority_limit: 20, resources: {max_slots: 8}}\n" + forced % "nightly"
    ended = save(own, "-w", "research", "--json")
    rows = gpuportal("cp", "describe", "experiments", "-w", "research", "--effective").out.splitlines()

    assert "Warning: " in ended.err and "max_slots" in ended.err and json.loads(ended.out)["warnings"]
    assert rows[1].split() == ["constraints.priority_limit", "workspace", "20"]
    assert rows[2].split() == ["constraints.resources.max_slots", "global", "4"]
    assert sorted(row.split()[1:] for row in rows[3:]) == [["global", '"audited"'], ["workspace", '"nightly"']]


def test_a_dry_run_shows_the_change_and_who_would_be_refused_and_saves_nothing(gpuportal, cluster, work):
    work.start(replicas=2)

    ended = gpuportal("cp", "set", "tasks", "-", "--dry-run", given=POLICY.replace("4", "1").encode())

    assert "+    max_slots: 1" in ended.out and f"Deployment {work.namespace}/app" in ended.out
    assert gpuportal.json("cp", "describe", "tasks") == {}


def test_a_policy_cannot_steer_the_terminal_and_still_reads_back(gpuportal, save):
    data = {"invariant_config": {"data": {"note": "a\x1b[2J\u202eb"}}}
    save('invariant_config: {data: {note: "a\\e[2J\u202eb"}}')

    described = gpuportal("cp", "describe", "experiments").out
    effective = gpuportal("cp", "describe", "experiments", "--effective").out

    assert (described + effective).replace("\n", "").isprintable() and load_yaml(described) == data


def test_scopes_and_roles_hold(gpuportal, save, people, token_of):
    own = {"GPUPORTAL_TOKEN": token_of(people.workspace_admin)}

    save(POLICY, "-w", "research", env=own)
    assert "Only a platform admin" in save(POLICY, env=own, code=3).err
    assert "no workspace vision" in save(POLICY, "-w", "vision", env=own, code=4).err
    assert "not a workspace's name" in save(POLICY, "-w", "", code=2).err
    assert in_force(gpuportal) == {}


def test_a_file_that_cannot_be_sent_is_named(signed_out):
    (signed_out.folder / "huge").write_bytes(b"#" * (1024 * 1024 + 1))
    (signed_out.folder / "blank").write_text("\n")

    for name, why in {
        "absent": "cannot be read",
        ".": "cannot be read",
        "huge": "is over",
        "blank": "is empty",
    }.items():
        assert f"{name} {why}" in signed_out("cp", "set", "tasks", name, code=1).err


def test_text_that_looks_like_something_else_is_still_text_in_yaml():
    texts = [
        "1e3",
        "089",
        "+.5",
        "tRue",
        "no",
        "~",
        "",
        "<<",
        "two\nlines\n",
        "\x85\u2028\ufeff",
        "数据 😀",
        "a\\b\u202e",
    ]
    value = {text: [text, 1.5, None] for text in texts}

    assert load_yaml(as_yaml(value)) == value
