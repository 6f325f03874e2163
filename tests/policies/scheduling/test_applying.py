import pytest

from clusters.kube.resources import CONFIG_MAP, DEPLOYMENT
from policies.scheduling.watch import watch_policies
from tests.policies.scheduling.support import API, BACKFILLING, BY_HAND, KEY, PLAIN, UNTIDY

CRASHING = f'{PLAIN}  - name: resource-strategy-fit\n    arguments:\n      resourceStrategyFitWeight: "10"\n'


@pytest.mark.parametrize("original", [UNTIDY, "", None])
def test_disabling_the_second_policy_restores_what_came_before_the_first(policies, install_scheduler, original):
    live = install_scheduler()
    live.patch(
        {"data": {KEY: original, "other": "kept"}, "metadata": {"labels": {"a": "b"}, "annotations": {"c": "d"}}}
    )
    before = live.read()
    first = policies.enabled(namespace=live.namespace)
    assert live.text == first["config"]
    second = policies.create("second", BACKFILLING, namespace=live.namespace)
    plan = policies.get(second, "plan")
    assert plan["replaces"] == "first" and "+actions" in plan["diff"]
    assert policies.post(second, "enable", fingerprint=plan["fingerprint"]).json()["enabled"]
    assert (live.text, policies.get(first)["enabled"]) == (second["config"], False)
    assert policies.post(second, "disable").json()["enabled"] is False
    after = live.read()
    assert after["data"] == before["data"]
    assert (after["metadata"]["labels"], after["metadata"]["annotations"]) == ({"a": "b"}, {"c": "d"})


def test_enabling_again_later_restores_what_was_there_then(policies, live):
    policy = policies.enabled()
    policies.post(policy, "disable")
    live.edit(BY_HAND)
    policies.post(policy, "enable")
    policies.post(policy, "disable")
    assert live.text == BY_HAND


def test_editing_and_rolling_back_an_enabled_policy_apply_it(policies, live):
    policy = policies.enabled()
    assert policies.edit(policy, config=BACKFILLING).json()["config"] == live.text != policy["config"]
    assert policies.post(policy, "rollback", version=policy["version"]).json()["version"] > policy["version"]
    assert live.text == policy["config"]


def test_an_enabled_policy_is_not_deleted_moved_or_left_without_its_cluster(policies, live):
    policy = policies.enabled()
    assert policies.delete(policy).status_code == 409
    assert policies.edit(policy, namespace="research").status_code == 409
    assert "scheduling policy first" in policies.api.delete("/api/v1/clusters/default/").json()["detail"]


def test_a_misspelt_action_never_reaches_the_scheduler(policies, live):
    policy = policies.enabled()
    reply = policies.edit(policy, config=PLAIN.replace("allocate", "allocat"))
    assert reply.status_code == 400 and reply.json()["config"][0].startswith("Line 1:")
    live.edit(PLAIN.replace("allocate", "allocat"))
    assert "allocat" in policies.post(policy, "adopt").json()["detail"]
    assert policies.get(policy, "versions")["count"] == 1


def test_an_argument_that_crashes_the_running_version_is_not_written_under_an_older_template(policies, live):
    reply = policies.post(policies.create(config=CRASHING, volcano_version="1.12"), "enable")
    assert reply.status_code == 409 and "resourceStrategyFitWeight" in reply.json()["detail"]
    assert live.text == UNTIDY


def test_a_newer_template_is_checked_against_the_running_version(policies, install_scheduler):
    live = install_scheduler(image="v1.9.0")
    policy = policies.enabled(namespace=live.namespace, volcano_version="1.15")
    reply = policies.edit(policy, config=PLAIN.replace("allocate", "allocate, gangreclaim"))
    assert reply.status_code == 400 and "Volcano v1.9.0" in reply.json()["config"][0]
    assert live.text == policy["config"]


def test_a_write_is_not_taken_for_a_load(policies, live, install_scheduler):
    status = policies.get(policies.enabled(), "status")
    assert (status["state"], status["load"]) == ("written", "not_confirmed")
    assert "about two minutes" in status["load_detail"]
    pinned = policies.enabled("pinned", namespace=install_scheduler(sub_path=True).namespace)
    assert "subPath" in policies.get(pinned, "status")["load_detail"]
    assert "subPath" in " ".join(policies.get(pinned, "plan")["warnings"])


