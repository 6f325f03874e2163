"""What other apps can plug into a pass. `portal/plugins.py` fills these registries."""

from collections.abc import Callable
from dataclasses import dataclass

from actions.proposals.nodes import NodePlanner
from actions.proposals.stops import Planner
from clusters.connections.models import Cluster
from clusters.nodes.fleet import Fleet
from clusters.workloads.snapshot import Snapshot
from core.registry import Registry


@dataclass(frozen=True)
class PlannerPlugin:
    name: str
    # Reads the policies from the database, and returns the pure planner for them.
    load: Callable[[Cluster], Planner]
    # The impact check does not read a cluster in which no planner has an automatic policy.
    has_automatic_policy: Callable[[Cluster], bool] = lambda cluster: True


@dataclass(frozen=True)
class NodePlannerPlugin:
    name: str
    # Returns None if there is nothing to plan.
    load: Callable[[Cluster, Snapshot, Fleet], NodePlanner | None]
    has_automatic_policy: Callable[[Cluster], bool] = lambda cluster: True


# An annotator adds what its app knows to a snapshot, before the planners see it.
Annotator = Callable[[Cluster, Snapshot], Snapshot]
ANNOTATORS = Registry[str, Annotator]()
# A replay runs only these. They need nothing but the database, so they also work on the past.
REPLAY_ANNOTATORS = Registry[str, Annotator]()
PLANNERS = Registry[str, PlannerPlugin](key=lambda plugin: plugin.name)
NODE_PLANNERS = Registry[str, NodePlannerPlugin](key=lambda plugin: plugin.name)
# These run inside the transaction in which a pass stores its actions.
ON_PROPOSALS_STORED = Registry[str, Callable[[Cluster], None]]()
# A recorder updates its app's rows at the end of a pass. Its last argument holds the UIDs of the idle workloads.
RECORDERS = Registry[str, Callable[[Cluster, Snapshot, frozenset[str]], object]]()
