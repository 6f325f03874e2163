"""What stands in the way of sharing, and what is written to NVIDIA's ConfigMaps."""

import json
from dataclasses import replace

import msgspec
import pytest
import yaml

from actions.proposals.sharing import repartition, resize_obstacle, resize_of, time_slice
from actions.steps.base import from_json
from actions.steps.drain import Drain
from actions.steps.gpu_configs import parsed, with_mig_entries
from clusters.adapters.base import WorkloadType
from clusters.adapters.steps.base import Ref
from clusters.kube.resources import DEPLOYMENT, JOB, NODE, NOTEBOOK, STATEFUL_SET
from clusters.nodes.fleet import Host
from clusters.nodes.gpu_operator import MIG_CONFIG, MIG_STATE, PLUGIN_CONFIG, REPLICAS, SHARED_GPU, Configs, GpuOperator
from clusters.placement.fit import Node
from clusters.pods.pod import Gpus
from clusters.workloads.snapshot import Status, Workload
from portal.sandbox import manifests

SLICE = "nvidia.com/mig-1g.5gb"
TUNED = {"version": "v1", "flags": {"plugin": {"deviceIDStrategy": "index"}}}
MPS = {"version": "v1", "sharing": {"mps": {"resources": [{"name": "nvidia.com/gpu", "replicas": 2}]}}}
OPERATOR = GpuOperator(
    "mixed", Configs("nv", "mig", {"own": []}), Configs("nv", "plugin", {"tuned": TUNED, "mps": MPS})
)
BUILDERS = {
    DEPLOYMENT: manifests.deployment,
    STATEFUL_SET: manifests.stateful_set,
    NOTEBOOK: manifests.notebook,
    JOB: manifests.job,
}


def host(labels=None, allocatable=None):
    manifest = manifests.gpu_node("n", gpus=3, model="NVIDIA-A100-SXM4-40GB", labels=labels, allocatable=allocatable)
    return Host(Ref(NODE, "", "n", "uid"), Node.empty(manifest))


def workload(kind=DEPLOYMENT, template=None, **options):
    manifest = BUILDERS[kind]("team", "app", template or manifests.pod_template(), **options)
    return Workload(
        Ref(kind, "team", "app", "u"), WorkloadType.INFERENCE_SERVICE, Status.RUNNING, (), Gpus(1)
    ), manifest


@pytest.mark.parametrize(
    ("kind", "options", "why"),
    [
        (JOB, {}, "what a Job asks for"),
        (DEPLOYMENT, {"annotations": {"argocd.argoproj.io/tracking-id": "x"}}, "Argo CD manages"),
        (DEPLOYMENT, {"labels": {"app.kubernetes.io/instance": "x"}}, "Argo CD or Helm"),
        (NOTEBOOK, {"labels": {"kustomize.toolkit.fluxcd.io/name": "x"}}, "Flux"),
        (STATEFUL_SET, {"annotations": {"meta.helm.sh/release-name": "x"}}, "Helm"),
        (DEPLOYMENT, {"paused": True}, "paused"),
        (STATEFUL_SET, {"updateStrategy": {"type": "OnDelete"}}, "update strategy"),
        (STATEFUL_SET, {"updateStrategy": {"rollingUpdate": {"partition": 1}}}, "update strategy"),
        (DEPLOYMENT, {"template": manifests.pod_template(gpus=2)}, "exactly one"),
        (
            DEPLOYMENT,
            {"template": manifests.pod_template(initContainers=manifests.pod_template()["spec"]["containers"])},
            "init container",
        ),
    ],
)
def test_a_request_that_would_not_hold_is_not_changed(kind, options, why):
    assert why in resize_obstacle(*workload(kind, **options))


@pytest.mark.parametrize("kind", [DEPLOYMENT, STATEFUL_SET, NOTEBOOK])
def test_plain_workloads_can_be_resized(kind):
    assert resize_obstacle(*workload(kind)) == ""


