"""What holds for every change of nodes, shown with a planner that drains the nodes that a test names."""

from dataclasses import dataclass, field, replace
from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from actions import gate, services
from actions.planning.stops import annotate
from actions.plugins import NODE_PLANNERS, NodePlannerPlugin
from actions.proposals.nodes import Change, ChangeKind, Comparison
from actions.runner import executor
from actions.runner.context import read_host
from actions.steps.base import Procedure
from actions.steps.drain import CORDONED_BY, Cordon, Drain, Resettle, Uncordon
from clusters.adapters.steps.base import Ref
from clusters.kube import resources
from clusters.kube.client import ApiError, KubeClient
from clusters.nodes.fleet import Grant
from clusters.nodes.hosts import losses_of
from clusters.nodes.reading import read_fleet
from clusters.workloads.services import observe
from core.accounts.actor import Actor
from core.audit.models import Entry
from core.errors import Conflict
from core.options.modes import Mode
from portal.sandbox import manifests
from tests.actions.test_losses import GOES, SCRATCH, with_files
from tests.support import wait_until
from tests.support.actions import set_progress


@dataclass
class Drainer:
    names: list = field(default_factory=list)
    mode: Mode = Mode.APPROVE
    extras: dict = field(default_factory=dict)
    # For each plan, whether it was the check just before an action.
    last_checks: list = field(default_factory=list)
    uuid = uuid4()

    def plan(self, snapshot, fleet, now):
        self.last_checks.append(fleet.is_last_check)
        for host in map(fleet.host, self.names):
            steps = (Cordon(host.ref), Drain.of(host), Resettle(host.ref), Uncordon(host.ref))
            grant = Grant("gpu-policy", self.uuid, "drainer", 1, self.mode)
            change = Change(ChangeKind.DRAIN, host.ref, f"Drain {host.name}", grant, "Asked for.", Procedure(steps))
            yield replace(change, **{"losses": losses_of(host.evictable)} | self.extras)


class Crash(BaseException):
    pass


@pytest.fixture
def drainer(keep, monkeypatch):
    planner = Drainer()
    keep(NODE_PLANNERS).clear()
    NODE_PLANNERS.add(NodePlannerPlugin("drainer", lambda cluster, snapshot, fleet: planner))
    monkeypatch.setattr(executor, "WATCH_SECONDS", 0.3)
    return planner


@pytest.fixture
def home(work, drainer):
    """The node of a running Deployment, which is to be drained."""
    work.start()
    name = work.running()[0]["spec"]["nodeName"]
    drainer.names = [name]
    yield name
    work.kube.patch(resources.NODE, name, "", {"spec": {"unschedulable": None}})


def is_cordoned(work, name):
    node = work.kube.get(resources.NODE, name)
    return bool(node["spec"].get("unschedulable") or CORDONED_BY in node["metadata"].get("annotations", {}))


def crash_after_the_cordon(pipeline, home, monkeypatch):
    def crash(*args):
        raise Crash

    pipeline.run_pass()
    pipeline.approve(home)
    with monkeypatch.context() as patched, pytest.raises(Crash):
        patched.setattr(Drain, "advance", crash)
        executor.execute(pipeline.action(home).pk)
    pipeline.cluster.actions.update(lease_until=timezone.now())


def test_another_worker_finishes_a_drain_and_lifts_its_cordon(work, pipeline, home, monkeypatch):
    crash_after_the_cordon(pipeline, home, monkeypatch)
    assert is_cordoned(work, home)

    pipeline.execute()

    assert pipeline.action(home).state == "done" and not is_cordoned(work, home)
    wait_until(lambda: [pod for pod in work.running() if pod["spec"]["nodeName"] != home])
    assert Entry.objects.get(object_uuid=pipeline.action(home).uuid, event="action.done").approved_by == "ops"


def test_a_drain_that_loses_files_waits_for_a_person_and_then_runs(work, pipeline, drainer):
    work.start(build=with_files)
    [pod] = work.running()
    drainer.names, drainer.mode = [node := pod["spec"]["nodeName"]], Mode.AUTOMATIC
    pipeline.run_pass()
    action = pipeline.action(node)
    assert (action.state, action.losses) == ("pending", [f"Deployment {work.namespace}/app: {GOES}"])

    pipeline.approve(node)
    pipeline.execute()
    assert pipeline.action(node).state == "done" and pod not in work.running()


