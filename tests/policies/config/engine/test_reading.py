import json
import re
from pathlib import Path

import pytest

from policies.config.engine import Refused, check_storage, read_policy
from tests.policies.config.engine.support import bind, forcing, forcing_pods, limits, own_containers, policy_from

TEXT = "constraints:\n  priority_limit: 30\n  resources:\n    max_slots: 8\n"


def refusal(read, given):
    with pytest.raises(Refused) as raised:
        read(given)
    return raised.value


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "\ufeff---\n" + TEXT.replace("\n", "\r\n"),
        TEXT.encode("utf-16"),
        json.dumps(limits(8, 30), indent="\t"),
        "{constraints: {priority_limit: 30, resources: {max_slots: 8}}}",
    ],
)
def test_a_policy_reads_the_same_however_it_was_saved(text):
    assert read_policy(text).data == limits(8, 30)


def test_the_data_is_kept_as_written_without_defaults_or_renaming():
    text = "constraints:\ninvariant_config: {environment: {environment_variables: {gpu: [A=1]}}, data: {x: no}}"
    config = {"environment": {"environment_variables": {"gpu": ["A=1"]}}, "data": {"x": "no"}}
    assert read_policy(text).data == {"constraints": None, "invariant_config": config}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (TEXT.replace("8", "four"), "Line 4: constraints.resources.max_slots: Write a whole number."),
        (TEXT.replace("8", "true"), "Line 4: constraints.resources.max_slots: Write a whole number."),
        (TEXT.replace("8", "-1"), "Line 4: constraints.resources.max_slots: It must be at least 0."),
        (TEXT.replace("30", "500"), "Line 2: constraints.priority_limit: It can be at most 99."),
        (TEXT.replace("30", "0"), "Line 2: constraints.priority_limit: It must be at least 1."),
        (
            TEXT.replace("max_slots", "maxSlots"),
            "Line 4: constraints.resources.maxSlots: There is no such field. Did you mean max_slots?",
        ),
        ("rules: 1", "Line 1: rules: There is no such field. The fields here are constraints, invariant_config."),
        (TEXT + "  priority_limit: 1\n", "Line 5: The key 'priority_limit' appears twice."),
        ('{"constraints": {},\n"constraints": {}}', "Line 2: The key 'constraints' appears twice."),
        (
            '{\n\t"constraints": {\n\t\t"priority_limit": "9"}}',
            "Line 3: constraints.priority_limit: Write a whole number, without quotes.",
        ),
        (TEXT.replace("  pri", "\tpri"), "Line 2: YAML is indented with spaces, and this line has a tab."),
        (f"{TEXT}---\n{TEXT}", "Line 6: A second YAML document starts here. Give one at a time."),
        ("{\n// ours\n}", "Line 2: JSON has no comments. Remove this one, or use YAML."),
        (
            TEXT.replace("30", "30.0"),
            "Line 2: constraints.priority_limit: Write a whole number, without a decimal point.",
        ),
        ("- 1", "Line 1: Write a mapping of fields to values."),
        (
            'invariant_config:\n  name: "a\\0"',
            "Line 2: invariant_config.name: It holds a character that cannot be stored.",
        ),
        (
            "invariant_config:\n  bind_mounts:\n  - host_path: /a\n",
            "Line 3: invariant_config.bind_mounts[0].container_path: This is required.",
        ),
        (
            TEXT + "invariant_config:\n  resources:\n    priority: 10\n",
            "Line 7: invariant_config.resources.priority: "
            "It is 10, and must be equal to this policy's own limit of 30.",
        ),
    ],
)
def test_a_mistake_is_refused_with_its_line(text, expected):
    assert str(refusal(read_policy, text)) == expected


@pytest.mark.parametrize("text", ["", " \t\n", "# nothing yet\n", "null"])
def test_empty_text_is_refused(text):
    assert "The policy is empty" in str(refusal(read_policy, text))


