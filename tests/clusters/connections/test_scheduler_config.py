from dataclasses import replace

import pytest

from clusters.volcano.scheduler_config import live_configs, read_config
from clusters.volcano.schedulers import LiveConfig, Scheduler, config_in_effect

STOCK = Scheduler("volcano-system", "scheduler", "", (1, 15, 1), True, "conf", "key")
TIERS = "tiers:\n- plugins:\n  - name: gang\n"


def test_the_sandboxes_scheduler_is_read(sandbox_cluster):
    config = config_in_effect(live_configs(sandbox_cluster.kube))
    assert (config.actions, config.problem) == (("enqueue", "allocate", "backfill"), "")
    assert {"gang", "proportion"} <= config.plugins


@pytest.mark.parametrize(
    "text",
    [
        "",
        "actions: allocat",
        "actions: allocate,",
        "actions: [allocate]",
        "actions: allocate\ntiers:\n- plugins: [gang]",
        "actions: allocate\nmetrics: {tls: {a: b}}",
        "  actions: allocate\n  tiers: []",
        "[" * 5000,
        f'actions: allocate\n{TIERS}    enablePreemptable: "false"',
        f"actions: enqueue\nactions: allocate\n{TIERS}    enablePreemptable: 0",
        f"actions: allocate\n{TIERS}  - name: proportion\n  - {{name: drf, enableHierarchy: true}}",
    ],
)
def test_what_volcano_would_reject_has_a_problem_and_no_actions(text):
    config = read_config(STOCK, text)
    assert "would reject" in config.problem and config.actions == ()


@pytest.mark.parametrize(
    ("version", "text"),
    [
        ((1, 12, 0), f"actions: allocate, bakfill\n{TIERS}"),
        ((1, 15, 1), f"actions: enqueue\nactions: allocate\n{TIERS}"),
        ((1, 15, 1), f"actions: allocate\n{TIERS}---\nactions: enqueue"),
        ((1, 15, 1), f"actions: allocate\n{TIERS}    enablePreemptable: no\n    enabledPreemptable: 0"),
        ((1, 15, 1), f"actions: enqueue\nactions: allocate\n{TIERS}    enablePreemptable: false"),
        ((1, 7, 0), f"actions: allocate\n{TIERS}    enabledOverused: 0"),
        ((1, 13, 0), f"actions: allocate, gangpreempt\n{TIERS}"),
    ],
)
def test_what_volcano_lets_pass_is_read_as_it_reads_it(version, text):
    config = read_config(replace(STOCK, version=version), text)
    assert (config.actions, config.plugins) == (("allocate",), {"gang"})


@pytest.mark.parametrize(("version", "known"), [((1, 14, 4), False), ((1, 15, 0), True), ((2, 0, 0), True)])
def test_an_action_is_unknown_before_the_version_that_brought_it(version, known):
    assert bool(read_config(replace(STOCK, version=version), "actions: allocate, gangpreempt").actions) == known


def test_the_plugins_that_follow_the_hierarchy_are_noted():
    config = read_config(STOCK, f"actions: allocate\n{TIERS}  - {{name: capacity, enableHierarchy: yes}}")
    assert config.hierarchical == {"capacity"}


def test_a_lookalike_does_not_displace_the_stock_scheduler_and_two_others_are_in_doubt():
    stock, one, other = (LiveConfig(replace(STOCK, namespace=name), "") for name in ("volcano-system", "a", "b"))
    assert config_in_effect([one, stock]) is stock
    assert config_in_effect([one]) is one
    assert config_in_effect([one, other]) is None
