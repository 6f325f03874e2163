"""An example of a new planner. It proposes to stop workloads named `scratch` that have been idle for two hours."""

from datetime import timedelta
from uuid import UUID

from actions.plugins import PlannerPlugin
from actions.proposals.stops import Policy, decide_stop
from clusters.metrics.idle import IdleRule
from core.options.modes import Mode

POLICY = Policy("scratch", UUID(int=1), "Scratch work", 1, Mode.APPROVE, IdleRule(5, None, timedelta(hours=2)))


class ScratchPlanner:
    rules = (POLICY.rule,)

    def plan(self, snapshot, now):
        return [decide_stop(item, POLICY, snapshot, now) for item in snapshot.workloads if item.ref.name == "scratch"]


PLANNER = PlannerPlugin("scratch", lambda cluster: ScratchPlanner())
