"""`gpuportal stopped`, on what the portal's own steps have stopped."""

import json
import subprocess
import sys
from copy import deepcopy
from functools import reduce

import pytest
from click.testing import CliRunner

from actions import marked_objects
from actions.steps.drain import Cordon
from clusters.adapters import ADAPTERS
from clusters.adapters.steps.base import Ref, Run
from clusters.adapters.steps.stops import RESTORE
from clusters.kube import resources
from clusters.kube.client import ApiError
from clusters.kube.manifests import field_at
from clusters.workloads.keda import PAUSED_REPLICAS, Scalers
from portal.cli.stopped import stopped
from portal.sandbox import manifests
from tests.support import wait_until
from tests.support.operator_kinds import KINDS, builder, installed, scaled_object


@pytest.fixture
def run(portal_account, namespace):
    def invoke(*arguments, code=0, answer=None, where=("--namespace", namespace)):
        result = CliRunner().invoke(stopped, ["--kubeconfig", portal_account.kubeconfig, *where, *arguments], answer)
        assert result.exit_code == code, result.output
        return result.output

    return invoke


def stop(work, resource, name, scalers=()):
    """Returns the object as it was."""
    before = work.get(name, resource)
    steps = Scalers(list(scalers)).with_pause(Ref.to(resource, before), ADAPTERS[resource].stop(before, ())).steps
    run = Run(f"stop-{name}", work.kube)

    def apply(step):
        try:
            step.apply(run, step.target.read(work.kube))
        except ApiError as error:
            assert error.status == 409
            return False
        return True

    for step in steps:
        wait_until(lambda step=step: apply(step))
    wait_until(lambda: all(step.holds(step.target.read(work.kube)) for step in steps), what=f"{name} to stop")
    return before


def marks(manifest):
    return [key for key in manifest["metadata"].get("annotations") or {} if key.startswith("gpuportal/")]


def create(work, build, name, **options):
    return manifests.apply(work.kube, build(work.namespace, name, manifests.pod_template(gpus=0), **options))


def test_every_kind_is_listed_and_comes_back_as_it_was(work, run):
    kinds = {
        resources.DEPLOYMENT: manifests.deployment,
        resources.STATEFUL_SET: manifests.stateful_set,
        resources.JOB: manifests.job,
        resources.CRON_JOB: manifests.cron_job,
        resources.NOTEBOOK: manifests.notebook,
        resources.PYTORCH_JOB: manifests.pytorch_job,
        resources.VOLCANO_JOB: manifests.volcano_job,
    }
    before = {}
    for number, (resource, build) in enumerate(kinds.items()):
        create(work, build, f"w{number}")
        before[resource] = stop(work, resource, f"w{number}")
    create(work, manifests.deployment, "untouched", replicas=0)

    rows = [line.split() for line in run().splitlines()[1:]]
    assert sorted(rows, key=lambda row: row[2]) == [
        [resource.kind, work.namespace, f"w{number}", "stopped", f"stop-w{number}"]
        for number, resource in enumerate(kinds)
    ]
    assert "Nothing was changed" in run("--resume", answer="n\n", code=1)
    assert work.replicas("w0") == 0

    assert run("--resume", answer="y\n").count("Resumed ") == len(kinds)
    for resource, was in before.items():
        now = work.get(was["metadata"]["name"], resource)
        assert not ADAPTERS[resource].is_stopped(now) and not marks(now)
        assert {key: now["spec"][key] for key in was["spec"]} == was["spec"]
    assert work.replicas("untouched") == 0
    assert run() == "Nothing is stopped or cordoned.\n"


def test_what_someone_has_resumed_keeps_their_size_and_a_damaged_mark_changes_nothing(work, run):
    for name in ("resized", "damaged", "edited"):
        create(work, manifests.deployment, name, replicas=2)
        stop(work, resources.DEPLOYMENT, name)
    work.patch({"spec": {"replicas": 1}}, "resized")
    work.patch({"metadata": {"annotations": {RESTORE: "{"}}}, "damaged")
    work.patch(
        {"metadata": {"annotations": {RESTORE: json.dumps({"spec": {"replicas": 2, "paused": True}})}}}, "edited"
    )

    output = run("--resume", "--yes", code=1)

    assert "only marked" in output and "damaged could not be resumed" in output
    assert [work.replicas(name) for name in ("resized", "damaged", "edited")] == [1, 0, 2]
    assert not marks(work.get("resized")) and marks(work.get("damaged")) and "paused" not in work.get("edited")["spec"]


def test_it_lifts_only_the_portals_cordons_and_needs_no_django(sandbox_cluster, portal_account):
    kube = sandbox_cluster.kube
    try:
        kube.patch(resources.NODE, "gpu-1", "", {"spec": {"unschedulable": True}})
        for name in ("gpu-0", "gpu-1"):
            node = Ref.to(resources.NODE, kube.get(resources.NODE, name))
            Cordon(node).advance(Run("drain", kube))
        code = "import sys; sys.modules['django'] = None; from portal.cli import main; main()"
        command = [sys.executable, "-c", code, "stopped", "--kubeconfig", portal_account.kubeconfig, "--resume", "-y"]

        assert "Uncordoned Node gpu-0." in subprocess.check_output(command, text=True)
        ours, theirs = (kube.get(resources.NODE, name) for name in ("gpu-0", "gpu-1"))
        assert not ours["spec"].get("unschedulable") and not marks(ours) and theirs["spec"]["unschedulable"]
    finally:
        for name in ("gpu-0", "gpu-1"):
            kube.patch(resources.NODE, name, "", {"spec": {"unschedulable": None}})


@pytest.mark.real
def test_kedas_pause_is_lifted_before_the_workload_gets_its_size_back(work, run):
    with installed(work.kube, resources.SCALED_OBJECT):
        create(work, manifests.deployment, "app", replicas=2)
        stop(work, resources.DEPLOYMENT, "app", [manifests.apply(work.kube, scaled_object(work.namespace, "app"))])

        said = run("--resume", "--yes").splitlines()[-2:]

        scaler = work.get("app", resources.SCALED_OBJECT)
        assert [line.split()[1] for line in said] == ["ScaledObject", "Deployment"]
        assert (field_at(scaler, PAUSED_REPLICAS), marks(scaler)) == (None, [])
        assert (work.replicas(), marks(work.get())) == (2, [])


@pytest.mark.parametrize("resource", KINDS, ids=lambda resource: f"{resource.api_version}/{resource.kind}")
def test_the_stop_of_each_operators_kind_is_recognised(resource):
    running = builder(resource)("team", "app", manifests.pod_template(), replicas=2)
    running["metadata"]["uid"] = "1"
    [step] = ADAPTERS[resource].stop(running, ()).steps
    halted = deepcopy(running)
    reduce(lambda part, key: part.setdefault(key, {}), step.path[:-1], halted)[step.path[-1]] = step.after

    assert (marked_objects.holds(resource, running), marked_objects.holds(resource, halted)) == (False, True)
