"""The scan saves questions, and must change no answer."""

import random
from dataclasses import replace
from datetime import timedelta

from actions.proposals.schedules import next_open
from actions.replay.engine.past import Past, PastPod, PastWorkload
from actions.replay.engine.scan import Scan
from actions.replay.engine.stops import Ending, Simulation
from clusters.adapters.base import Stop
from clusters.metrics.history import BUCKET, INVALID, MISSING, Device, Usage
from clusters.metrics.idle import IdleRule, evaluate
from clusters.pods.pod import Gpus, Pod
from core.options.modes import Mode
from policies.gpu.planners.scale_to_zero import ScaleToZero, ScaleToZeroPlanner
from policies.gpu.planners.scope import Scope
from tests.actions.replay.pasts import past_of, recycling, row
from tests.support import snapshots
from tests.support.snapshots import NOW

BUCKETS = 72
# Among them are the thresholds themselves, and values that round to either side of one.
ODD_READINGS = [90, 90, 5, 4.99996, 4.9999, 5 / 3, 1.66664, 3.33334, 10, MISSING, MISSING, INVALID]


def some_row(chance, trouble):
    values = []
    while len(values) < BUCKETS:
        is_odd = chance.random() < trouble
        values += [chance.choice(ODD_READINGS) if is_odd else 0.0] * chance.choice([1, 1, 2, 9])
    return values[: chance.choice([BUCKETS] * 9 + [40])]


def some_device(chance):
    # Such as the card of an earlier pod of the same name.
    if chance.random() < 0.15:
        stop = chance.randrange(BUCKETS)
        return Device([MISSING] * stop + [90.0] * (BUCKETS - stop), compute_of_others=[90.0] * stop)
    return Device(
        some_row(chance, 0.12),
        memory := some_row(chance, 0.03),
        cores=memory[::-1],
        compute_of_others=some_row(chance, 0.03),
        frozen=bytes(chance.random() < 0.01 for _ in range(BUCKETS)),
        compute_slices=chance.choice([1, 1, 3]),
        shared=chance.random() < 0.1,
    )


def some_past(chance):
    pods, devices = [], {}
    for name in "abc"[: chance.choice([1, 1, 2, 3])]:
        since = NOW - chance.choice([chance.uniform(0, 90), chance.randrange(90), 80]) * BUCKET
        until = chance.choice([None, None, since + chance.uniform(0, 60) * BUCKET])
        gpus = chance.choice([0, 1, 1, 1, 2])
        pods.append(PastPod(Pod(name, "ml", name, "gpu-0", since, Gpus(whole=gpus), 1, 1), since, until))
        devices[name] = tuple(some_device(chance) for _ in range(max(1, gpus) + chance.choice([0, 0, 0, 1, 1, -1])))
    workload = snapshots.workload("job", stop=Stop((), chance.choice(["", "", "", "It cannot be undone."])))
    return Past("default", Usage(NOW, devices, BUCKETS * BUCKET)), PastWorkload(workload, tuple(pods))


def some_policy(chance):
    duration = timedelta(minutes=chance.choice([2, 5, 12, 30, 60, 110]))
    return replace(
        snapshots.policy(notice=chance.choice([0, 0, 7, 15, 45]), mode=chance.choice([*Mode, Mode.AUTOMATIC])),
        rule=IdleRule(chance.choice([5, 10]), chance.choice([None, 10]), duration, chance.random() < 0.5),
        window=chance.choice(["", "", "Daily 08:10-10:00 UTC"]),
        wake=chance.choice(["", "Daily 09:02 UTC"]),
    )


def stops_by_asking_at_every_bucket(trial, scan):
    """As passes do it: a proposal opens an action, which is withdrawn if it lapses, and waits for notice and window."""
    resumed_at, open_for, notice_until = None, None, None
    for bucket in reversed(range(BUCKETS)):
        now, decision = NOW - bucket * BUCKET, trial.proposal(scan, bucket, resumed_at)
        if decision is None:
            open_for = None
            continue
        if open_for != decision.policy:
            open_for, notice_until = decision.policy, now + decision.policy.notice * decision.is_automatic
        if decision.is_due and now >= notice_until and next_open(decision.policy.window, now) == now:
            stop = trial.follow(scan, bucket, decision)
            if decision.policy == trial.policy:
                yield stop
            if stop.ending in (Ending.ENDED, Ending.STILL_IDLE):
                return
            resumed_at, open_for = stop.until, None


def test_no_moment_at_which_a_workload_is_idle_is_ruled_out():
    idle = ruled_out = 0
    for seed in range(500):
        chance = random.Random(seed)
        (past, item), rule = some_past(chance), some_policy(chance).rule
        possible = Scan(past, item).may_be_idle(rule)
        for bucket in range(BUCKETS):
            now = NOW - bucket * BUCKET
            pods = [one.pod for one in item.pods if one.since <= now and (one.until is None or now < one.until)]
            is_idle = evaluate(pods, past.usage, rule, now).state == "idle"
            assert possible >> bucket & 1 or not is_idle, (seed, bucket)
            idle, ruled_out = idle + is_idle, ruled_out + (not possible >> bucket & 1)
    assert idle > 2000 and ruled_out > 20_000


def test_the_stops_are_those_found_by_asking_at_every_bucket():
    endings = []
    for seed in range(400):
        chance = random.Random(seed)
        (past, item), policy, rival = some_past(chance), some_policy(chance), some_policy(chance)
        rivals = [rival] if chance.random() < 0.4 else []
        planners = [
            recycling(policy),
            ScaleToZeroPlanner([ScaleToZero(one, Scope(frozenset(["ml"]))) for one in rivals]),
        ]
        trial, scan = Simulation(past, planners, policy, 5), Scan(past, item)
        found = list(trial.stops(scan, rivals))
        assert found == list(stops_by_asking_at_every_bucket(trial, scan)), seed
        endings += [stop.ending for stop in found]
    assert len(endings) > 150 and set(endings) == set(Ending)


def test_the_planner_is_asked_once_for_a_stop_and_never_about_busy_work():
    policy, moments = snapshots.policy(hours=2), []

    class Listening:
        def plan(self, snapshot, now):
            moments.append(now)
            return recycling(policy).plan(snapshot, now)

    past, item = past_of([row((48, 30, 90), (29, 10, 90))])
    assert [stop.at for stop in Simulation(past, [Listening()], policy, 5).stops(Scan(past, item))] == moments
    assert moments == [NOW - timedelta(hours=8)]
