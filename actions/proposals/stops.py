"""What planners return, and the one way in which they decide to stop idle work. Pure: no Django, I/O or clock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Protocol
from uuid import UUID

from clusters.metrics.history import BUCKET
from clusters.metrics.idle import IdleRule, Verdict, evaluate
from clusters.workloads.snapshot import Snapshot, Workload
from core.options.modes import Mode

WAITING_JOB = "A waiting job"


@dataclass(frozen=True, slots=True)
class Policy:
    """One version of a policy that stops idle work."""

    type: str
    uuid: UUID
    name: str
    version: int
    mode: Mode
    rule: IdleRule
    notice: timedelta = timedelta(0)
    only_when_needed: bool = False
    # When its stops may start, and when they are reverted, in the format of `actions.proposals.schedules`.
    window: str = ""
    wake: str = ""
    local_data_is_scratch: bool = False

    def must_ask(self, workload: Workload) -> bool:
        """Whether the workload's stop needs approval in every mode."""
        stop = workload.stop
        return bool(stop.irreversible_because) or stop.loss.needs_approval(is_scratch=self.local_data_is_scratch)


@dataclass(frozen=True, slots=True)
class Decision:
    """One policy's decision about one workload."""

    workload: Workload
    policy: Policy
    verdict: Verdict
    reason: str
    # Set when a stop is proposed: when the workload will have been idle for the whole duration.
    stop_from: datetime | None = None
    # Whether it may be stopped now, and not merely be given notice.
    is_due: bool = False
    # The namespace and name of the waiting job that the stop is for.
    needed_by: tuple[str, str] = ("", "")


class Planner(Protocol):
    @property
    def rules(self) -> Sequence[IdleRule]:
        """The pass uses these rules to decide how much history to load."""

    def plan(self, snapshot: Snapshot, now: datetime) -> list[Decision]: ...


def decide_stop(workload: Workload, policy: Policy, snapshot: Snapshot, now: datetime) -> Decision:
    def evaluated(rule: IdleRule) -> Verdict:
        return evaluate(workload.pods, snapshot.usage, rule, now, resumed_at=workload.resumed_at)

    verdict = evaluated(policy.rule)
    if workload.spared_because:
        return Decision(workload, policy, verdict, workload.spared_because)
    if verdict.state == "idle":
        return Decision(workload, policy, verdict, verdict.reason, stop_from=now, is_due=True)

    # The notice runs during the last stretch of the duration, so that it doesn't add to it.
    gives_notice = policy.mode == Mode.AUTOMATIC and policy.notice and not policy.must_ask(workload)
    if gives_notice and verdict.idle_since:
        duration = policy.rule.duration
        early = evaluated(replace(policy.rule, duration=max(duration - policy.notice, min(duration, BUCKET))))
        if early.state == "idle":
            return Decision(workload, policy, verdict, early.reason, stop_from=max(now, verdict.idle_since + duration))
    return Decision(workload, policy, verdict, verdict.reason)


def precedence(decision: Decision) -> tuple[bool, int, bool]:
    """A recommendation must not hide a stop that would run, and a stop that wakes again is the gentler one."""
    return decision.stop_from is None, list(Mode).index(decision.policy.mode), not decision.policy.wake


def with_job_name(reason: str, needed_by: str) -> str:
    """Insert the waiting job's name. Call it only for viewers who may see that job."""
    return reason.replace(WAITING_JOB, f"The waiting job {needed_by}") if needed_by else reason
