from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clusters.adapters.base import Stop, WorkloadType
from core.options.modes import Mode
from recycling.planner import Reach, RecyclingPlanner
from tests.support.snapshots import NOW, policy, snapshot, workload

TRAINING = WorkloadType.TRAINING_JOB
LEVELS = {
    Reach(TRAINING): policy("platform"),
    Reach(TRAINING, "research"): policy("workspace"),
    Reach(TRAINING, "research", "nlp"): policy("project", hours=4),
}


def decide(item, strategy, **usage):
    [decision] = RecyclingPlanner({Reach(TRAINING): strategy}).plan(snapshot(item, **usage), NOW)
    return decision


@pytest.mark.parametrize(
    ("owners", "decider", "stopped"),
    [
        ({}, "platform", True),
        ({"workspace": "vision", "project": "nlp"}, "platform", True),
        ({"workspace": "research"}, "workspace", True),
        ({"workspace": "research", "project": "speech"}, "workspace", True),
        ({"workspace": "research", "project": "nlp"}, "project", False),
    ],
)
def test_the_most_specific_strategy_decides_alone(owners, decider, stopped):
    [decision] = RecyclingPlanner(LEVELS).plan(snapshot(workload("a", **owners), quiet_minutes={"a": 120}), NOW)
    assert (decision.policy.name, decision.is_due) == (decider, stopped)


def test_other_types_of_workload_are_not_reached():
    assert RecyclingPlanner(LEVELS).plan(snapshot(workload("a", type=WorkloadType.INFERENCE_SERVICE)), NOW) == []


def test_held_memory_spares_it_unless_memory_is_left_out():
    assert decide(workload("a"), policy(), memory=85).reason == "Idle, but holds 85% of its memory."
    assert decide(workload("a"), policy(memory_below=None), memory=85).is_due


@pytest.mark.parametrize(
    ("strategy", "stop", "quiet", "minutes_to_stop"),
    [
        (policy(hours=2, notice=30), Stop(()), 85, None),
        (policy(hours=2, notice=30), Stop(()), 95, 25),
        (policy(hours=2, notice=30), Stop(()), 125, 0),
        (policy(hours=2, notice=0), Stop(()), 95, None),
        (policy(hours=2, notice=30, mode=Mode.APPROVE), Stop(()), 95, None),
        (policy(hours=2, notice=30), Stop((), "No way back."), 95, None),
        (policy(hours=0.5, notice=60), Stop(()), 0, None),
        (policy(hours=0.5, notice=60), Stop(()), 10, 20),
    ],
)
def test_only_an_automatic_stop_is_proposed_ahead_by_its_notice(strategy, stop, quiet, minutes_to_stop):
    decision = decide(workload("a", stop=stop), strategy, quiet_minutes={"a": quiet})
    assert decision.stop_from == (None if minutes_to_stop is None else NOW + timedelta(minutes=minutes_to_stop))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    quiet=st.integers(0, 300),
    minutes=st.integers(1, 240),
    notice=st.integers(0, 300),
    resumed=st.none() | st.integers(0, 300),
    spared=st.sampled_from(["", "Exempt."]),
)
def test_nothing_is_due_before_its_full_duration_and_every_decision_has_a_reason(
    quiet, minutes, notice, resumed, spared
):
    resumed_at = None if resumed is None else NOW - timedelta(minutes=resumed)
    item = workload("a", resumed_at=resumed_at, spared_because=spared)
    decision = decide(item, policy(hours=minutes / 60, notice=notice), quiet_minutes={"a": quiet})
    known_quiet = min(quiet, 300 if resumed is None else resumed)
    assert decision.reason
    if decision.is_due:
        assert known_quiet >= minutes
    if spared:
        assert (decision.stop_from, decision.reason) == (None, spared)
    elif known_quiet >= minutes + 10:
        assert decision.is_due
