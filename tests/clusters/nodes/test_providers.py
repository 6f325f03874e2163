"""Each provider's steps and groups, on the sandbox's API server."""

from dataclasses import replace
from uuid import uuid4

import pytest

from actions.steps.base import from_json, to_json
from actions.steps.providers import PROVIDERS
from clusters.adapters.steps.base import Run
from clusters.kube import resources
from clusters.nodes.fleet import Provider
from core.errors import Conflict
from tests.support import wait_until


class Crash(BaseException):
    pass


def run_for(groups, *, crash_at=""):
    """With `crash_at`, the process dies the first time that it tries to note that key."""
    memory, crashes = {}, [crash_at]

    def remember(key, value):
        if key in crashes:
            crashes.clear()
            raise Crash
        memory[key] = value

    return Run(
        str(uuid4()), groups.kube, lambda _: groups.management, lambda name: groups.fleet().host(name), memory, remember
    )


def advance(step, run):
    try:
        return step.advance(run)
    except Exception as error:
        if getattr(error, "status", 0) != 409:
            raise
        return str(error)


def see_through(steps, run):
    for step in from_json(to_json(steps)):
        wait_until(lambda step=step: not advance(step, run), what=step.describe())


def crash(step, run):
    with pytest.raises(Crash):
        wait_until(lambda: not advance(step, run))


def provider_of(groups):
    return PROVIDERS[Provider(groups.provider)]


def with_two_empty_nodes(groups):
    groups.add("gpu", size=2)
    groups.work("filler", replicas=2, runs=True)
    groups.stop("filler")
    fleet = groups.fleet()
    return groups.group("gpu"), [fleet.host(name) for name in groups.nodes()]


def test_growth_survives_a_crash_and_is_reverted_only_while_unused_and_unchanged(groups):
    groups.add("gpu", size=1)
    groups.work("first", runs=True)
    groups.work("second")
    procedure, run = provider_of(groups).grow(groups.group("gpu"), 1), run_for(groups, crash_at="resized")

    crash(procedure.steps[0], run)
    see_through(procedure.steps, run)

    assert (groups.asked("gpu"), len(groups.nodes())) == (2, 2)
    wait_until(lambda: groups.homes("second"))
    (undo,) = procedure.undo
    wait_until(lambda: "runs on Node" in undo.obstacle(run))
    with pytest.raises(Conflict, match="runs on Node"):
        see_through(procedure.undo, run)
    assert not any(node["spec"].get("unschedulable") for node in groups.nodes().values())

    groups.stop("second")
    if groups.provider == "karpenter":
        groups.ask("gpu", 5)
        assert "has changed from 8 to 20" in undo.obstacle(run)
        groups.ask("gpu", 2)
    assert undo.obstacle(run) == ""
    see_through(procedure.undo, run)
    see_through(procedure.undo, run)
    assert (groups.asked("gpu"), list(groups.nodes())) == (1, groups.homes("first"))


def test_what_did_not_arrive_is_taken_back_and_what_did_stays(groups):
    groups.add("gpu", size=1)
    groups.work("first", runs=True)
    groups.work("second")
    procedure, run = provider_of(groups).grow(groups.group("gpu"), 1), run_for(groups)
    groups.patch("gpu", {"metadata": {"annotations": {"sandbox.gpuportal/delivery": "never"}}})

    wait_until(lambda: "has not delivered" in advance(procedure.steps[0], run) and len(groups.machines()) == 2)
    group = groups.group("gpu")
    assert (group.size, group.coming, group.cannot_grow_because) == (2, 1, "")
    see_through(procedure.undo, run)

    assert (groups.asked("gpu"), len(groups.machines()), list(groups.nodes())) == (1, 1, groups.homes("first"))


def test_a_setting_that_changed_since_the_plan_is_not_written(groups):
    groups.anchor()
    groups.add("gpu", never=True)
    procedure, run = provider_of(groups).grow(groups.group("gpu"), 1), run_for(groups)
    groups.ask("gpu", 3)

    with pytest.raises(Conflict, match="has changed from 0"):
        procedure.steps[0].advance(run)
    see_through(procedure.undo, run)
    assert groups.asked("gpu") == 3


