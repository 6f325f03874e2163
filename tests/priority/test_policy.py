from importlib import import_module

import pytest
from django.apps import apps

from clusters.connections.models import Cluster, Connection
from clusters.kube.resources import PRIORITY_CLASS
from core.accounts.actor import Actor
from core.audit.models import Entry
from priority.models import PriorityPolicy, summary
from priority.services import revert_priority, update_priority

URL = "/api/v1/priority/"
ALL_LOW = {"container_instance": "low", "inference_service": "low", "custom_service": "low"}


@pytest.fixture
def api(people, api_as):
    return api_as(people.admin)


def our_classes(kube):
    listed = {item["metadata"]["name"]: item for item in kube.list(PRIORITY_CLASS)}
    return {name: (item["value"], item["preemptionPolicy"]) for name, item in listed.items() if "gpuportal" in name}


def test_both_switches_start_off_and_reading_writes_nothing(people, api_as):
    assert api_as(people.member).get(URL).json() == {
        **{"gpu_priority": False, "cpu_priority": False, "defaults": ALL_LOW, "version": 1, "warnings": []},
        **{"high_label": "High", "low_label": "Low", "high_value": 90, "low_value": 0},
    }
    assert not PriorityPolicy.objects.exists()


def test_defaults_are_patched_key_by_key(api):
    api.patch(URL, {"defaults": {"inference_service": "high"}})
    reply = api.patch(URL, {"defaults": {"custom_service": "high"}}).json()
    assert reply["defaults"] == ALL_LOW | {"inference_service": "high", "custom_service": "high"}
    assert api.get(URL).json() == reply


def test_a_reply_sent_back_changes_nothing(api):
    assert api.patch(URL, api.get(URL).json()).json()["version"] == 1
    assert not Entry.objects.exists()


@pytest.mark.parametrize(
    ("field", "value", "says"),
    [
        ("high_label", "  ", "blank"),
        ("high_label", " low ", "different names"),
        ("low_label", "High", "different names"),
        ("low_label", "x" * 31, "30 characters"),
        ("low_label", "a\x07b", "plain text"),
        ("defaults", {"training_job": "high"}, "training_job has no default"),
        ("defaults", {"custom_service": "urgent"}, "high or low"),
        ("defaults", {"custom_service": ["high"]}, "high or low"),
        ("defaults", ["high"], "for each type"),
        ("defaults", None, "null"),
        ("high_value", 0, "must be above"),
        ("low_value", 90, "must be above"),
        ("high_value", 10**9 + 1, "1000000000"),
        ("gpu_priority", "maybe", "boolean"),
        ("colour", "red", "Unknown field"),
    ],
)
def test_bad_input_names_its_field_and_saves_nothing(api, field, value, says):
    reply = api.patch(URL, {"cpu_priority": True, field: value})
    assert reply.status_code == 400
    assert says in " ".join(reply.json()[field])
    assert not PriorityPolicy.current().cpu_priority


def test_the_names_can_be_swapped_in_one_edit(api):
    assert api.patch(URL, {"high_label": "Low", "low_label": "High"}).status_code == 200


def test_an_edit_of_a_stale_version_is_a_conflict(api):
    assert api.patch(URL, {"high_label": "Urgent", "version": 1}).json()["version"] == 2
    assert api.patch(URL, {"high_label": "First", "version": 1}).status_code == 409
    assert PriorityPolicy.current().high_label == "Urgent"


def test_a_change_is_audited_without_the_old_name_and_can_be_reverted(api):
    before = api.get(URL).json()
    api.patch(URL, {"gpu_priority": True, "high_label": "Urgent", "defaults": {"inference_service": "high"}})
    entry = Entry.objects.get()
    assert entry.summary == (
        "Turned GPU priority on. Made the upper priority level the default for inference services. "
        "Renamed the upper priority level."
    )
    assert (entry.before["high_label"], entry.after["high_label"]) == (None, "Urgent")
    assert api.post(f"/api/v1/audit/{entry.uuid}/revert/").status_code < 300
    assert api.get(URL).json() == before | {"version": 3}


