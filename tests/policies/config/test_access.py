from importlib import import_module

import pytest
from django.apps import apps

from actions.admission.steps import rule_on
from actions.admission.subject import Classes, Priority, Subject
from clusters.adapters.base import WorkloadType
from clusters.connections.models import Cluster, Connection
from clusters.kube.resources import JOB
from core.accounts.actor import Actor
from core.documents.credentials import HIDDEN
from policies.config.admission import config_step
from policies.config.models import PolicyVersion
from policies.config.scopes import count_in_force
from portal.sandbox import manifests
from priority.services import update_priority
from tests.policies.config.calls import GLOBAL, MOUNT, PAGE, RESEARCH, VISION, Calls, forcing, slots

SECRETS = """\
# The password is s3cret-1
invariant_config:
  environment:
    registry_auth: {username: robot, password: s3cret-1}
    environment_variables: [HF_TOKEN=s3cret-2, NCCL_DEBUG=WARN]
  checkpoint_storage: {type: s3, bucket: models, access_key: s3cret-3, secret_key: s3cret-4}
"""
STORAGE = {"type": "s3", "bucket": "models", "secret_key": "s3cret"}
WORKSPACE = "/api/v1/workspaces/research/"


def test_a_workspace_admin_writes_only_their_own_policy(admin, lead, member, people):
    admin.save(VISION, slots(1))
    assert [lead.put(where, slots(2)).status_code for where in (RESEARCH, GLOBAL, VISION)] == [200, 403, 404]
    assert member.put(RESEARCH, slots(9)).status_code == member.delete(RESEARCH).status_code == 403
    assert member.revert_last().status_code == 403
    assert member.get(RESEARCH).json() == slots(2)
    assert {member.get(f"{VISION}{part}").status_code for part in ("", "/effective", "/versions")} == {404}
    assert [count_in_force(Actor.person(user)) for user in (people.viewer, people.member)] == [2, 1]
    assert lead.revert_last().status_code == 200


@pytest.mark.parametrize(
    "privileged",
    [
        {"bind_mounts": [MOUNT]},
        {"resources": {"devices": ["/dev/a:/dev/a"]}},
        {"environment": {"add_capabilities": ["SYS_ADMIN"]}},
        {"environment": {"pod_spec": {"spec": {"hostNetwork": True}}}},
    ],
)
def test_a_workspace_admin_can_only_leave_privileged_keys_as_they_are(admin, lead, privileged):
    assert lead.put(RESEARCH, forcing(**privileged)).status_code == 403
    admin.save(RESEARCH, slots(1))
    admin.save(RESEARCH, forcing(**privileged))
    removals = [lead.put(RESEARCH, slots(2)), lead.delete(RESEARCH), lead.restore(RESEARCH, 1), lead.revert_last()]
    assert {reply.status_code for reply in removals} == {403}
    lead.save(RESEARCH, forcing(**privileged) | slots(2))
    admin.delete(RESEARCH)
    assert lead.restore(RESEARCH, 2).status_code == lead.revert_last().status_code == 403


def priority(value):
    return forcing(resources={"priority": value})


def class_values(default=0):
    classes = Classes({"usual": default}, "usual")
    return {one.name: one.value_among(classes) for one in config_step(None).priority_classes()}


def forced_in(workspace):
    job = Subject(JOB, workspace, workspace, WorkloadType.TRAINING_JOB, WorkloadType.TRAINING_JOB, gpus=1)
    return rule_on(job, [config_step(None)]).forced_priority


def test_a_workspace_admin_forces_no_more_than_the_upper_level_and_nothing_while_priority_is_off(admin, lead):
    assert "while GPU priority is off" in lead.put(RESEARCH, priority(20)).text
    update_priority(Actor.system(), gpu_priority=True)
    reply = lead.put(RESEARCH, priority(99))
    assert reply.status_code == 400 and "more than 90" in reply.json()["invariant_config.resources.priority"][0]
    lead.save(RESEARCH, priority(90))

    admin.save(RESEARCH, priority(95))
    lead.save(RESEARCH, priority(95) | slots(2))
    assert class_values() == {"gpuportal-90": 90, "gpuportal-95": 95}
    assert lead.put(RESEARCH, slots(2)).status_code == 403
    lead.save(RESEARCH, priority(90) | slots(2))
    assert lead.restore(RESEARCH, 2).status_code == 400
    assert lead.revert_last().status_code == 409


def test_a_workspace_admins_limit_makes_no_class_above_the_upper_level(lead):
    lead.save(RESEARCH, {"constraints": {"priority_limit": 99}})
    assert class_values() == {"gpuportal-99": 0}
    update_priority(Actor.system(), gpu_priority=True, high_value=70)
    assert class_values() == {"gpuportal-99": 70}


def test_a_stored_priority_keeps_its_value_only_if_a_platform_admin_wrote_it(admin, people):
    update_priority(Actor.system(), gpu_priority=True)
    admin.save(RESEARCH, priority(99))
    PolicyVersion.objects.update(author=people.workspace_admin.username)
    admin.save(RESEARCH, priority(99) | slots(2))
    admin.save(VISION, priority(98))
    admin.save("global/tasks", priority(97))
    PolicyVersion.objects.update(by_admin=False)
    import_module("policies.config.migrations.0002_version_by_admin").mark(apps, None)
    assert class_values() == {"gpuportal-97": 97, "gpuportal-98": 98, "gpuportal-99": 90, "gpuportal-capped": 90}


