"""Finds when a policy would have stopped a workload, and how each stop would have ended."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from functools import lru_cache
from uuid import UUID

from actions.proposals.schedules import next_open, parse_wake
from actions.proposals.stops import Decision, Planner, Policy, precedence
from actions.replay.engine.past import Past, PastWorkload, running
from actions.replay.engine.scan import Scan, buckets_in
from clusters.metrics import bitsets
from clusters.metrics.history import BUCKET, Usage


class Ending(StrEnum):
    REGRET = "regret"
    WOKEN = "woken"
    # Its pods ended without becoming busy again.
    ENDED = "ended"
    STILL_IDLE = "still_idle"


@dataclass(frozen=True, slots=True)
class PastStop:
    decision: Decision
    at: datetime
    until: datetime
    ending: Ending


def applicable_policies(past: Past, item: PastWorkload, planners: Sequence[Planner]) -> dict[UUID, Policy]:
    """Return the policies that applied to the workload at any time. Planning without usage data finds them."""
    lives = [(pod.pod, pod.moments(past.usage)) for pod in item.pods]
    changes = {bucket for _, life in lives for bucket in (life.start, life.stop)}
    sets = (tuple(pod for pod, life in lives if bucket in life) for bucket in changes)
    placings = {frozenset((pod.node, bool(pod.gpus.total)) for pod in pods): pods for pods in sets if pods}
    now = past.usage.taken_at
    snapshot = past.snapshot([running(item.workload, pods) for pods in placings.values()])
    snapshot = replace(snapshot, usage=Usage.failed(now, "They have not been read."))
    return {decision.policy.uuid: decision.policy for planner in planners for decision in planner.plan(snapshot, now)}


@dataclass(frozen=True)
class Simulation:
    """Replays one policy with the others. Another policy counts only where it would stop without approval."""

    past: Past
    planners: Sequence[Planner]
    policy: Policy
    # Compute use from which a stopped workload has gone back to work, in percent.
    work_from: float

    def stops(self, scan: Scan, rivals: Sequence[Policy] = ()) -> Iterator[PastStop]:
        """Yield the stops, oldest first. `rivals` are the other policies that apply to the workload."""
        usage, possible, resumed_at = self.past.usage, 0, None
        if not scan.may_be_stopped(self.policy):
            return
        policies = [self.policy, *rivals]
        for policy in policies:
            possible |= scan.may_be_stopped(policy) & _open(policy.window, usage.taken_at, usage.lookback)
        shortest = min(policy.shortest_run for policy in policies)
        while found := self._first_stop(scan, possible, resumed_at):
            stop = self.follow(scan, *found)
            if stop.decision.policy.uuid == self.policy.uuid:
                yield stop
            if stop.ending in (Ending.ENDED, Ending.STILL_IDLE):
                return
            resumed_at = stop.until
            possible &= bitsets.between(0, usage.bucket_at(resumed_at + shortest) + 1)

    def proposal(self, scan: Scan, bucket: int, resumed_at: datetime | None) -> Decision | None:
        """Return what a pass at the end of this bucket would have proposed."""
        now, pods = self.past.usage.end_of(bucket), scan.pods_at(bucket)
        if not pods or (resumed_at and now < resumed_at):
            return None
        snapshot = self.past.snapshot([running(scan.workload, pods, resumed_at)])
        proposals = (
            decision
            for planner in self.planners
            for decision in planner.plan(snapshot, now)
            if decision.stop_from and (decision.policy.uuid == self.policy.uuid or decision.is_automatic)
        )
        return min(proposals, key=precedence, default=None)

    def follow(self, scan: Scan, bucket: int, decision: Decision) -> PastStop:
        """A stop lasts until its wake, or until the workload's owner would have had to resume it."""
        usage = self.past.usage
        at, endings = usage.end_of(bucket), []
        if decision.policy.wake and not decision.workload.stop.irreversible_because:
            wake_at = parse_wake(decision.policy.wake).next_after(at)
            if wake_at <= usage.taken_at and scan.alive & bitsets.between(0, usage.bucket_at(wake_at) + 1):
                endings.append((wake_at, Ending.WOKEN))
        if work := scan.working(self.work_from) & bitsets.between(0, bucket):
            endings.append((usage.end_of(bitsets.oldest(work) + 1), Ending.REGRET))
        last = bitsets.newest(scan.alive)
        never_back = (usage.end_of(last), Ending.ENDED if last else Ending.STILL_IDLE)
        return PastStop(decision, at, *min(endings, key=lambda ending: ending[0], default=never_back))

    def _first_stop(self, scan: Scan, possible: int, resumed_at: datetime | None) -> tuple[int, Decision] | None:
        usage, asked = self.past.usage, dict[int, Decision | None]()

        def proposal(bucket: int) -> Decision | None:
            if bucket not in asked:
                asked[bucket] = self.proposal(scan, bucket, resumed_at)
            return asked[bucket]

        def stood(bucket: int, policy: Policy) -> bool:
            earlier = proposal(bucket)
            return earlier is not None and earlier.policy.uuid == policy.uuid

        while possible:
            bucket = bitsets.oldest(possible)
            possible ^= 1 << bucket
            decision, now = proposal(bucket), usage.end_of(bucket)
            if decision and decision.is_due and next_open(decision.policy.window, now) == now:
                # The proposal must last for the whole notice period, or it would have been withdrawn.
                notice = buckets_in(decision.policy.notice) if decision.is_automatic else 0
                if all(stood(earlier, decision.policy) for earlier in range(bucket + notice, bucket, -1)):
                    return bucket, decision
        return None


@lru_cache(maxsize=64)
def _open(window: str, end: datetime, span: timedelta) -> int:
    """Return the buckets at whose end the window is open."""
    moments = (end - bucket * BUCKET for bucket in range(buckets_in(span)))
    return bitsets.where(next_open(window, moment) == moment for moment in moments)