def test_drift_is_recorded_once_and_blocks_every_write(policies, live, cluster):
    policy, other = policies.enabled(), policies.create("other")
    live.edit(BY_HAND)
    for _ in range(2):
        watch_policies(cluster, None, frozenset())
    assert len([entry for entry in policies.entries() if entry["event"] == "scheduler-config.drifted"]) == 1
    assert "+# tuned by hand" in policies.get(policy, "status")["drift"]
    replies = [policies.edit(policy, config=BACKFILLING), policies.post(policy, "disable"), policies.revert(policy)]
    replies += [policies.post(one, "enable") for one in (policy, other)]
    assert [reply.status_code for reply in replies] == [409] * 5
    assert (live.text, policies.get(policy)["version"]) == (BY_HAND, policy["version"])


def test_adopting_makes_a_version_and_keeps_the_first_original(policies, live):
    policy = policies.enabled()
    assert policies.post(policy, "adopt").status_code == 409
    live.edit(BY_HAND)
    adopted = policies.post(policy, "adopt").json()
    assert "nodeorder" in adopted["config"] and adopted["version"] > policy["version"]
    assert (live.text, policies.get(policy, "status")["state"]) == (BY_HAND, "written")
    policies.post(policy, "disable")
    assert live.text == UNTIDY


def test_adopting_writes_a_correction_so_that_the_version_is_what_runs(policies, live):
    policy = policies.enabled()
    live.edit(PLAIN.replace("gang\n", "gang\n    enablepreemptable: false\n"))
    assert policies.post(policy, "adopt").json()["config"] == live.text
    assert "enablePreemptable" in live.text


def test_reapplying_makes_the_drifted_text_what_is_restored(policies, live):
    policy = policies.enabled()
    live.edit(BACKFILLING + "# first")
    seen = policies.get(policy, "status")["fingerprint"]
    live.edit(BY_HAND)
    assert policies.post(policy, "reapply", fingerprint=seen).status_code == 409
    assert policies.post(policy, "reapply").json()["config"] == live.text
    policies.post(policy, "disable")
    assert live.text == BY_HAND


def test_enabling_editing_and_disabling_are_reverted_from_the_audit_log(policies, live):
    first = policies.enabled()
    policies.edit(first, config=BACKFILLING)
    assert (policies.revert(first).status_code, live.text) == (200, first["config"])
    second = policies.enabled("second", BACKFILLING)
    assert (policies.revert(second).status_code, live.text) == (200, first["config"])
    policies.post(first, "disable")
    assert (policies.revert(first).status_code, live.text) == (200, first["config"])
    assert (policies.revert(first).status_code, live.text) == (200, UNTIDY)


def test_losing_volcano_is_recorded_and_the_policy_can_still_be_let_go(policies, install_scheduler, cluster):
    live = install_scheduler()
    policy = policies.enabled(config=BACKFILLING, namespace=live.namespace)
    live.kube.delete(DEPLOYMENT, "sched", live.namespace)
    watch_policies(cluster, None, frozenset())
    assert policies.entries()[0]["event"] == "scheduler-config.lost"
    assert policies.edit(policy, config=PLAIN).status_code == 409
    live.kube.delete(CONFIG_MAP, live.name, live.namespace)
    assert "without restoring" in policies.post(policy, "disable").json()["detail"]
    assert policies.post(policy, "disable", restore=False).json()["enabled"] is False
    assert policies.entries()[0]["before"]["original"] == PLAIN
    assert policies.delete(policy).status_code == 204


def test_with_the_cluster_down_nothing_is_applied_and_the_pages_open(policies, live, cluster, people, client_as):
    policy = policies.enabled()
    cluster.kubeconfig_path += "-absent"
    cluster.save()
    assert policies.edit(policy, config=BACKFILLING).status_code == 503
    assert policies.api.get(f"{API}{policy['uuid']}/status/").status_code == 503
    assert policies.get(policy) == policy
    pages = client_as(people.admin)
    in_force = pages.get("/admin/ai/manage/schedule-config/in-force?cluster=default")
    assert in_force["Location"].endswith(policy["uuid"])
    assert "could not be read" in pages.get(f"{in_force['Location']}/status").text
