"""Which idle workloads the recycling strategies stop. Pure: no Django, I/O or clock."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from actions.proposals.stops import Decision, Policy, decide_stop
from clusters.metrics.idle import IdleRule
from clusters.workloads.snapshot import Snapshot, Workload
from recycling.only_when_needed import keep_needed


@dataclass(frozen=True, slots=True)
class Reach:
    """A type of workload across the platform, in one workspace, or in one of its projects."""

    workload_type: str
    workspace: str = ""
    project: str = ""


def reaches_of(workload: Workload) -> list[Reach]:
    """The scopes that include the workload, the most specific first."""
    return [
        Reach(workload.type, workload.workspace, workload.project),
        Reach(workload.type, workload.workspace),
        Reach(workload.type),
    ]


@dataclass(frozen=True)
class RecyclingPlanner:
    strategies: dict[Reach, Policy]

    @property
    def rules(self) -> Sequence[IdleRule]:
        return [strategy.rule for strategy in self.strategies.values()]

    def strategy_for(self, workload: Workload) -> Policy | None:
        """The most specific strategy decides alone."""
        return next((self.strategies[reach] for reach in reaches_of(workload) if reach in self.strategies), None)

    def plan(self, snapshot: Snapshot, now: datetime) -> list[Decision]:
        decisions = [
            decide_stop(workload, strategy, snapshot, now)
            for workload in snapshot.workloads
            if (strategy := self.strategy_for(workload))
        ]
        return keep_needed(decisions, snapshot)