def test_a_platform_admins_limit_makes_no_class_above_the_defaults_that_it_lowers(admin):
    admin.save("global/experiments", {"constraints": {"priority_limit": 99}})
    assert [class_values(default)["gpuportal-99"] for default in (0, 50, 1000)] == [0, 50, 99]
    update_priority(Actor.system(), cpu_priority=True)
    assert class_values() == {"gpuportal-99": 90}


def test_the_same_number_from_a_platform_admin_does_not_lift_a_workspaces_cap(admin, lead):
    update_priority(Actor.system(), gpu_priority=True, high_value=99)
    lead.save(RESEARCH, priority(99))
    update_priority(Actor.system(), high_value=70)
    admin.save(RESEARCH, priority(99) | {"constraints": {"priority_limit": 99}})
    assert class_values() == {"gpuportal-99": 70, "gpuportal-capped": 70}
    admin.save(VISION, priority(99))
    assert forced_in("research") == Priority("gpuportal-capped", 70)
    assert forced_in("vision") == Priority("gpuportal-99", 99)


def test_a_workspace_admin_cannot_change_a_mount(admin, lead):
    admin.save(RESEARCH, forcing(bind_mounts=[MOUNT]))
    reply = lead.put(RESEARCH, forcing(bind_mounts=[MOUNT | {"host_path": "/etc"}]))
    assert (reply.status_code, "invariant_config.bind_mounts" in reply.json()["detail"]) == (403, True)


def test_credentials_are_shown_only_to_those_who_may_write_the_policy(admin, lead, people, api_as, client_as):
    admin.save(GLOBAL, SECRETS)
    assert admin.get(GLOBAL, "format=yaml").text == SECRETS
    job = manifests.job("research", "train", manifests.pod_template(gpus=1))
    for user in (people.workspace_admin, people.viewer):
        calls, pages = Calls(api_as(user)), client_as(user)
        replies = [
            *(calls.get(where) for where in (GLOBAL, f"{GLOBAL}/versions", f"{RESEARCH}/effective")),
            calls.get(GLOBAL, "format=yaml"),
            calls.check(workload_type="experiments", config={}),
            calls.check(manifest=job),
            *(pages.get(address) for address in (PAGE, f"{PAGE}/download")),
            admin.api.get("/api/v1/audit/"),
        ]
        for reply in replies:
            assert "s3cret" not in reply.text and "NCCL_DEBUG" in reply.text, reply.request
    copied = lead.put(RESEARCH, lead.get(GLOBAL, "format=yaml").text)
    assert (copied.status_code, "Line 5" in copied.text) == (400, True)


def test_a_check_gives_the_callers_own_credentials_back(member):
    config = {"checkpoint_storage": STORAGE}
    assert member.check(workload_type="experiments", config=config).json()["config"] == config


def test_a_workspace_role_learns_nothing_of_a_clusters_trouble(admin, lead):
    Cluster.objects.create(name="east", connection=Connection.FILE, kubeconfig_path="/absent/config")
    document = {"constraints": {"priority_limit": 30}}
    assert "PriorityClasses could not be written" in admin.save(RESEARCH, document)["warnings"][0]
    assert lead.save(RESEARCH, document)["warnings"] == [
        "A cluster's priority classes are not up to date yet. A platform admin can see why.",
        "Not enforced in east.",
    ]
    assert lead.put(RESEARCH, document, "dry_run=1").json()["unchecked_clusters"] == ["east"]


def test_a_workspace_role_sees_only_its_own_exempt_namespaces(admin, member, client_as, people):
    field = "config_policy_exempt_namespaces"
    assert list(admin.api.patch("/api/v1/settings/", {field: ["Not A Name"]}).json()) == [field]
    admin.api.patch("/api/v1/settings/", {field: ["vision", "research"]})
    assert member.api.get("/api/v1/settings/").json()[field] == ["research"]
    assert "vision" not in client_as(people.member).get("/admin/ai/settings").text


def test_a_workspaces_storage_is_validated_and_its_keys_are_never_shown(admin, people):
    for bad in ({"type": "floppy"}, "s3", [], STORAGE | {"secret_key": HIDDEN}):
        assert list(admin.api.patch(WORKSPACE, {"checkpoint_storage": bad}).json()) == ["checkpoint_storage"]
    shown = admin.api.patch(WORKSPACE, {"checkpoint_storage": STORAGE}).json()
    assert shown["checkpoint_storage"] == STORAGE | {"secret_key": HIDDEN}
    assert admin.api.put(WORKSPACE, shown).json()["version"] == shown["version"]
    admin.api.patch(WORKSPACE, {"checkpoint_storage": STORAGE | {"secret_key": "s3cret-rotated"}})
    assert "s3cret" not in admin.api.get("/api/v1/audit/").text
    assert admin.revert_last().status_code == 409
    people.research.refresh_from_db()
    assert people.research.checkpoint_storage["secret_key"] == "s3cret-rotated"
