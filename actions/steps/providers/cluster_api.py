"""Cluster API: the portal sets a MachineDeployment's replicas, and says which Machine is to go."""

from actions.steps.base import NodeStep, Procedure
from actions.steps.grow import Grow, TakeBack
from actions.steps.providers.base import NodeProvider
from actions.steps.shrink import RemoveMachine
from clusters.nodes.fleet import Group, Host
from clusters.nodes.provider_objects import MachineDeployment, units_of


class ClusterApi(NodeProvider):
    def grow(self, group: Group, count: int) -> Procedure:
        if group.ref is None or group.unmanaged_because or count < 1:
            return Procedure()
        supply = MachineDeployment(group.ref, group.managed_in)
        replicas = units_of(group.setting)
        after = (group.size if replicas is None else replicas) + count
        return Procedure((Grow(supply, replicas, after, count),), (TakeBack(supply, replicas, after, count),))

    def remove(self, group: Group, host: Host) -> tuple[NodeStep, ...]:
        if group.ref is None or group.unmanaged_because or host.machine is None:
            return ()
        return (RemoveMachine(MachineDeployment(group.ref, group.managed_in), host.machine, host.ref),)
