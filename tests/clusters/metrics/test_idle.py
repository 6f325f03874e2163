import random
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from clusters.metrics.history import BUCKET, INVALID, MISSING, Device, Usage
from clusters.metrics.idle import DEFAULT_RULE, IdleRule, evaluate
from clusters.pods.pod import Gpus, Pod

NOW = datetime(2026, 3, 2, 12, 1, 17, tzinfo=UTC)
MINUTE = timedelta(minutes=1)
POD = Pod("uid", "ml", "train-0", "gpu-1", NOW - timedelta(days=30), Gpus(whole=1))
LAUNCHER = Pod("launcher", "ml", "launcher", "cpu-1", NOW - MINUTE)
PENDING = replace(POD, uid="pending", name="train-1", running_since=None)
QUIET = [0.0] * 24


def usage(compute, taken_at=NOW, **rows):
    return Usage(taken_at, {POD.uid: (Device(compute, **rows),)})


def with_launcher(cores):
    return Usage(NOW, {POD.uid: (Device(QUIET),), LAUNCHER.uid: (Device((), cores=cores),)})


def aged(minutes):
    return replace(POD, running_since=NOW - minutes * MINUTE)


@pytest.mark.parametrize(
    ("pods", "readings", "state", "words"),
    [
        ([POD], usage(QUIET), "idle", "Idle: compute use stayed below 5% for 1 hour."),
        ([POD, LAUNCHER], usage(QUIET), "unknown", "may be busy"),
        ([POD, LAUNCHER], with_launcher([0.01]), "idle", "Idle"),
        ([POD, LAUNCHER], with_launcher([2.0]), "busy", "used 2 CPU cores"),
        ([POD, replace(LAUNCHER, running_since=None)], usage(QUIET), "idle", "Idle"),
        ([POD, replace(LAUNCHER, running_since=None)], with_launcher([2.0]), "busy", "used 2 CPU cores"),
        ([POD, PENDING], usage(QUIET), "unknown", "train-1 is not running"),
        ([POD, PENDING], usage([50.0] * 24), "busy", "reached 50%"),
        ([], usage(QUIET), "unknown", "No pod"),
        ([LAUNCHER], usage(QUIET), "unknown", "no GPU"),
        ([replace(POD, uid="namesake")], usage(QUIET), "unknown", "no readings"),
        ([aged(59)], usage(QUIET), "unknown", "too young"),
        ([aged(60)], usage(QUIET), "idle", "Idle"),
        ([aged(20)], usage([0, 50.0, *QUIET]), "busy", "reached 50%"),
        ([aged(20)], usage([0, 0, 0, 0, 50.0]), "unknown", "too young"),
        ([aged(-1)], usage(QUIET), "unknown", "too young"),
        ([POD], usage(QUIET, NOW - 2 * MINUTE), "idle", "Idle"),
        ([POD], usage(QUIET, NOW - 6 * MINUTE), "unknown", "stale"),
        ([POD], usage(QUIET[:11]), "unknown", "less than 95%"),
        ([POD], Usage.failed(NOW, "It is down."), "unknown", "It is down."),
    ],
)
def test_the_verdict_names_its_cause(pods, readings, state, words):
    verdict = evaluate(pods, readings, DEFAULT_RULE, NOW)

    assert verdict.state == state
    assert words in verdict.reason


@pytest.mark.parametrize(("gaps", "state"), [(2, "idle"), (3, "unknown")])
def test_four_hours_need_46_of_48_buckets(gaps, state):
    readings = usage([0.0] * 10 + [MISSING] * gaps + [0.0] * 40)

    assert evaluate([POD], readings, IdleRule(5, None, timedelta(hours=4)), NOW).state == state


@pytest.mark.parametrize(
    ("pod", "compute", "resumed", "minutes"),
    [
        (POD, QUIET, None, 120),
        (POD, [0.0] * 15 + [90.0] * 9, None, 75),
        (POD, [0.0] * 3 + [90.0] * 21, None, 15),
        (POD, [0.0] * 3 + [MISSING] + QUIET, None, 15),
        (aged(22), QUIET, None, 22),
        (aged(21), [0.0] * 4, None, 21),
        (POD, QUIET, NOW - 7 * MINUTE, 7),
        (POD, [90.0, *QUIET], None, None),
        (POD, [MISSING, *QUIET], None, None),
    ],
)
def test_idle_since_is_the_start_of_the_present_quiet_stretch(pod, compute, resumed, minutes):
    since = evaluate([pod], usage(compute), DEFAULT_RULE, NOW, resumed_at=resumed).idle_since

    assert since == (minutes and NOW - minutes * MINUTE)