def test_a_loss_that_appears_after_the_cordon_evicts_nothing(work, pipeline, drainer, monkeypatch):
    work.start(build=with_files, annotations={SCRATCH: "true"})
    [pod] = work.running()
    drainer.names = [node := pod["spec"]["nodeName"]]
    crash_after_the_cordon(pipeline, node, monkeypatch)
    work.patch({"metadata": {"annotations": {SCRATCH: None}}})

    pipeline.execute()
    assert GOES in pipeline.action(node).detail and work.running() == [pod] and not is_cordoned(work, node)


def test_a_drain_reads_only_the_namespaces_of_its_nodes_pods(work, pipeline, home, monkeypatch):
    whole = read_fleet(pipeline.cluster, annotate(pipeline.cluster, observe(pipeline.cluster))).host(home)
    lists, listed = [], KubeClient.list

    def noting(kube, resource, namespace="", **options):
        if kube is not work.kube and resource.namespaced:
            lists.append(namespace or options.get("fieldSelector"))
        return listed(kube, resource, namespace, **options)

    monkeypatch.setattr(KubeClient, "list", noting)
    host = read_host(pipeline.cluster, home)

    assert set(lists) == {f"spec.nodeName={home}", *(tenant.ref.namespace for tenant in whole.evictable)}
    assert whole.evictable and (host.evictable, host.node.free) == (whole.evictable, whole.node.free)
    monkeypatch.setattr("actions.runner.context.MOST_NAMESPACES", 0)
    assert read_host(pipeline.cluster, home).residents == whole.residents
    assert read_host(pipeline.cluster, "absent") is None


def test_a_cordon_is_lifted_however_long_the_api_server_fails(work, pipeline, home, monkeypatch):
    def fail(*args, **options):
        raise ApiError(500, "etcd is away")

    crash_after_the_cordon(pipeline, home, monkeypatch)
    long_ago = timezone.now() - timedelta(hours=1)
    with monkeypatch.context() as patched:
        patched.setattr(KubeClient, "patch", fail)
        for _ in range(2):
            set_progress(advanced_at=long_ago, step_began_at=long_ago, lease_until=long_ago)
            executor.execute(pipeline.action(home).pk)
    assert pipeline.action(home).state == "running" and is_cordoned(work, home)

    pipeline.cluster.actions.update(lease_until=long_ago)
    pipeline.execute()
    assert pipeline.action(home).state == "failed" and not is_cordoned(work, home)


@pytest.mark.parametrize("cause", ["held up for too long", "has come to"])
def test_nothing_is_evicted_on_a_check_that_no_longer_holds(work, pipeline, home, monkeypatch, cause):
    before = work.running()[0]["metadata"]["uid"]
    crash_after_the_cordon(pipeline, home, monkeypatch)
    if cause == "has come to":
        manifests.apply(work.kube, manifests.deployment(work.namespace, "late", manifests.pod_template(nodeName=home)))
        wait_until(lambda: len(work.kube.list(resources.POD, work.namespace)) == 2)
    else:
        set_progress(advanced_at=timezone.now() - timedelta(minutes=6))

    pipeline.execute()

    action = pipeline.action(home)
    assert (action.state, cause in action.detail) == ("failed", True)
    assert work.running()[0]["metadata"]["uid"] == before and not is_cordoned(work, home)
    pipeline.run_pass()
    assert pipeline.action(home) == action


@pytest.mark.parametrize("what", ["steps", "downtime", "cost"])
def test_an_approval_covers_only_what_was_shown(work, pipeline, drainer, home, what):
    drainer.extras = {"comparison": Comparison(downtime="Pods restart.")}
    pipeline.run_pass()
    pipeline.approve(home)
    if what == "steps":
        work.patch({"spec": {"replicas": 0}})
        wait_until(lambda: not work.running())
    else:
        shown = {"downtime": "Pods restart. app waits."} if what == "downtime" else {"monthly_dollars": (0, 730)}
        drainer.extras = {"comparison": Comparison(**shown)}

    pipeline.execute()

    action = pipeline.action(home)
    assert (action.state, action.steps_begun, what in action.detail) == ("withdrawn", 0, True)


@pytest.mark.parametrize(
    ("later_costs", "state"),
    [([500], "done"), ([500, 730], "done"), ([500, 731], "withdrawn"), ([None], "withdrawn")],
)
def test_an_approval_covers_any_cost_up_to_the_one_that_was_shown(pipeline, drainer, later_costs, state):
    def plan_at(cost):
        drainer.extras = {"comparison": Comparison(monthly_dollars=(0, cost))}
        pipeline.run_pass()

    drainer.names = ["gpu-0"]
    plan_at(730)
    approved = pipeline.action("gpu-0")
    services.snooze(Actor.system("ops"), approved)
    pipeline.approve("gpu-0")
    for cost in later_costs:
        plan_at(cost)
    pipeline.cluster.actions.update(snoozed_until=None)
    pipeline.execute()

    approved.refresh_from_db()
    assert approved.state == state


