"""Every patch applies to the object that it was made for, and admitting the result changes nothing more."""

import base64
import json
from copy import deepcopy
from dataclasses import replace

import jsonpatch
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from actions.admission.kinds import resource_of
from actions.admission.loading import rehearsal_rules
from actions.admission.patches import patch_between
from actions.admission.review import answer
from actions.admission.stamps import STAMP
from clusters.adapters import ADAPTERS
from clusters.kube import resources
from core.accounts.actor import Actor
from core.errors import Unreachable
from policies.config.services import set_policy
from portal.sandbox import manifests
from priority.services import update_priority

POLICY = """
constraints: {priority_limit: 50}
invariant_config:
  bind_mounts: [{host_path: /srv/datasets, container_path: /datasets, read_only: true}]
  resources: {shm_size: 1073741824}
  environment:
    environment_variables: {cuda: [NCCL_DEBUG=WARN], cpu: [THREADS=2]}
    add_capabilities: [IPC_LOCK]
    pod_spec: {metadata: {annotations: {example.com/owner: platform}}}
"""
BUILDERS = "deployment replica_set stateful_set job cron_job pod volcano_job notebook pytorch_job"
OWNER = {"apiVersion": "apps/v1", "name": "app", "uid": "1", "controller": True}
SEEDED = settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])


class NoCluster:
    def get(self, *_, **__):
        raise Unreachable

    classes = find = get


@pytest.fixture
def rules(db):
    set_policy(Actor.system(), "tasks", POLICY)
    set_policy(Actor.system(), "experiments", POLICY.replace("resources: {", "resources: {priority: 50, "))
    update_priority(Actor.system(), gpu_priority=True, cpu_priority=True)
    return replace(rehearsal_rules(None), enforces=False)


def admitted(manifest, rules, old=None):
    resource = resource_of(manifest)
    request = {"resource": {"group": resource.group, "resource": resource.plural}, "namespace": "ml"}
    request |= {"operation": "UPDATE" if old else "CREATE", "object": deepcopy(manifest), "oldObject": old}
    response = answer(request, rules, NoCluster()).response("uid")
    assert request["object"] == manifest
    return jsonpatch.apply_patch(manifest, json.loads(base64.b64decode(response.get("patch", "W10="))))


@st.composite
def workloads(draw):
    def maybe(**options):
        return {key: value for key, value in options.items() if draw(st.booleans())}

    stamp = draw(st.sampled_from(["{}", "[1]", "{", '{"forcedPriority": 3}', '{"defaultPriority": "gone"}']))
    template = manifests.pod_template(gpus=draw(st.integers(0, 2)), annotations=maybe(**{STAMP: stamp, "a/b~c": "x"}))
    template["spec"] |= maybe(
        priorityClassName=draw(st.sampled_from(["gpuportal-low", "gpuportal-high"])),
        priority=0,
        preemptionPolicy="PreemptLowerPriority",
        volumes=[{"name": "own", "emptyDir": {}}],
        initContainers=[{"name": "fetch", "image": "x"}],
    )
    template["spec"]["containers"][0] |= maybe(
        env=[{"name": "NCCL_DEBUG", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}],
        volumeMounts=[{"name": "own", "mountPath": draw(st.sampled_from(["/datasets", "/dev/shm", "/own"]))}],
        securityContext={"capabilities": {"add": ["NET_RAW"]}},
    )
    manifest = getattr(manifests, draw(st.sampled_from(BUILDERS.split())))("ml", "app", template)
    for holder in ADAPTERS[resource_of(manifest)].pod_metadata_holders(manifest):
        if "kind" not in holder and draw(st.booleans()):
            holder.pop("metadata", None)
    return manifest


@settings(SEEDED, max_examples=300)
@given(workloads())
def test_patches_apply_and_admitting_again_changes_nothing(rules, manifest):
    once = admitted(manifest, rules)
    assert admitted(once, rules) == once
    resource = resource_of(manifest)
    if resource == resources.POD:
        return
    assert admitted(once, rules, old=once) == once

    adapter = ADAPTERS[resource]
    metadata = deepcopy(adapter.pod_metadata_holders(once)[0].get("metadata", {}))
    metadata["ownerReferences"] = [OWNER | {"kind": "ReplicaSet"}]
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": adapter.pod_sets(once)[0].spec}
    shaped = admitted(pod, rules)
    assert admitted(shaped, rules) == shaped
    if adapter.pod_sets(once)[0].gpus.total:
        assert {"name": "NCCL_DEBUG", "value": "WARN"} in shaped["spec"]["containers"][0]["env"]


@settings(SEEDED, max_examples=60)
@given(workloads(), st.sampled_from(["Deployment", "Widget"]))
def test_an_owner_in_between_is_never_patched(rules, manifest, kind):
    if manifest["kind"] == "Pod":
        manifest = manifests.replica_set("ml", "app", manifests.pod_template())
    manifest["metadata"]["ownerReferences"] = [OWNER | {"kind": kind}]
    assert admitted(manifest, rules) == admitted(manifest, rules, old=manifest) == manifest


def test_an_edit_never_adds_a_stamp(rules):
    old = manifests.deployment("ml", "app", manifests.pod_template())
    assert admitted(admitted(old, rules), rules, old=old)["spec"]["template"]["metadata"].get("annotations", {}) == {}


KEYS = st.text("a/~01", max_size=3)
VALUES = st.recursive(
    st.none() | KEYS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3)
)


@settings(SEEDED, max_examples=300)
@given(st.dictionaries(KEYS, VALUES, max_size=4), st.dictionaries(KEYS, VALUES, max_size=4))
def test_the_patch_between_any_two_objects_turns_one_into_the_other(old, new):
    assert jsonpatch.apply_patch(old, patch_between(old, new)) == new


def test_scaling_up_passes_with_a_warning_when_the_parent_cannot_be_read(rules):
    request = {"resource": {"group": "apps", "resource": "deployments"}, "subResource": "scale", "name": "app"}
    request |= {"namespace": "ml", "oldObject": {"spec": {}}, "object": {"spec": {"replicas": 9}}}
    result = answer(request, rules, NoCluster())
    assert result.allowed and "could not be read in time" in result.warnings[0]
    assert not answer(request | {"oldObject": {"spec": {"replicas": 10}}}, rules, NoCluster()).warnings