def test_every_mistake_is_listed_up_to_fifty():
    found = refusal(read_policy, "".join(f"key{number}: 1\n" for number in range(5000))).findings
    assert [(one.line, one.path) for one in found] == [(number + 1, f"key{number}") for number in range(50)]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        (limits(8) | forcing(resources={"max_slots": 4}), "max_slots: It is 4, and must be equal to"),
        (limits(8) | forcing(resources={"max_slots": 9}), "max_slots: It is 9, and must be equal to"),
        (limits(8) | forcing(resources={"slots_per_trial": 9}), "slots_per_trial: It is 9, and must be at most"),
        (forcing(searcher={"name": "single", "max_trials": 3}), "max_trials: There is no such field"),
        (forcing(hyperparameters={"a": {"b": {"type": "float"}}}), "a.b.type: Write int, double, log"),
        (forcing(min_validation_period={"batches": 1, "epochs": 1}), "Use one unit"),
        (forcing(resources={"shm_size": "lots"}), "shm_size: Write a size"),
        (forcing(resources={"shm_size": "9000P"}), "shm_size: It can be at most 1 PiB"),
        (forcing(bind_mounts=[bind("/a", "srv")]), "host_path: Write an absolute path"),
        (forcing(bind_mounts=[bind("/a", "/srv/../etc")]), "host_path: Write a path without .."),
        (forcing(bind_mounts=[bind("/")]), "container_path: Write a path below the root"),
        (forcing(bind_mounts=[bind("/a"), bind("/a/")]), "[1].container_path: An earlier entry has the same"),
        (forcing(environment={"environment_variables": ["=hunter2"]}), "[0]: Write NAME=value"),
        (forcing(environment={"environment_variables": {"cuda": ["A B=hunter2"]}}), "cuda[0]: Write NAME=value"),
        (forcing(environment={"environment_variables": {"cdua": []}}), "Did you mean cuda?"),
        (forcing(environment={"pod_spec": {"metadata": {"name": "x"}}}), "metadata.name: There is no such field"),
        (forcing(environment={"pod_spec": {"metadata": {"annotations": {"gpuportal/admitted": ""}}}}), "the portal"),
        (forcing_pods(node_selector={}), "Did you mean nodeSelector?"),
        (forcing_pods(nodeSelector={"gpu": True}), "nodeSelector.gpu: Write text"),
        (forcing_pods(nodeSelector={"a b": "c"}), "nodeSelector.a b: Write a key"),
        (forcing_pods(volumes=[{"name": "Data", "emptyDir": {}}]), "name: Use up to 63"),
        (forcing_pods(volumes=[{"name": "data"}]), "Give exactly one source"),
        (forcing_pods(tolerations=[{"operator": "Exists", "value": "x"}]), "or Exists and no value"),
        (forcing_pods(hostPID=True, shareProcessNamespace=True), "cannot be combined with hostPID"),
        (forcing_pods(dnsPolicy="None"), "needs dnsConfig.nameservers"),
        (forcing_pods(containers=[{"name": "a"}], initContainers=[{"name": "a"}]), "already the name of a container"),
        (own_containers(image="other"), "image: There is no such field"),
        (own_containers(resources={"limits": {"nvidia.com/gpu": 1}}), "Remove the GPUs"),
        (own_containers(resources={"limits": {"cpu": 1}, "requests": {"cpu": 2}}), "cpu: It is above its limit"),
        (own_containers(resources={"limits": {"memory": "4GB"}}), "memory: Write a quantity"),
        (own_containers(securityContext={"privileged": True, "allowPrivilegeEscalation": False}), "A privileged"),
    ],
)
def test_what_could_never_hold_is_refused_without_quoting_secrets(policy, expected):
    message = str(refusal(policy_from, policy))
    assert expected in message
    assert "hunter2" not in message


@pytest.mark.parametrize("storage", [None, {"type": "s3", "bucket": "b"}, {"save_trial_best": 1}])
def test_a_default_storage_may_be_partial_or_absent(storage):
    assert check_storage(storage) is None


@pytest.mark.parametrize(
    ("storage", "path"),
    [
        ("s3", "checkpoint_storage"),
        ({"type": "ftp"}, "checkpoint_storage.type"),
        ({"type": "gcs", "secret_key": "x"}, "checkpoint_storage.secret_key"),
        ({"type": "s3", "prefix": "a/../b"}, "checkpoint_storage.prefix"),
    ],
)
def test_a_wrong_default_storage_is_refused_by_its_field(storage, path):
    assert [finding.path for finding in refusal(check_storage, storage).findings] == [path]


def test_the_example_in_the_manual_is_a_policy():
    manual = (Path(__file__).parents[4] / "docs/reference/config-policy-format.md").read_text()
    example = re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1]
    assert set(read_policy(example).data) == {"constraints", "invariant_config"}


@pytest.mark.parametrize(
    ("storage", "expected"),
    [({"bucket": float("nan")}, "is not a value that JSON can hold"), ({1: "a"}, "has a key that is not plain text")],
)
def test_data_that_did_not_come_from_a_text_must_be_plain_json_too(storage, expected):
    assert expected in str(refusal(check_storage, storage))