def test_a_planner_loaded_with_three_arguments_runs_and_is_told_of_the_last_check(pipeline, drainer):
    drainer.names, drainer.mode = ["gpu-0"], Mode.AUTOMATIC
    assert pipeline.run_pass().errors == []
    pipeline.execute()
    assert (pipeline.action("gpu-0").state, drainer.last_checks) == ("done", [False, True])


def test_one_node_is_drained_at_a_time(pipeline, drainer):
    drainer.names, drainer.mode = ["gpu-0", "gpu-1"], Mode.AUTOMATIC
    pipeline.run_pass()
    assert [pipeline.action(name).state for name in drainer.names] == ["running", "scheduled"]
    assert pipeline.action("gpu-1").detail == "It waits for the change “Drain gpu-0”."

    pipeline.execute()
    pipeline.execute()
    assert [pipeline.action(name).state for name in drainer.names] == ["done", "done"]


@pytest.mark.parametrize(
    ("extras", "state", "approvable"),
    [
        ({"needs_approval_because": "It has downtime."}, "pending", True),
        ({"blocked_by": "The strategy is not mixed."}, "blocked", False),
        ({"windows": ("Mon 01:00-02:00 UTC", "Tue 01:00-02:00 UTC")}, "blocked", False),
        ({"procedure": Procedure()}, "recommended", False),
    ],
)
def test_what_an_automatic_policy_does_not_start(pipeline, drainer, extras, state, approvable):
    drainer.names, drainer.mode, drainer.extras = ["gpu-0"], Mode.AUTOMATIC, extras
    pipeline.run_pass()
    gate.release(pipeline.cluster.pk)
    assert pipeline.action("gpu-0").state == state
    if approvable:
        pipeline.approve("gpu-0")
        assert pipeline.action("gpu-0").state == "running"
    else:
        with pytest.raises(Conflict, match="cannot carry this out"):
            services.approve(Actor.system("ops"), pipeline.action("gpu-0"))


def test_the_pause_switch_holds_it_and_workspace_roles_do_not_see_it(pipeline, drainer, people, api_as, client_as):
    drainer.names, drainer.mode = ["gpu-0"], Mode.AUTOMATIC
    type(pipeline.cluster).objects.update(automation_paused=True)
    pipeline.run_pass()
    url = f"/api/v1/actions/{pipeline.action('gpu-0').uuid}/"

    reply = api_as(people.admin).get(url).json()
    assert (reply["state"], reply["title"], reply["steps"][0]) == ("blocked", "Drain gpu-0", "Cordon Node gpu-0")
    assert b"Cordon Node gpu-0" in client_as(people.admin).get(f"/admin/ai/approvals/{reply['uuid']}").content
    assert api_as(people.workspace_admin).get(url).status_code == 404


def test_a_revert_takes_the_place_of_a_proposal_for_the_same_target(pipeline, drainer):
    drainer.names = ["gpu-0"]
    pipeline.run_pass()
    earlier = pipeline.action("gpu-0")
    pipeline.cluster.actions.update(state="done", in_effect=True)
    pipeline.run_pass()
    later = pipeline.cluster.actions.get(state="pending")

    services.revert(Actor.system("ops"), earlier)
    pipeline.execute()

    assert dict(pipeline.cluster.actions.values_list("pk", "state")) == {earlier.pk: "reverted", later.pk: "withdrawn"}


def test_a_revert_of_growth_that_fails_lifts_its_cordons(work, pipeline, drainer, home):
    node, gone = Ref.to(resources.NODE, work.kube.get(resources.NODE, home)), Ref(resources.NODE, "", "gone", "gone")
    procedure = Procedure((Uncordon(node),), (Cordon(node), Cordon(gone)))
    drainer.mode, drainer.extras = Mode.AUTOMATIC, {"kind": ChangeKind.ADD_NODES, "procedure": procedure}
    pipeline.run_pass()
    pipeline.execute()

    services.revert(Actor.system("ops"), pipeline.action(home))
    pipeline.execute()

    assert "The revert failed" in pipeline.action(home).detail and not is_cordoned(work, home)
