"""Karpenter: the portal moves a NodePool's limit on GPUs, and deletes a chosen NodeClaim. It edits no template."""

from actions.steps.base import NodeStep, Procedure
from actions.steps.grow import Grow, TakeBack
from actions.steps.providers.base import NodeProvider
from actions.steps.shrink import Hold, Release, RemoveMachine
from clusters.nodes.fleet import Group, Host
from clusters.nodes.provider_objects import NodePool


class Karpenter(NodeProvider):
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

    def remove(self, group: Group, host: Host) -> tuple[NodeStep, ...]:
        if group.ref is None or group.unmanaged_because or host.machine is None:
            return ()
        return (RemoveMachine(NodePool(group.ref), host.machine, host.ref),)


def _gpus_in(group: Group) -> int:
    return group.size * group.gpus_per_node + group.odd_gpus
