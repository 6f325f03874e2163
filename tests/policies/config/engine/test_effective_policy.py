import pytest

from policies.config.engine import check_config, effective
from tests.policies.config.engine.support import bind, forcing, limits


def check(config, above=None, below=None, kind="experiments", **options):
    policies = {"global_policy": above, "workspace_policy": below}
    return check_config(config, workload_type=kind, workspace="interns", **policies, **options)


def nested(path, value):
    for key in reversed(path.split(".")):
        value = {key: value}
    return value


@pytest.mark.parametrize(
    ("path", "forced", "own", "expected"),
    [
        ("debug", False, True, False),
        ("debug", None, True, True),
        ("data", {"a": {"x": 1}, "b": 1}, {"a": {"y": 2}, "b": {"z": 3}}, {"a": {"x": 1, "y": 2}, "b": 1}),
        ("data", {"labels": ["a"]}, {"labels": ["b"]}, {"labels": ["a"]}),
        ("environment.add_capabilities", [], ["X"], []),
        ("labels", ["a", "b"], ["b", "c"], ["a", "b", "c"]),
        ("bind_mounts", [bind("/a")], [bind("/b"), bind("/a", "/mine")], [bind("/a"), bind("/b")]),
        ("resources.devices", ["/dev/a:/dev/x"], [bind("/dev/x"), "/b:/c"], ["/dev/a:/dev/x", "/b:/c"]),
        ("environment.environment_variables", {"gpu": ["A=1"]}, {"cuda": ["A=2"]}, {"cuda": ["A=2", "A=1"]}),
        ("environment.image", {"gpu": "ours"}, "mine", {"cpu": "mine", "cuda": "ours", "rocm": "mine"}),
        ("environment.proxy_ports", [{"proxy_port": 1}], [{"proxy_port": 1, "proxy_tcp": True}], [{"proxy_port": 1}]),
        (
            "log_policies",
            [{"name": "a"}],
            [{"name": "b"}, {"name": "a", "pattern": "x"}],
            [{"name": "a"}, {"name": "b"}],
        ),
        ("min_validation_period", {"epochs": 1}, {"batches": 9}, {"epochs": 1}),
        ("checkpoint_storage", {"type": "s3"}, {"type": "s3", "bucket": "b"}, {"type": "s3", "bucket": "b"}),
        (
            "searcher",
            {"name": "single"},
            {"name": "random", "max_trials": 9, "metric": "loss"},
            {"name": "single", "metric": "loss"},
        ),
        (
            "hyperparameters.group",
            {"rate": {"type": "const", "val": 1}},
            {"rate": {"type": "int", "minval": 1}, "size": 2},
            {"rate": {"type": "const", "val": 1}, "size": 2},
        ),
        (
            "environment.pod_spec.spec",
            {"containers": [{"name": "a", "tty": True}], "tolerations": [{"key": "x"}]},
            {"containers": [{"name": "a", "image": "i"}, {"name": "b"}], "tolerations": [{"key": "y"}]},
            {"containers": [{"name": "a", "image": "i", "tty": True}, {"name": "b"}], "tolerations": [{"key": "x"}]},
        ),
    ],
)
def test_each_field_is_merged_by_its_own_rule(path, forced, own, expected):
    assert check(nested(path, own), forcing(**nested(path, forced))).config == nested(path, expected)


@pytest.mark.parametrize(
    ("above", "below", "may_tighten", "expected"),
    [
        (limits(4), limits(8), False, (4, "global")),
        (limits(8), limits(2), False, (8, "global")),
        (limits(8), limits(2), True, (2, "workspace")),
        (limits(4), limits(8), True, (4, "global")),
        (limits(0), limits(8), False, (0, "global")),
        ({"constraints": None}, limits(2), False, (2, "workspace")),
        ({"constraints": {"resources": {"max_slots": None}}}, limits(2), False, None),
        ({"constraints": {"resources": {"max_slots": None}}}, limits(2), True, (2, "workspace")),
    ],
)
def test_the_global_limit_holds_unless_workspaces_may_tighten(above, below, may_tighten, expected):
    found = effective(above, below, may_tighten=may_tighten)
    assert found.data == (limits(expected[0]) if expected else {})
    assert found.sources == ({"constraints.resources.max_slots": expected[1]} if expected else {})


def test_each_effective_value_names_its_scope():
    above, below = forcing(debug=False, labels=["a"]), forcing(debug=True, labels=["b"], name="n")
    assert effective(above, below, workspace_storage={"type": "s3"}).sources == {
        "invariant_config.debug": "global",
        "invariant_config.name": "workspace",
        "invariant_config.labels": "global",
        "invariant_config.labels[0]": "global",
        "invariant_config.labels[1]": "workspace",
        "checkpoint_storage.type": "workspace",
    }


@pytest.mark.parametrize(
    ("kind", "resources", "reasons"),
    [
        ("experiments", {"slots_per_trial": 4, "slots": 9, "priority": 30}, []),
        ("tasks", {"slots_per_trial": 9}, []),
        ("tasks", {"slots": 5}, ["5 slots requested (resources.slots), the global limit for tasks is 4"]),
        (
            "experiments",
            {"max_slots": 5, "priority": 31},
            [
                "5 slots requested (resources.max_slots), the global limit for experiments is 4",
                "priority 31 requested, the priority limit for experiments in workspace interns is 30",
            ],
        ),
    ],
)
def test_a_request_beyond_a_limit_is_rejected_with_both_numbers(kind, resources, reasons):
    result = check({"resources": resources}, limits(4), limits(priority=30), kind)
    assert (result.allowed, result.reasons) == (not reasons, reasons)


def test_a_config_that_names_no_slots_asks_for_one():
    assert check({}, limits(0)).reasons[0].startswith("1 slot requested")


@pytest.mark.parametrize(
    ("order", "limit", "expected"),
    [("higher_wins", 15, 15), ("higher_wins", 50, None), ("lower_wins", 60, 60), ("lower_wins", 42, None)],
)
def test_a_default_priority_is_brought_within_the_limit(order, limit, expected):
    result = check({}, limits(priority=limit), priority_order=order)
    assert (result.allowed, result.config) == (True, {"resources": {"priority": expected}} if expected else {})


def test_where_lower_numbers_win_the_higher_limit_is_the_tighter():
    options = {"priority_order": "lower_wins", "may_tighten": True}
    result = check({"resources": {"priority": 30}}, limits(priority=20), limits(priority=40), **options)
    assert result.reasons[0].endswith("in workspace interns is 40 (lower numbers win)")


def test_the_workspaces_storage_is_only_a_default_for_experiments():
    default = {"workspace_storage": {"type": "s3", "bucket": "team"}}
    own, forced = {"checkpoint_storage": {"type": "gcs"}}, {"checkpoint_storage": {"type": "directory"}}
    assert check({}, **default).config == {"checkpoint_storage": {"type": "s3", "bucket": "team"}}
    assert check(own, **default).config == own
    assert check(own, forcing(**forced), **default).config == forced
    assert check({"idle_timeout": "30m"}, kind="tasks", **default).config == {"idle_timeout": "30m"}


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        (None, "Write a mapping of fields to values."),
        ({"resources": {"slots_per_trial": "many"}}, "resources.slots_per_trial: Write a whole number."),
        ({"resource": {}}, "resource: There is no such field. Did you mean resources?"),
    ],
)
def test_a_config_of_the_wrong_shape_is_not_allowed(config, reason):
    result = check(config, limits(4))
    assert (result.allowed, result.reasons) == (False, [reason])
