"""ScaleToZero through the whole pipeline: scope, modes, windows and wakes."""

from datetime import timedelta

import pytest
from django.utils import timezone

from actions import wakes
from actions.models import Action
from clusters.kube import resources
from core.accounts.actor import Actor
from core.audit.models import Entry
from core.options.models import Options
from policies.gpu.format import manifest_from
from policies.gpu.services import create_policy, delete_policy
from tests.actions.test_losses import with_files
from tests.support import wait_until

OPS = Actor.system("ops")


@pytest.fixture(autouse=True)
def no_crd_left_behind(sandbox_cluster):
    yield
    name = "gpupolicies.gpu.kubeon.io"
    sandbox_cluster.kube.delete(resources.CRD, name)
    wait_until(lambda: sandbox_cluster.kube.get(resources.CRD, name) is None)


def manifest(work, **spec):
    spec = {"kind": "ScaleToZero", "namespaces": [work.namespace], "idle": {"for": "1h"}, **spec}
    return {"apiVersion": "gpu.kubeon.io/v1", "kind": "GpuPolicy", "metadata": {"name": "idle"}, "spec": spec}


def save(work, **spec):
    return create_policy(OPS, manifest_from(manifest(work, **spec))).policy


def clock(**ahead):
    return f"{timezone.now() + timedelta(**ahead):%H:%M}"


def let_the_wake_time_come(pipeline):
    Action.objects.update(wake_at=timezone.now())
    for action in Action.objects.due_to_wake():
        wakes.wake(action.pk)
    pipeline.execute()


@pytest.fixture
def asleep(work, pipeline):
    work.start(replicas=3, use={"memory": 85})
    policy = save(work, mode="Automatic", wake={"schedule": f"Mon-Sun {clock(hours=5)} UTC"})
    pipeline.run_pass()
    pipeline.execute()
    assert work.replicas() == 0
    return policy


@pytest.mark.parametrize(("is_scratch", "state"), [(False, "pending"), (True, "done")])
def test_it_loses_local_files_unasked_only_if_it_calls_them_scratch(work, pipeline, is_scratch, state):
    work.start(build=with_files)
    save(work, mode="Automatic", localDataIsScratch=is_scratch)
    pipeline.run_pass()
    pipeline.execute()
    assert pipeline.action().state == state


def test_it_wakes_at_its_stored_time_whatever_became_of_the_policy(work, pipeline, asleep):
    wake_at = pipeline.action().wake_at
    assert timedelta(hours=4, minutes=57) < wake_at - timezone.now() < timedelta(hours=5)
    assert work.get()["metadata"]["annotations"]["gpuportal/wake-at"] == f"{wake_at:%Y-%m-%dT%H:%M:00Z}"
    assert not Action.objects.due_to_wake().exists()

    delete_policy(OPS, asleep)
    Options.objects.update(automation_paused=True)
    let_the_wake_time_come(pipeline)
    assert (pipeline.action().state, work.replicas()) == ("reverted", 3)
    assert not [key for key in work.get()["metadata"].get("annotations", {}) if key.startswith("gpuportal/")]
    entry = Entry.objects.get(event="action.reverted")
    assert (entry.actor, entry.actor_kind) == ("idle", "policy")


@pytest.mark.parametrize("a_pass_sees_it_first", [True, False])
def test_one_that_its_owner_scaled_to_one_stays_at_one(work, pipeline, asleep, a_pass_sees_it_first):
    work.patch({"spec": {"replicas": 1}})
    if a_pass_sees_it_first:
        pipeline.run_pass()
    let_the_wake_time_come(pipeline)
    pipeline.run_pass()
    pipeline.execute()
    assert (pipeline.action().state, work.replicas(), Action.objects.count()) == ("reverted", 1, 1)


def test_with_no_mode_it_only_recommends_and_an_unlisted_namespace_is_never_touched(work, pipeline, make_namespace):
    work.start(replicas=3)
    work.start("unlisted", namespace=make_namespace())
    save(work)
    pipeline.run_pass()
    pipeline.execute()
    assert (list(Action.objects.values_list("target_name", "state")), work.replicas()) == ([("app", "recommended")], 3)

    Options.objects.update(default_mode="Automatic")
    pipeline.run_pass()
    pipeline.execute()
    assert list(Action.objects.values_list("target_name", "state")) == [("app", "done")]


@pytest.mark.parametrize(("busy_meanwhile", "state"), [(False, "done"), (True, "withdrawn")])
def test_an_approval_waits_for_the_window_and_is_checked_again_then(work, pipeline, busy_meanwhile, state):
    work.start()
    save(work, mode="Approve", window=f"Mon-Sun {clock(hours=2)}-{clock(hours=3)} UTC")
    action = pipeline.stop()
    assert (action.state, work.replicas()) == ("scheduled", 1)
    assert timedelta(minutes=117) < action.runs_at - timezone.now() < timedelta(hours=2)

    if busy_meanwhile:
        work.get_busy()
    Action.objects.update(window=f"Mon-Sun {clock(hours=-1)}-{clock(hours=1)} UTC")
    pipeline.execute()
    assert (pipeline.action().state, work.replicas()) == (state, int(busy_meanwhile))


def test_a_window_that_closes_while_the_worker_is_behind_holds_the_stop(work, pipeline):
    work.start()
    save(work, mode="Automatic")
    pipeline.run_pass()
    assert pipeline.action().state == "running"
    Action.objects.update(window=f"Mon-Sun {clock(hours=-1)}-{clock(minutes=-1)} UTC")
    pipeline.execute()
    assert (pipeline.action().state, work.replicas()) == ("scheduled", 1)


@pytest.mark.parametrize(
    ("strategy_mode", "policy_mode", "decider"),
    [("approve", "Approve", "strategy"), ("recommend", "Approve", "idle"), ("approve", "Recommend", "strategy")],
)
def test_what_a_strategy_and_a_policy_both_reach_gets_one_action(work, pipeline, strategy_mode, policy_mode, decider):
    work.start()
    pipeline.strategy(name="strategy", mode=strategy_mode)
    save(work, mode=policy_mode)
    pipeline.run_pass()
    action = pipeline.stop()
    assert (Action.objects.count(), action.policy_name, action.state) == (1, decider, "done")
    assert {policy["name"] for policy in pipeline.workload().policies} == {"strategy", "idle"}


def test_a_served_portal_that_was_down_at_the_wake_time_wakes_it_on_starting(
    work, serve, portal_account, sandbox_metrics
):
    arguments = ("--kubeconfig", portal_account.kubeconfig, "--prometheus", sandbox_metrics.url)
    portal = serve(*arguments)
    work.start(replicas=3)
    wake = {"schedule": f"Mon-Sun {clock(hours=5)} UTC"}
    portal.api.post("gpu-policies/", json=manifest(work, mode="Automatic", wake=wake)).raise_for_status()
    wait_until(lambda: portal.results("actions/", state="done"), what="the stop")
    portal.interrupt()

    # Six hours go by.
    earlier = "Action.objects.get().wake_at - timedelta(hours=6)"
    portal.shell(f"from datetime import timedelta; Action.objects.update(wake_at={earlier})")
    assert work.replicas() == 0
    portal = serve(*arguments)
    wait_until(lambda: portal.results("actions/", state="reverted"), what="the wake")
    assert work.replicas() == 3