def test_options_give_the_choices_and_the_default_for_a_type(people, api, api_as):
    api.patch(URL, {"gpu_priority": True, "high_label": "Urgent", "defaults": {"inference_service": "high"}})

    def options(query):
        return api_as(people.member).get(f"{URL}options/?{query}").json()

    assert options("type=inference_service&gpu=true") == {
        "enabled": True,
        "default": "high",
        "choices": [
            {"value": "high", "label": "Urgent", "priority_class": "gpuportal-high", "priority_value": 90},
            {"value": "low", "label": "Low", "priority_class": "gpuportal-low", "priority_value": 0},
        ],
    }
    assert options("type=container_instance&gpu=1")["default"] == "low"
    assert options("type=training_job")["default"] is None
    assert options("type=inference_service&gpu=false") == {"enabled": False, "default": None, "choices": []}
    assert set(options("type=shell&gpu=perhaps")) == {"type", "gpu"}


def test_the_summary_follows_the_switches_and_names(db):
    assert summary().startswith("Off")
    update_priority(Actor.system(), cpu_priority=True, low_label="Normal")
    assert summary() == "On for CPU workloads. The default is Normal."
    update_priority(Actor.system(), gpu_priority=True, high_label="Urgent", defaults={"inference_service": "high"})
    assert summary() == "On for GPU and CPU workloads. The default is Urgent for inference services, otherwise Normal."


@pytest.mark.real
def test_a_switch_makes_the_two_classes_and_they_follow_the_values_but_not_the_names(api, cluster, kube):
    api.patch(URL, {"defaults": {"custom_service": "high"}})
    assert our_classes(kube) == {}
    assert api.patch(URL, {"cpu_priority": True}).json()["warnings"] == ["Not enforced in default: admission is off."]
    assert our_classes(kube) == {"gpuportal-high": (90, "PreemptLowerPriority"), "gpuportal-low": (0, "Never")}
    api.patch(URL, {"high_label": "Urgent", "low_value": -5})
    api.patch(URL, {"cpu_priority": False})
    assert our_classes(kube) == {"gpuportal-high": (90, "PreemptLowerPriority"), "gpuportal-low": (-5, "Never")}


def test_a_cluster_that_is_down_gives_a_warning_and_the_policy_is_saved(api, tmp_path):
    Cluster.objects.create(name="east", connection=Connection.FILE, kubeconfig_path=str(tmp_path / "absent"))
    reply = api.patch(URL, {"gpu_priority": True})
    assert "In east: Its PriorityClasses could not be written" in reply.json()["warnings"][0]
    assert PriorityPolicy.current().gpu_priority


def test_a_lower_level_above_work_without_a_class_is_saved_as_0_with_a_warning(api):
    reply = api.patch(URL, {"low_value": 10}).json()
    assert (reply["low_value"], "saved as 0" in reply["warnings"][0]) == (0, True)


def test_a_stored_value_of_10_is_migrated_and_its_audit_entry_can_still_be_reverted(api):
    api.patch(URL, {"high_label": "Urgent"})
    entry = Entry.objects.get()
    entry.before["low_value"] = entry.after["low_value"] = 10
    PriorityPolicy.objects.update(low_value=10)
    import_module("priority.migrations.0002_low_does_not_outrank").lower(apps, None)
    assert PriorityPolicy.current().low_value == 0
    revert_priority(Actor.system(), entry)
    assert (PriorityPolicy.current().high_label, PriorityPolicy.current().low_value) == ("High", 0)


@pytest.mark.real
@pytest.mark.parametrize(("is_on", "cluster_default", "low"), [(True, None, 0), (False, 50, 0), (True, -20, -20)])
def test_a_pass_lowers_a_class_that_outranks_work_without_one(api, kube, pipeline, is_on, cluster_default, low):
    PriorityPolicy.objects.create(pk=1, gpu_priority=is_on, low_value=10, version=3)
    metadata = {"name": "gpuportal-low", "labels": {"gpuportal/managed": "true"}}
    kube.create(PRIORITY_CLASS, {"metadata": metadata, "value": 10, "preemptionPolicy": "Never"})
    if cluster_default:
        kube.create(PRIORITY_CLASS, {"metadata": {"name": "usual"}, "value": cluster_default, "globalDefault": True})
    pipeline.run_pass()
    assert our_classes(kube)["gpuportal-low"] == (low, "Never")
    assert ("gpuportal-high" in our_classes(kube)) == is_on

    [ranking] = api.get(f"{URL}ranking/").json()["rankings"]
    can_evict = {rank["label"]: rank["can_evict"] for rank in ranking["ranks"]}
    assert (ranking["clusters"], can_evict["Low"]) == (["default"], [])
    assert {"Low", "Work without a class"} <= set(can_evict["High"])
    assert can_evict["Work without a class"] == (["Low"] if cluster_default == 50 else [])
