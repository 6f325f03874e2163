"""After the portal has written to an object, its owner's server-side apply works as before."""

import json
import subprocess

import pytest

from actions import services
from actions.steps.drain import Cordon, Uncordon
from actions.steps.gpu_requests import MoveRequest, MoveRequestBack, Resize
from clusters.adapters.steps.base import Ref, Run, read_and_write
from clusters.kube import resources
from core.accounts.actor import Actor
from portal.sandbox import manifests, programs
from priority.workloads import change_priority

pytestmark = pytest.mark.real
OPS = Actor.system("ops")
GPU, SHARED = "nvidia.com/gpu", "nvidia.com/gpu.shared"


@pytest.fixture
def helm(sandbox_cluster):
    """Applies on the server, as Helm 4 does."""
    kubectl = [programs.require("kubectl")["kubectl"], "--kubeconfig", sandbox_cluster.kubeconfig]

    def apply(manifest):
        command = [*kubectl, "apply", "--server-side", "--field-manager=helm", "--validate=false", "-ojson", "-f-"]
        done = subprocess.run(command, input=json.dumps(manifest), text=True, capture_output=True, check=False)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return apply


@pytest.fixture
def chart(work, helm, monkeypatch):
    """The manifest of an idle Deployment that Helm has installed."""
    applied = []
    with monkeypatch.context() as patched:
        patched.setattr(manifests, "apply", lambda kube, manifest: helm(applied.append(manifest) or manifest))
        work.start()
    return applied[0]


def managers(manifest):
    entries = manifest["metadata"]["managedFields"]
    return {entry["manager"]: entry["fieldsV1"] for entry in entries if entry.get("subresource") != "status"}


def run_on(kube):
    return Run("action", kube, None, None, {}, None)


def carry_out(step, kube, target):
    """Tries again when a controller's write gets in between, as a worker does."""
    read_and_write(kube, target, lambda _: step.advance(run_on(kube)))


def test_after_a_stop_and_a_revert_every_field_has_its_earlier_manager(work, pipeline, helm, chart):
    before = managers(work.get())
    pipeline.strategy()
    services.revert(OPS, pipeline.stop())
    pipeline.execute()

    chart["spec"]["replicas"] = 2
    assert managers(work.get()) == before
    assert helm(chart)["spec"]["replicas"] == 2


def test_an_unchanged_apply_resumes_a_stopped_workload(work, pipeline, helm, chart):
    pipeline.strategy()
    pipeline.stop()

    assert helm(chart)["spec"]["replicas"] == 1
    pipeline.run_pass()
    assert pipeline.action().state == "reverted" and list(managers(work.get())) == ["helm"]


def test_a_field_that_the_portal_kept_at_the_stop_is_freed_by_the_revert(work, pipeline, helm, chart, monkeypatch):
    pipeline.strategy()
    with monkeypatch.context() as patched:
        patched.setattr("clusters.adapters.steps.base.give_back", lambda *args: None)
        action = pipeline.stop()
    assert "gpuportal" in managers(work.get())
    services.revert(OPS, action)
    pipeline.execute()

    chart["spec"]["replicas"] = 2
    assert helm(chart)["spec"]["replicas"] == 2


def test_an_apply_never_leaves_a_resized_workload_asking_for_both_resources(work, helm, chart):
    before, run = managers(work.get()), run_on(work.kube)
    resize = Resize(Ref.to(resources.DEPLOYMENT, work.get()), "main", GPU, SHARED)
    carry_out(MoveRequest(resize), work.kube, resize.workload)
    carry_out(MoveRequestBack(resize), work.kube, resize.workload)
    assert managers(work.get()) == before

    carry_out(MoveRequest(resize), work.kube, resize.workload)
    assert resize.asks(helm(chart), GPU) and not MoveRequestBack(resize).obstacle(run)


def test_an_apply_can_set_a_priority_that_the_portal_has_changed(work, pipeline, helm, chart):
    pipeline.run_pass()
    change_priority(OPS, pipeline.workload(), "system-node-critical", confirm=True)

    chart["spec"]["template"]["spec"]["priorityClassName"] = "system-cluster-critical"
    assert helm(chart)["spec"]["template"]["spec"]["priorityClassName"] == "system-cluster-critical"


def test_a_cordon_leaves_the_portal_managing_nothing_on_the_node(work, helm):
    node = Ref.to(
        resources.NODE,
        helm({"apiVersion": "v1", "kind": "Node", "metadata": {"name": work.namespace, "labels": {"a": "b"}}}),
    )
    try:
        for step in (Cordon(node), Uncordon(node)):
            carry_out(step, work.kube, node)
            assert "gpuportal" not in managers(node.read(work.kube))
    finally:
        work.kube.delete(resources.NODE, node.name)
