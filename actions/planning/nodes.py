"""Runs the planners of nodes. A pass and the check before a change to nodes both use this module."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from uuid import UUID

from actions.models import Action
from actions.planning.node_history import recall_history
from actions.planning.stops import collecting_error
from actions.plugins import NODE_PLANNERS
from actions.proposals.nodes import Change, Note
from clusters.connections.models import Cluster
from clusters.nodes.fleet import Fleet
from clusters.nodes.groups import Answers
from clusters.nodes.reading import read_fleet
from clusters.workloads.snapshot import Snapshot
from core.options.modes import Mode


@dataclass
class NodePlan:
    # None if it could not be read.
    fleet: Fleet | None = None
    # By the target's UID.
    changes: dict[str, list[Change]] = field(default_factory=lambda: defaultdict(list))
    notes: list[Note] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def change_for(self, uid: str, preferred_policy: UUID | None = None) -> Change | None:
        def precedence(change: Change) -> tuple[bool, bool, int]:
            """What cannot run, or only recommends, must not hide what would run."""
            is_stuck = bool(change.blocked_by or not change.procedure.steps)
            return change.grant.uuid != preferred_policy, is_stuck, list(Mode).index(change.grant.mode)

        return min(self.changes.get(uid, ()), key=precedence, default=None)

    def why_not(self, action: Action) -> str:
        own = (note for note in self.notes if note.policy_uuid == action.policy_uuid)
        about_it = (note.text for note in own if note.subject.endswith(f" {action.target_name}"))
        return f"Its policy no longer calls for it. {next(about_it, '')}".strip()


def plan_nodes(
    cluster: Cluster, snapshot: Snapshot, *, checking: Action | None = None, answers: Answers | None = None
) -> NodePlan:
    """`checking` is the action that is about to run."""
    return load_node_planners(cluster, snapshot, checking=checking, answers=answers)()


def load_node_planners(
    cluster: Cluster, snapshot: Snapshot, *, checking: Action | None = None, answers: Answers | None = None
) -> Callable[[], NodePlan]:
    """Read all that the planners need. The returned function runs them, without the database or the cluster."""
    plan = NodePlan()
    with collecting_error(plan.errors, "The nodes' groups could not be read"):
        plan.fleet = read_fleet(cluster, snapshot, answers)
    if plan.fleet is None:
        return lambda: plan
    fleet = recall_history(cluster, plan.fleet, snapshot, checking)
    plan.fleet = replace(plan.fleet, hosts=fleet.hosts)
    planners = {}
    for name, plugin in NODE_PLANNERS.items():
        with collecting_error(plan.errors, f"The planner {name} failed"):
            planners[name] = plugin.load(cluster, snapshot, fleet)

    def run() -> NodePlan:
        for name, planner in planners.items():
            with collecting_error(plan.errors, f"The planner {name} failed"):
                for result in planner.plan(snapshot, fleet, snapshot.taken_at) if planner else ():
                    if isinstance(result, Note):
                        plan.notes.append(result)
                    else:
                        plan.changes[result.target.uid].append(result)
        return plan

    return run
