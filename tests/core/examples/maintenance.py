"""An example of a new node planner. It proposes to drain the nodes that are labelled as due for maintenance."""

from uuid import UUID

from actions.plugins import NodePlannerPlugin
from actions.proposals.nodes import Change, ChangeKind
from actions.steps.base import Procedure
from actions.steps.drain import Cordon, Drain, Resettle, Uncordon
from clusters.nodes.fleet import Grant
from clusters.nodes.hosts import losses_of
from core.options.modes import Mode

POLICY = Grant("maintenance", UUID(int=2), "Maintenance", 1, Mode.APPROVE)


class MaintenancePlanner:
    def plan(self, snapshot, fleet, now):
        return [drain(host) for host in fleet.hosts if host.node.labels.get("lab.example.org/maintenance") == "due"]


def drain(host):
    steps = Procedure((Cordon(host.ref), Drain.of(host), Resettle(host.ref), Uncordon(host.ref)))
    title, reason = f"Drain {host.name}", "Its maintenance is due."
    return Change(ChangeKind.DRAIN, host.ref, title, POLICY, reason, steps, losses=losses_of(host.evictable))


PLANNER = NodePlannerPlugin("maintenance", lambda cluster, snapshot, fleet: MaintenancePlanner())
