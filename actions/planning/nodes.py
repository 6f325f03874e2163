"""From an annotated snapshot to changes of nodes. A pass and the check before a change both come through here."""

import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from uuid import UUID

from actions.models import Action
from actions.planning.node_history import recall_history
from actions.plugins import NODE_PLANNERS
from actions.proposals.nodes import Change, Note
from clusters.connections.models import Cluster
from clusters.nodes.fleet import Fleet
from clusters.nodes.groups import Answers
from clusters.nodes.reading import read_fleet
from clusters.workloads.snapshot import Snapshot
from core.errors import Unreachable
from core.options.modes import Mode

logger = logging.getLogger(__name__)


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
    """`checking` is the action that is about to run. One planner's failure doesn't stop the others."""
    return load_node_planners(cluster, snapshot, checking=checking, answers=answers)()


def load_node_planners(
    cluster: Cluster, snapshot: Snapshot, *, checking: Action | None = None, answers: Answers | None = None
) -> Callable[[], NodePlan]:
    """Reads all that the planners need. What it returns runs them, without the database or the cluster."""
    plan = NodePlan()

    def note_failure(what: str, error: Exception) -> None:
        if not isinstance(error, Unreachable):
            logger.exception("%s in cluster %s", what, cluster)
        plan.errors.append(f"{what}: {error if isinstance(error, Unreachable) else repr(error)}")

    try:
        plan.fleet = read_fleet(cluster, snapshot, answers)
    except Exception as error:
        note_failure("The nodes' groups could not be read", error)
        return lambda: plan
    fleet = recall_history(cluster, plan.fleet, snapshot, checking)
    plan.fleet = replace(plan.fleet, hosts=fleet.hosts)
    planners = {}
    for name, plugin in NODE_PLANNERS.items():
        try:
            planners[name] = plugin.load(cluster, snapshot, fleet, fresh=checking is not None)
        except Exception as error:
            note_failure(f"The planner {name} failed", error)

    def run() -> NodePlan:
        for name, planner in planners.items():
            try:
                for result in planner.plan(snapshot, fleet, snapshot.taken_at) if planner else ():
                    if isinstance(result, Note):
                        plan.notes.append(result)
                    else:
                        plan.changes[result.target.uid].append(result)
            except Exception as error:
                note_failure(f"The planner {name} failed", error)
        return plan

    return run