def test_two_removals_planned_together_each_take_their_own_node_once(groups):
    group, hosts = with_two_empty_nodes(groups)
    last, first = (provider_of(groups).remove(group, host) for host in hosts)
    with pytest.raises(Conflict, match="uncordoned"):
        first[0].advance(run_for(groups))

    groups.cordon(hosts[1].name)
    run = run_for(groups, crash_at="resized")
    crash(first[0], run)
    see_through(first, run)
    assert (groups.asked("gpu"), list(groups.nodes())) == (1, [hosts[0].name])

    groups.cordon(hosts[0].name)
    see_through(last, run_for(groups))
    assert (groups.asked("gpu"), groups.nodes(), groups.machines()) == (0, {}, [])
    emptied = groups.group("gpu")
    assert (emptied.size, emptied.new_node.free["nvidia.com/gpu"]) == (0, 4)
    assert (emptied.location, emptied.gpus_per_node, emptied.new_node.free["cpu"]) == ("aws/eu-west-1", 4, 96)


def test_a_removal_is_done_if_karpenter_has_removed_the_empty_node_first(groups_of):
    groups = groups_of("karpenter")
    group, (host, other) = with_two_empty_nodes(groups)
    groups.kube.delete(resources.NODE_CLAIM, host.machine.name)

    see_through(provider_of(groups).remove(group, host), run_for(groups))

    assert list(groups.nodes()) == [other.name]


def test_a_removal_leaves_no_room_under_the_limit_for_the_cards_of_a_sliced_node(groups_of):
    groups = groups_of("karpenter")
    group, (host, sliced) = with_two_empty_nodes(groups)
    offered = {"nvidia.com/gpu": "0", "nvidia.com/mig-1g.5gb": "28"}
    groups.kube.patch(resources.NODE, sliced.name, "", {"status": {"allocatable": offered}}, subresource="status")
    groups.ask("gpu", 1)
    groups.cordon(host.name)

    see_through(provider_of(groups).remove(group, host), run_for(groups))

    assert (groups.asked("gpu"), list(groups.nodes())) == (0, [sliced.name])


def test_a_removal_waits_out_a_rollout_and_leaves_replicas_to_an_autoscaler(groups_of):
    groups = groups_of("cluster-api")
    groups.add("gpu", size=2)
    group, host = groups.group("gpu"), groups.fleet().host(min(groups.nodes()))
    (step,), run = provider_of(groups).remove(group, host), run_for(groups)
    groups.cordon(host.name)
    rolling = {"type": "RollingOut", "status": "True", "reason": "RollingOut", "message": ""}
    status = {"status": {"conditions": [rolling | {"lastTransitionTime": "2030-01-01T00:00:00Z"}]}}
    groups.kube.patch(resources.MACHINE_DEPLOYMENT, "gpu", groups.namespace, status, subresource="status")
    assert step.advance(run).endswith("is rolling out.")

    bound = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size"
    groups.patch("gpu", {"metadata": {"annotations": {bound: "5"}}})
    with pytest.raises(Conflict, match="Cluster Autoscaler"):
        step.advance(run)
    assert groups.asked("gpu") == 2
    assert not any(machine["metadata"].get("annotations") for machine in groups.machines())
    owned = groups.group("gpu")
    assert not provider_of(groups).grow(owned, 1).steps and not provider_of(groups).remove(owned, host)


def test_a_pool_is_held_to_what_it_has_and_released(groups_of):
    groups = groups_of("karpenter")
    groups.add("gpu", limit=None)
    groups.work("first", runs=True)
    group, template = groups.group("gpu"), groups.get("gpu")["spec"]["template"]
    procedure, run = provider_of(groups).hold(group), run_for(groups)
    assert (group.size, group.ceiling) == (1, None)

    see_through(procedure.steps, run)
    assert groups.asked("gpu") == 1
    assert not provider_of(groups).hold(groups.group("gpu")).steps
    assert provider_of(groups).hold(replace(group, odd_gpus=-2)).steps[0].after == 2

    groups.ask("gpu", 2)
    assert "has changed from 4 to 8" in procedure.undo[0].obstacle(run)
    groups.ask("gpu", 1)
    see_through(procedure.undo, run)
    assert not groups.get("gpu")["spec"].get("limits") and groups.get("gpu")["spec"]["template"] == template