@pytest.mark.parametrize(
    ("operator", "node", "why"),
    [
        (replace(OPERATOR, mig_strategy="single"), host(), "mixed strategy, and n has single"),
        (OPERATOR, host({"nvidia.com/mig.strategy": "single"}), "mixed strategy"),
        (OPERATOR, host({"nvidia.com/mig.capable": "false"}), "no MIG manager"),
        (OPERATOR, host({MIG_STATE: "pending"}), "still working"),
        (OPERATOR, host({REPLICAS: "4"}), "time-slicing"),
        (OPERATOR, host({MIG_CONFIG: "all-balanced"}), "Add it to ConfigMap mig"),
        (OPERATOR, host(allocatable={SLICE: "7"}), "rollback would fail"),
    ],
)
def test_a_repartition_is_blocked_with_its_remedy(operator, node, why):
    assert why in operator.mig_obstacle(node)


def test_an_old_failure_or_a_known_layout_blocks_no_repartition():
    assert OPERATOR.mig_obstacle(host({MIG_STATE: "failed", MIG_CONFIG: "own"}, {SLICE: "7"})) == ""


@pytest.mark.parametrize(("key", "why"), [("unknown", "Add it to ConfigMap plugin"), ("mps", "in another way")])
def test_time_slicing_never_replaces_a_config_that_it_cannot_keep(key, why):
    assert why in OPERATOR.time_slicing_obstacle(host({PLUGIN_CONFIG: key}))


def test_a_layout_covers_every_card_and_is_named_by_its_content():
    def entry(layout):
        return repartition(OPERATOR, host(), layout, []).steps[0]

    added = entry([("1g.5gb", "2g.10gb", "1g.5gb")])

    assert json.loads(added.entry) == [
        {"devices": [0], "mig-enabled": True, "mig-devices": {"1g.5gb": 2, "2g.10gb": 1}},
        {"devices": [1, 2], "mig-enabled": False},
    ]
    assert added.key == entry([("2g.10gb", "1g.5gb", "1g.5gb"), ()]).key != entry([("1g.5gb",)]).key


def test_time_slicing_keeps_the_nodes_other_settings_and_always_renames():
    added = time_slice(OPERATOR, host({PLUGIN_CONFIG: "tuned"}), 4, []).steps[0]

    slicing = {"renameByDefault": True, "failRequestsGreaterThanOne": True}
    resources = [{"name": "nvidia.com/gpu", "replicas": 4}]
    assert json.loads(added.entry) == TUNED | {"sharing": {"timeSlicing": slicing | {"resources": resources}}}


def test_a_node_that_already_offers_what_is_needed_is_not_drained():
    shared = host({REPLICAS: "4"}, {"nvidia.com/gpu": "0", SHARED_GPU: "12"})
    resizes = [resize_of(*workload(), SHARED_GPU)]

    def drains(replicas):
        return any(isinstance(step, Drain) for step in time_slice(OPERATOR, shared, replicas, resizes).steps)

    assert (drains(4), drains(2)) == (False, True)


def test_steps_are_read_back_as_they_were_stored():
    procedure = repartition(OPERATOR, host(), [("1g.5gb",)], [resize_of(*workload(), SLICE)])
    steps = procedure.steps + procedure.undo

    assert from_json(json.loads(msgspec.json.encode(steps))) == steps


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (
            "version: v1\nmig-configs:  # Ours\n\n    # By hand\n    own:\n    - {device-filter: 0x20B010DE}\n",
            "# By hand",
        ),
        ('{"version": "v1", "mig-configs": {"own": []}}', "own"),
    ],
)
def test_a_new_layout_leaves_the_rest_of_the_file_as_it_was(text, kept):
    written, expected = with_mig_entries(text, {"new": [{"devices": [0]}]}), yaml.safe_load(text)

    expected["mig-configs"]["new"] = [{"devices": [0]}]
    assert yaml.safe_load(written) == expected and kept in written


def test_a_config_is_read_as_nvidias_programs_do_and_within_bounds():
    levels = "".join(f"a{level}: &a{level} [{f'*a{level - 1}, ' * 9}]\n" for level in range(1, 30))
    assert parsed("a0: &a0 x\n" + levels) is None
    assert parsed("mig-enabled: no") == {"mig-enabled": False}