@pytest.mark.parametrize(
    ("age", "cores", "minutes"), [(500, [0.0] * 3 + [2.0] * 21, 15), (500, [2.0, *QUIET], None), (4, [0.0], 120)]
)
def test_a_helpers_work_starts_the_clock_again_but_its_start_does_not(age, cores, minutes):
    launcher = replace(LAUNCHER, running_since=NOW - age * MINUTE)

    assert evaluate([POD, launcher], with_launcher(cores), DEFAULT_RULE, NOW).idle_since == (
        minutes and NOW - minutes * MINUTE
    )


@pytest.mark.parametrize("pod", [POD, aged(10)])
@pytest.mark.parametrize("compute", [QUIET, [80.0] * 24, QUIET[:5]])
def test_the_reason_stays_the_same_while_nothing_happens(pod, compute):
    moments = [NOW + minutes * MINUTE for minutes in range(10)]

    assert len({evaluate([pod], usage(compute, now), DEFAULT_RULE, now).reason for now in moments}) == 1


def test_a_past_moment_is_not_vouched_for_by_readings_that_came_after_it():
    readings = usage([0.0, 0.0, MISSING] + [0.0] * 60)
    rule = IdleRule(5, None, timedelta(hours=4))

    assert evaluate([POD], readings, rule, NOW - 9 * MINUTE).state == "unknown"
    assert evaluate([POD], readings, rule, NOW - 16 * MINUTE).state == "idle"


def test_two_weeks_are_judged_to_their_last_bucket():
    rule, quiet = IdleRule(5, None, timedelta(days=14)), [0.0] * (14 * 288 - 1)

    assert evaluate([POD], usage([*quiet, 0.0]), rule, NOW).state == "idle"
    assert evaluate([POD], usage([*quiet, 5.0]), rule, NOW).state == "busy"


def random_cases():
    dice = random.Random(7)
    for _ in range(3000):
        row = dice.choices([0.0, 4.0, 60.0, MISSING, INVALID], [70, 26, 1, 2.5, 0.5], k=90)
        now = NOW - timedelta(seconds=dice.choice([0, dice.randrange(3600)]))
        rule = IdleRule(5, None, timedelta(seconds=dice.randrange(10, 5 * 3600)))
        yield dice, [aged(dice.uniform(1, 600))], row, rule, now


def test_idle_means_old_enough_and_no_high_reading_in_any_bucket_that_touches_the_window():
    states = Counter()
    for _, pods, row, rule, now in random_cases():
        verdict = evaluate(pods, usage(row), rule, now)
        states[verdict.state] += 1
        if verdict.state == "idle":
            start = now - rule.duration
            touching = [v for i, v in enumerate(row) if NOW - i * BUCKET > start and NOW - (i + 1) * BUCKET < now]
            assert MISSING < max(touching) < 5
            assert pods[0].running_since <= verdict.idle_since <= start
    assert min(states[state] for state in ("idle", "busy", "unknown")) > 300


def test_raising_a_reading_or_losing_a_low_one_never_makes_a_workload_idle():
    # Losing a high reading can: the gap that it leaves may be short enough to be tolerated.
    for dice, pods, row, rule, now in random_cases():
        if evaluate(pods, usage(row), rule, now).state != "idle":
            worse = [
                dice.choice([value + 1, value + 50, MISSING]) if 0 <= value < 5 and dice.random() < 0.03 else value
                for value in row
            ]
            assert evaluate(pods, usage(worse), rule, now).state != "idle"


@pytest.mark.parametrize(
    ("count", "cores", "state", "quiet_minutes"),
    [
        (20, [0.45] * 24, "busy", None),
        (20, [0, 0, 0.45, *QUIET], "busy", 10),
        (20, [*QUIET[:18], 0.45], "idle", 90),
        (200, [0.05] * 24, "idle", 120),
        (2, [0.3] * 24, "idle", 120),
    ],
)
def test_the_cpu_work_of_pods_without_gpus_is_added_up(count, cores, state, quiet_minutes):
    workers = [replace(POD, uid=str(number), gpus=Gpus(), cpu_request_cores=1) for number in range(count)]
    readings = Usage(NOW, {POD.uid: (Device(QUIET),)} | {pod.uid: (Device((), cores=cores),) for pod in workers})

    verdict = evaluate([POD, *workers], readings, DEFAULT_RULE, NOW)

    assert (verdict.state, verdict.idle_since) == (state, quiet_minutes and NOW - quiet_minutes * MINUTE)
