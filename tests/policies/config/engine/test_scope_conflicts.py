import pytest

from policies.config.engine import (
    Refused,
    check_saving,
    keys_without_effect_on_pods,
    privileged_keys,
    read_policy,
)
from tests.policies.config.engine.support import bind, forcing, forcing_pods, limits, policy_from


def in_workspace(above, below, **options):
    return [
        one.message for one in check_saving(policy_from(below), scope_is_global=False, global_policy=above, **options)
    ]


def globally(above, below, **options):
    found = check_saving(policy_from(above), scope_is_global=True, workspace_policies={"interns": below}, **options)
    return [one.message for one in found]


def variables(*texts):
    return forcing(environment={"environment_variables": list(texts)})


@pytest.mark.parametrize(
    ("above", "below", "to_workspace", "to_global"),
    [
        (limits(8), limits(2), "no effect: the global policy sets a limit of 8", "the limit of 2 in workspace interns"),
        (limits(priority=9), limits(priority=20), "priority_limit: It has no effect", "with a limit of 9"),
        ({"constraints": {"resources": None}}, limits(2), "its key is left empty", "with no limit"),
        (
            forcing(debug=False),
            forcing(debug=True),
            "debug: It is overridden",
            "debug: The value of workspace interns is overridden",
        ),
        (
            variables("A=hunter2"),
            variables("A=hunter3"),
            "variables: It is overridden",
            "variables: The value of workspace interns",
        ),
        (forcing(bind_mounts=[bind("/a")]), forcing(bind_mounts=[bind("/a", "/b")]), "bind_mounts", "bind_mounts"),
        (
            forcing(resources={"slots_per_trial": 8}),
            limits(4),
            "max_slots: It is below the 8 that the global policy forces as slots_per_trial",
            "slots_per_trial: It is 8, above the limit of 4 in workspace interns",
        ),
    ],
)
def test_a_conflict_is_shown_to_whoever_saves_last(above, below, to_workspace, to_global):
    (first,), (second,) = in_workspace(above, below), globally(above, below)
    assert to_workspace in first
    assert to_global in second
    assert "hunter" not in first + second


@pytest.mark.parametrize(
    ("above", "below", "may_tighten"),
    [
        (limits(8), limits(8, 20), False),
        (limits(8, 30), limits(2, 20), True),
        (limits(8), forcing(resources={"max_slots": 4}), True),
        (limits(8), forcing(resources={"slots_per_trial": 4, "slots": 9}), False),
        (variables("A=1"), variables("A=1", "B=2"), False),
        (forcing(bind_mounts=[bind("/a")], labels=["x"]), forcing(bind_mounts=[bind("/b")], labels=["y"]), False),
    ],
)
def test_policies_that_get_along_give_no_warning(above, below, may_tighten):
    assert in_workspace(above, below, may_tighten=may_tighten) == globally(above, below, may_tighten=may_tighten) == []


@pytest.mark.parametrize(
    ("resources", "options", "to_global"),
    [
        ({"max_slots": 4}, {}, "cannot save its policy again until that equals 8"),
        ({"max_slots": 9}, {"may_tighten": True}, "is below the 9 that workspace interns forces as max_slots"),
        ({"priority": 31}, {}, "is below the 31 that workspace interns forces as priority"),
        ({"slots_per_trial": 9}, {}, "requests there will be refused"),
        ({"slots": 9}, {"workload_type": "tasks"}, "requests there will be refused"),
    ],
)
def test_an_invariant_against_a_global_limit_refuses_the_workspace_and_warns_the_global_scope(
    resources, options, to_global
):
    with pytest.raises(Refused, match="the global limit of"):
        in_workspace(limits(8, 30), forcing(resources=resources), **options)
    (warning,) = globally(limits(8, 30), forcing(resources=resources), **options)
    assert to_global in warning


def test_a_key_that_determined_lets_through_is_warned_of_at_its_line():
    document = read_policy("invariant_config:\n  environment:\n    environment_variables:\n      metal: [A=1]\n")
    (warning,) = check_saving(document, scope_is_global=True)
    assert str(warning).startswith("Line 4: invariant_config.environment.environment_variables.metal: It is ignored")


def test_keys_that_reach_a_node_are_privileged():
    environment = {"add_capabilities": ["X"], "drop_capabilities": [], "pod_spec": {}, "environment_variables": ["A=1"]}
    resources = {"devices": ["/dev/a:/dev/a"], "shm_size": 1}
    found = privileged_keys(
        forcing(bind_mounts=[bind("/a")], labels=["x"], resources=resources, environment=environment)
    )
    names = ["bind_mounts", "devices", "add_capabilities", "drop_capabilities", "pod_spec"]
    assert [path.rpartition(".")[2] for path in found] == names
    assert privileged_keys(limits(1) | forcing(bind_mounts=None)) == []


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        (limits(1) | forcing(bind_mounts=[], name=None, resources={"priority": 1, "shm_size": 1}), []),
        (forcing(debug=False, resources={"slots": 1}), ["debug", "resources.slots"]),
        (forcing(labels=["team=ml", "free text"]), ["labels[1]"]),
        (
            forcing(environment={"environment_variables": {"rocm": [], "cpu": []}}),
            ["environment.environment_variables.rocm"],
        ),
        (forcing_pods(restartPolicy="Never", hostIPC=True), ["environment.pod_spec.spec.restartPolicy"]),
    ],
)
def test_keys_that_mean_nothing_for_pods_are_named(policy, expected):
    assert keys_without_effect_on_pods(policy) == [f"invariant_config.{path}" for path in expected]
