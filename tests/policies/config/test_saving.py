import json

import pytest

from core.documents.reading import MAX_BYTES
from policies.config.admission import config_step
from policies.config.documents import as_stored
from tests.policies.config.calls import BAD_FILES, GLOBAL, RESEARCH, forcing, slots

COMMENTED = "# Agreed in May: 四\nconstraints:\n  resources:\n    max_slots: 4  # per job\n"


def test_a_policy_is_empty_until_set_and_is_replaced_whole(admin):
    assert (admin.get(GLOBAL).json(), admin.get(GLOBAL)["ETag"]) == ({}, '"0"')
    assert admin.save(GLOBAL, slots(4)) == slots(4) | {"warnings": []}
    admin.save(GLOBAL, forcing(debug=True))
    assert admin.get(GLOBAL).json() == forcing(debug=True)
    assert admin.get("global/tasks").json() == admin.get(RESEARCH).json() == {}


@pytest.mark.parametrize(
    ("encoding", "media_type"),
    [("utf-8", "text/yaml; charset=utf-8"), ("utf-8-sig", "application/x-yaml"), ("utf-16", "application/yaml")],
)
def test_a_file_as_windows_saves_it_keeps_its_comments(admin, encoding, media_type):
    body = COMMENTED.replace("\n", "\r\n").encode(encoding)
    assert admin.put(GLOBAL, body, media_type=media_type).status_code == 200
    assert admin.get(GLOBAL, accept="application/yaml").text == admin.get(GLOBAL, "format=yaml").text == COMMENTED


def test_a_reply_that_is_sent_back_changes_nothing(admin):
    saved = admin.save(GLOBAL, COMMENTED)
    admin.save(GLOBAL, saved)
    admin.save(GLOBAL, admin.get(GLOBAL).json())
    assert [one["text"] for one in admin.versions(GLOBAL)] == [COMMENTED]


def test_json_is_kept_as_yaml_unless_that_could_not_be_saved_again():
    assert as_stored({"a": [1]}) == "a:\n  - 1\n"
    grown = {"a": {"b": {"c": ["x" * 45] * 20_000}}}
    assert json.loads(as_stored(grown)) == grown


@pytest.mark.parametrize(
    ("body", "media_type", "said"),
    [
        *((text, "application/yaml", f"Line {line}: ") for text, line, _ in BAD_FILES.values()),
        ('{\n\t"constraints": {\n\t\t"priority_limit": "high"\n}}', "application/json", "Line 3: "),
        ('{"constraints": {},\n"constraints": {}}', "application/json", "Line 2: "),
        ("constraints: {}", "application/json", "Line 1: "),
        ('{"invariant_config": {"name": "\\u0000"}}', "application/json", "cannot be stored"),
        ("[]", "application/json", "mapping"),
        ("", "application/json", "empty"),
        ("# nothing", "application/yaml", "empty"),
        (b"constraints:\n  # caf\xe9", "application/yaml", "Line 2: "),
        pytest.param("#" * (MAX_BYTES + 1), "application/yaml", "1 MiB", id="too large"),
    ],
)
def test_a_bad_document_is_refused_and_the_old_one_stays(admin, body, media_type, said):
    admin.save(GLOBAL, slots(4))
    reply = admin.put(GLOBAL, body, media_type=media_type)
    assert reply.status_code == 400
    assert any(said in message for messages in reply.json().values() for message in messages), reply.json()
    assert [one["document"] for one in admin.versions(GLOBAL)] == [slots(4)]


def test_errors_are_listed_by_the_path_of_the_value(admin):
    assert list(admin.put(GLOBAL, slots("four")).json()) == ["constraints.resources.max_slots"]


def test_an_edit_of_a_stale_version_is_a_conflict(admin):
    assert admin.put(GLOBAL, slots(4), if_match='"0"')["ETag"] == '"1"'
    assert admin.put(GLOBAL, slots(5), if_match='"0"').status_code == 409
    assert admin.put(GLOBAL, slots(5), "version=0").status_code == 409
    assert admin.delete(GLOBAL, "version=0").status_code == 409
    assert admin.restore(GLOBAL, 1, version=0).status_code == 409
    assert admin.put(GLOBAL, slots(5), if_match="soon").status_code == 400
    assert admin.get(GLOBAL).json() == slots(4)


def test_a_dry_run_saves_nothing_and_neither_does_a_misspelt_one(admin):
    admin.save(GLOBAL, slots(4))
    reply = admin.put(GLOBAL, slots(2), "dry_run=true").json()
    assert "-    max_slots: 4\n+    max_slots: 2\n" in reply["diff"]
    assert "Unknown query parameter" in admin.put(GLOBAL, slots(2), "dryrun=true").json()["dryrun"][0]
    assert admin.get(GLOBAL).json() == slots(4)


def test_versions_outlive_a_delete_and_can_be_restored(admin):
    admin.save(GLOBAL, COMMENTED)
    admin.save(GLOBAL, slots(8))
    assert admin.delete(GLOBAL).status_code == admin.delete(GLOBAL).status_code == 204
    assert admin.get(GLOBAL).json() == {}
    assert admin.restore(GLOBAL, 1).json() == slots(4) | {"warnings": []}
    assert admin.get(GLOBAL, "format=yaml").text == COMMENTED
    history = [(one["number"], one["deleted"], one["restored_from"]) for one in admin.versions(GLOBAL)]
    assert history == [(4, False, 1), (3, True, None), (2, False, None), (1, False, None)]
    assert list(admin.restore(GLOBAL, 9).json()) == ["number"]


@pytest.mark.parametrize(("before", "after"), [(None, 4), (4, 8), (4, None)])
def test_the_audit_log_reverts_each_kind_of_change(admin, before, after):
    for most in (before, after):
        admin.save(RESEARCH, slots(most)) if most else admin.delete(RESEARCH)
    assert admin.revert_last().status_code == 200
    assert admin.get(RESEARCH).json() == (slots(before) if before else {})


def test_a_revert_that_the_global_policy_now_forbids_is_a_conflict(admin):
    admin.save(RESEARCH, forcing(resources={"slots_per_trial": 8}))
    admin.save(GLOBAL, slots(4))
    admin.delete(RESEARCH)
    assert admin.revert_last().status_code == 409


def test_a_workspace_can_be_deleted_only_without_a_policy_and_gets_its_history_back(admin):
    admin.save(RESEARCH, slots(4))
    refused = admin.api.delete("/api/v1/workspaces/research/")
    assert (refused.status_code, "config policy for experiments" in refused.json()["detail"]) == (409, True)
    admin.delete(RESEARCH)
    assert admin.api.delete("/api/v1/workspaces/research/").status_code == 204
    admin.revert_last()
    assert admin.restore(RESEARCH, 1).status_code == 200


def test_conflicts_are_shown_in_both_directions(admin, lead):
    admin.save(GLOBAL, slots(4))
    assert "has no effect" in lead.save(RESEARCH, slots(8))["warnings"][0]
    assert "workspace research" in admin.save(GLOBAL, slots(2))["warnings"][0]


def test_the_webhooks_step_is_rebuilt_only_after_a_change(admin, django_assert_num_queries):
    admin.save(RESEARCH, slots(4))
    step = config_step(None)
    with django_assert_num_queries(3):
        assert config_step(None) is step
    admin.api.patch("/api/v1/workspaces/research/", {"name": "science"})
    assert {key: one.data for key, one in config_step(None).in_force.items()} == {("science", "experiments"): slots(4)}
    admin.delete("workspaces/science/experiments")
    assert config_step(None).in_force == {}
