"""The steps of sharing one at a time, and the sandbox's stand-ins for NVIDIA's programs."""

import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest
import time_machine

from actions.planning.gpu_operator import config_maps_in_use, read_gpu_operator
from actions.proposals.sharing import Resize, repartition, time_slice
from actions.steps.drain import Cordon, Drain
from actions.steps.gpu_configs import AddPluginConfig
from actions.steps.gpu_requests import MoveRequest, MoveRequestBack
from actions.steps.gpu_switch import SwitchBack, SwitchOver
from clusters.adapters.steps.base import Ref, Run
from clusters.kube.resources import CONFIG_MAP, DEPLOYMENT, GPU_OPERATOR_POLICY, NODE, POD
from clusters.nodes.fleet import Host
from clusters.nodes.gpu_operator import MIG_STATE, SHARED_GPU
from clusters.placement.fit import Node
from core.errors import Conflict
from portal.sandbox import manifests
from portal.sandbox.cluster import gpu_operator
from portal.sandbox.profiles import MEMORY_MIB, USAGE
from portal.sandbox.telemetry import Telemetry
from tests.support import wait_until

GPU, SLICE, NAME = "nvidia.com/gpu", "nvidia.com/mig-1g.5gb", "to-share"


@pytest.fixture
def run(sandbox_cluster):
    kube, memory = sandbox_cluster.kube, {}
    gpu_operator.install(kube)

    def read_host(name):
        node = kube.get(NODE, name)
        return Host(Ref.to(NODE, node), Node.empty(node))

    manifests.add_node(kube, manifests.gpu_node(NAME, gpus=2, model="NVIDIA-A100-SXM4-40GB"))
    yield Run("action", kube, Mock(), read_host, memory, memory.__setitem__)
    kube.delete(NODE, NAME)
    kube.delete(GPU_OPERATOR_POLICY, gpu_operator.POLICY)


def carry_out(run, steps):
    def is_done(step):
        try:
            return not step.advance(run)
        except Exception as error:
            # The stand-ins write to the node too.
            if getattr(error, "status", 0) != 409:
                raise
            return False

    for step in steps:
        wait_until(lambda step=step: is_done(step), what=step.describe())


def slicing(run, *layout):
    return repartition(read_gpu_operator(run.kube), run.read_host(NAME), layout, [])


def start_pod(run, namespace, name, **options):
    template = manifests.pod_template(nodeName=NAME, started_at=datetime.now(UTC) - timedelta(minutes=2), **options)
    manifests.apply(run.kube, manifests.pod(namespace, name, template))
    wait_until(lambda: run.kube.get(POD, name, namespace)["status"]["phase"] == "Running")


def test_an_undo_leaves_a_node_alone_whose_label_was_never_set(run):
    undo, kube = slicing(run, ["1g.5gb"]).undo, Mock(wraps=run.kube)

    carry_out(replace(run, kube=kube), undo)

    assert {call[0] for call in kube.method_calls} == {"get"}


def test_an_old_failure_is_not_taken_for_an_answer_and_a_changed_label_stops_the_revert(run):
    run.kube.patch(NODE, NAME, "", {"metadata": {"labels": {MIG_STATE: "failed"}}})
    first = slicing(run, ["1g.5gb"] * 7)
    (back,) = (step for step in first.undo if isinstance(step, SwitchBack))

    carry_out(run, first.steps)
    assert run.read_host(NAME).node.labels[f"{SLICE}.count"] == "7" and back.obstacle(run) == ""

    run.memory.clear()
    carry_out(run, slicing(run, ["2g.10gb"]).steps)
    assert "has changed since" in back.obstacle(run)


@pytest.mark.parametrize(("profiles", "is_in_use"), [(["3g.20gb", "3g.20gb", "1g.5gb"], False), (["1g.5gb"], True)])
def test_the_manager_fails_on_a_layout_that_does_not_fit_or_a_gpu_in_use(run, namespace, profiles, is_in_use):
    if is_in_use:
        start_pod(run, namespace, "holder")

    with pytest.raises(Conflict, match="MIG manager failed"):
        carry_out(run, slicing(run, profiles).steps)
    assert SLICE not in run.read_host(NAME).node.allocatable


