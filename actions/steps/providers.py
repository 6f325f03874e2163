"""Each provider of nodes turns a request to add or remove nodes into steps. This module is pure."""

from actions.steps.base import Procedure
from actions.steps.grow import Grow, TakeBack
from actions.steps.shrink import Hold, Release, RemoveMachine
from clusters.adapters.steps.base import Step
from clusters.nodes.fleet import Group, Host, Provider
from clusters.nodes.provider_objects import MachineDeployment, NodePool, units_of


class NodeProvider:
    """A method returns no steps if the provider cannot do what it asks."""

    # False where it adds nodes only for pods that wait, and so cannot grow to a minimum.
    grows_without_demand = True

    def grow(self, group: Group, count: int) -> Procedure:
        """Ask for `count` nodes beyond `group.size`, and see them arrive."""
        return Procedure()

    def hold(self, group: Group) -> Procedure:
        """Keep the group from growing past `group.size` by itself."""
        return Procedure()

    def remove(self, group: Group, host: Host) -> tuple[Step, ...]:
        """Remove a node that has been drained, so that it is not replaced."""
        return ()


class ClusterApi(NodeProvider):
    """The portal sets a MachineDeployment's replicas, and says which Machine is to go."""

    def grow(self, group: Group, count: int) -> Procedure:
        if group.ref is None or group.unmanaged_because or count < 1:
            return Procedure()
        supply = MachineDeployment(group.ref, group.managed_in)
        replicas = units_of(group.setting)
        after = (group.size if replicas is None else replicas) + count
        return Procedure((Grow(supply, replicas, after, count),), (TakeBack(supply, replicas, after, count),))

    def remove(self, group: Group, host: Host) -> tuple[Step, ...]:
        if group.ref is None or group.unmanaged_because or host.machine is None:
            return ()
        return (RemoveMachine(MachineDeployment(group.ref, group.managed_in), host.machine, host.ref),)


class Karpenter(NodeProvider):
    """The portal moves a NodePool's limit on GPUs, and deletes a chosen NodeClaim. It edits no template."""

    grows_without_demand = False

    def grow(self, group: Group, count: int) -> Procedure:
        if group.ref is None or group.unmanaged_because or not group.gpus_per_node or count < 1:
            return Procedure()
        gpus = count * group.gpus_per_node
        fields = (NodePool(group.ref), group.setting, _gpus_in(group) + gpus, gpus)
        return Procedure((Grow(*fields),), (TakeBack(*fields),))

    def hold(self, group: Group) -> Procedure:
        if group.ref is None or group.unmanaged_because or (group.ceiling is not None and group.ceiling <= group.size):
            return Procedure()
        if group.size and not group.gpus_per_node:
            return Procedure()
        fields = (NodePool(group.ref), group.setting, _gpus_in(group))
        return Procedure((Hold(*fields),), (Release(*fields),))

    def remove(self, group: Group, host: Host) -> tuple[Step, ...]:
        if group.ref is None or group.unmanaged_because or host.machine is None:
            return ()
        return (RemoveMachine(NodePool(group.ref), host.machine, host.ref),)


def _gpus_in(group: Group) -> int:
    return group.size * group.gpus_per_node + group.odd_gpus


PROVIDERS: dict[Provider, NodeProvider] = {
    Provider.CLUSTER_API: ClusterApi(),
    Provider.KARPENTER: Karpenter(),
    Provider.NONE: NodeProvider(),
}
