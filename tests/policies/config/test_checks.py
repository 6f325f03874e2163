from copy import deepcopy

import pytest

from core.accounts.models import Namespace
from core.documents.yaml_writer import as_yaml
from portal.sandbox import manifests
from tests.policies.config.calls import GLOBAL, MOUNT, RESEARCH, VISION, Calls, forcing, slots


def volcano_job(namespace="research"):
    return manifests.volcano_job(namespace, "train", manifests.pod_template(gpus=2), replicas=4)


def test_the_effective_policy_names_each_values_source(admin, member):
    admin.save(GLOBAL, slots(4))
    admin.save(RESEARCH, {"constraints": {"priority_limit": 20, "resources": {"max_slots": 2}}})
    assert member.get(f"{RESEARCH}/effective").json() == {
        "constraints": {"priority_limit": 20, "resources": {"max_slots": 4}},
        "sources": {"constraints.priority_limit": "workspace", "constraints.resources.max_slots": "global"},
    }
    admin.api.patch("/api/v1/settings/", {"workspaces_may_tighten_limits": True})
    assert member.get(f"{RESEARCH}/effective").json()["constraints"]["resources"] == {"max_slots": 2}


def test_a_workspaces_storage_gives_way_to_the_user_and_both_to_an_invariant(admin):
    def bucket(config):
        reply = admin.check(workload_type="experiments", workspace="research", config=config)
        return reply.json()["config"]["checkpoint_storage"]["bucket"]

    admin.api.patch("/api/v1/workspaces/research/", {"checkpoint_storage": {"type": "s3", "bucket": "default"}})
    own = "checkpoint_storage: {type: s3, bucket: own}"
    assert (bucket({}), bucket(own)) == ("default", "own")
    admin.save(GLOBAL, forcing(checkpoint_storage={"type": "s3", "bucket": "forced"}))
    assert bucket(own) == "forced"


def test_a_manifest_is_judged_with_no_cluster_and_a_read_only_token(admin, people, api_as):
    admin.save(RESEARCH, slots(4) | forcing(bind_mounts=[MOUNT]))
    reader = Calls(api_as(people.member, read_only=True))
    reply = reader.check(workload_type="tasks", manifest=as_yaml(volcano_job())).json()
    assert reply["reasons"] == ["8 GPUs requested, the limit for experiments in workspace research is 4"]
    container = reply["manifest"]["spec"]["tasks"][0]["template"]["spec"]["containers"][0]
    assert (reply["allowed"], container["volumeMounts"][0]["mountPath"]) == (False, "/datasets")


def test_a_named_workspace_stands_in_for_the_namespace(admin):
    admin.save(VISION, slots(4))
    assert admin.check(manifest=volcano_job()).json()["allowed"]
    for namespace in ("research", "kube-system", None):
        assert not admin.check(manifest=volcano_job(namespace), workspace="vision").json()["allowed"]


def test_an_exempt_namespace_is_not_limited(admin):
    admin.save(GLOBAL, slots(4))
    admin.api.patch("/api/v1/settings/", {"config_policy_exempt_namespaces": ["research"]})
    assert [admin.check(manifest=volcano_job(name)).json()["allowed"] for name in ("research", "vision")] == [
        True,
        False,
    ]


def test_a_member_cannot_check_in_another_workspace(member):
    assert list(member.check(workload_type="tasks", workspace="vision", config={}).json()) == ["workspace"]
    assert list(member.check(manifest=volcano_job("vision")).json()) == ["manifest"]


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"workload_type": "tasks"}, "non_field_errors"),
        ({"config": {}}, "workload_type"),
        ({"workload_type": "tasks", "config": "a: [1"}, "config"),
        ({"workload_type": "tasks", "config": [1]}, "config"),
        ({"manifest": {"apiVersion": "v1", "kind": "ConfigMap"}}, "manifest"),
        ({"manifest": {"apiVersion": "batch/v1", "kind": "Job"}}, "manifest"),
        ({"manifest": {"apiVersion": 1, "kind": []}}, "manifest"),
        ({"manifest": {}, "priority_order": "lower_wins"}, "priority_order"),
    ],
)
def test_a_bad_check_names_its_field(admin, body, field):
    reply = admin.check(**body)
    assert (reply.status_code, list(reply.json())) == (400, [field])


def test_no_odd_value_in_a_manifest_is_a_server_error(admin):
    def places(value, at=()):
        keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
        for key in keys:
            yield (*at, key)
            yield from places(value[key], (*at, key))

    admin.save(GLOBAL, slots(4) | forcing(bind_mounts=[MOUNT], labels=["a=b"], resources={"priority": 5}))
    statuses = set()
    for *parents, last in places(volcano_job()):
        for odd in (None, "x", 1e308, 10**400, [[1]], {"a": 1}):
            holder = manifest = deepcopy(volcano_job())
            for key in parents:
                holder = holder[key]
            holder[last] = odd
            statuses.add(admin.check(manifest=manifest).status_code)
    assert statuses == {200, 400}


def test_a_dry_run_lists_the_running_work_in_its_scope_that_would_not_pass(admin, lead, people, cluster, work):
    def failing(calls, where):
        listed = calls.put(where, slots(1), "dry_run=true").json()["would_not_pass"]
        return [(one["name"], one["reasons"]) for one in listed if one["namespace"] == work.namespace]

    work.start("large", replicas=2)
    work.start("small")
    assert failing(admin, "global/tasks") == [("large", ["2 GPUs requested, the global limit for tasks is 1"])]
    admin.save("global/tasks", slots(1))
    assert failing(admin, GLOBAL) == failing(lead, "workspaces/research/tasks") == []
    Namespace.objects.create(name=work.namespace, workspace=people.research)
    assert [name for name, _ in failing(lead, "workspaces/research/tasks")] == ["large"]