@pytest.mark.real
def test_a_drain_waits_for_a_gpu_pod_that_was_ending_already(run, namespace):
    def hold(*finalizers):
        run.kube.patch(POD, "ending", namespace, {"metadata": {"finalizers": finalizers}})

    start_pod(run, namespace, "ending")
    hold("example.com/slow")
    run.kube.delete(POD, "ending", namespace)
    host = run.read_host(NAME)
    carry_out(run, [Cordon(host.ref)])
    drain = Drain.of(host, only_gpu_pods=True)

    waits = drain.advance(run)
    hold()

    assert waits == f"Waiting for Pod {namespace}/ending to end."
    carry_out(run, [drain])


def test_a_node_that_someone_has_uncordoned_is_not_relabelled(run):
    (switch,) = (step for step in slicing(run, ["1g.5gb"]).steps if isinstance(step, SwitchOver))

    with pytest.raises(Conflict, match="uncordoned"):
        switch.advance(run)


def test_a_new_config_is_given_time_to_reach_the_node(run, namespace):
    run.kube.create(CONFIG_MAP, {"metadata": {"namespace": namespace, "name": "c"}, "data": {"theirs": "x"}})
    step = AddPluginConfig(namespace, "c", "ours", '{"version": "v1"}')

    assert "90 seconds" in step.advance(run)
    assert run.kube.get(CONFIG_MAP, "c", namespace)["data"] == {"theirs": "x", "ours": "version: v1\n"}
    with time_machine.travel(time.time() + 91):
        assert step.advance(run) == ""


def test_a_request_that_someone_has_changed_is_not_put_back(run, namespace):
    stored = manifests.apply(run.kube, manifests.deployment(namespace, "app", manifests.pod_template(), replicas=0))
    resize = Resize(Ref.to(DEPLOYMENT, stored), "main", GPU, SLICE)
    carry_out(run, [MoveRequest(resize)])
    assert MoveRequestBack(resize).obstacle(run) == ""

    theirs = manifests.pod_template(resource="nvidia.com/mig-3g.20gb")["spec"]
    run.kube.patch(DEPLOYMENT, "app", namespace, {"spec": {"template": {"spec": theirs}}})

    assert "has changed since" in MoveRequestBack(resize).obstacle(run)
    carry_out(run, [MoveRequestBack(resize)])
    assert resize.asks(run.kube.get(DEPLOYMENT, "app", namespace), "nvidia.com/mig-3g.20gb")


@pytest.mark.parametrize("name", [None, "default-mig-parted-config"])
def test_the_operators_own_config_map_is_never_offered_for_editing(run, name):
    run.kube.patch(GPU_OPERATOR_POLICY, gpu_operator.POLICY, "", {"spec": {"migManager": {"config": {"name": name}}}})
    operator, host = read_gpu_operator(run.kube), run.read_host(NAME)

    assert "set migManager.config.name" in operator.mig_obstacle(host)
    assert operator.time_slicing_obstacle(host) == ""
    assert config_maps_in_use(run.kube) == [("gpu-operator", gpu_operator.PLUGIN_CONFIGS)]


def test_telemetry_follows_slices_and_shares(run, namespace, tmp_path):
    carry_out(run, slicing(run, ["1g.5gb", "2g.10gb"]).steps)
    run.memory.clear()
    carry_out(run, time_slice(read_gpu_operator(run.kube), run.read_host(NAME), 4, []).steps)
    for name, resource in {"sliced": SLICE, "one": SHARED_GPU, "two": SHARED_GPU}.items():
        start_pod(run, namespace, name, resource=resource, annotations={USAGE: "light", MEMORY_MIB: "1000"})
    written = []
    metrics = Mock(write=written.extend, newest_sample_at=lambda: time.time() - 30)

    Telemetry(run.kube, metrics, tmp_path / "holders.json").catch_up(time.time())

    used = [one for one in written if one.name == "DCGM_FI_DEV_FB_USED" and one.labels["Hostname"] == NAME]
    keys = ("gpu", "GPU_I_PROFILE", "exported_pod")
    assert {tuple(map(one.labels.get, keys)): round(one.samples[-1][1]) for one in used} == {
        ("0", "1g.5gb", "sliced"): 1000,
        ("0", "2g.10gb", None): 0,
        ("1", None, "one"): 2000,
        ("1", None, "two"): 2000,
    }
