"""The one small interface behind which a provider of nodes stands. Pure: it takes manifests, and returns data."""

from actions.steps.base import NodeStep, Procedure
from clusters.nodes.fleet import Group, Host


class NodeProvider:
    # False where it adds nodes only for pods that wait, and so cannot grow to a minimum.
    grows_without_demand = True

    def grow(self, group: Group, count: int) -> Procedure:
        """Ask for `count` nodes beyond `group.size`, and see them arrive. Without steps if it cannot."""
        return Procedure()

    def hold(self, group: Group) -> Procedure:
        """Keep the group from growing past `group.size` by itself. Without steps if it would not."""
        return Procedure()

    def remove(self, group: Group, host: Host) -> tuple[NodeStep, ...]:
        """Remove a node that has been drained, so that it is not replaced. Nothing if it cannot."""
        return ()
