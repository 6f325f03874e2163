"""Which nodes hold slices or shares that work needs, and that would be lost with the node."""

from functools import cached_property

from actions.proposals.sharing import stopped_asks
from clusters.adapters.steps.base import Ref
from clusters.nodes.fleet import Group, Host
from clusters.nodes.gpu_operator import gpu_resources
from clusters.placement.fit import Ask, exclusion
from clusters.pods.requests import WHOLE_GPU
from clusters.workloads.snapshot import Snapshot


class Slices:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def why_kept(self, group: Group, host: Host) -> str:
        born = group.newborn.allocatable if group.newborn else {}
        for name in gpu_resources(host.node.allocatable):
            if name == WHOLE_GPU or born.get(name):
                continue
            # Free slices on other nodes do not count, since a rolling update may need them.
            if user := next((pod for pod in host.tenants if name in pod.ask.requests), None):
                return f"{user.owner} uses its {name}, which a new node would not have."
            who = (str(ref) for ref, ask in self._resting.get(name, ()) if not exclusion(ask, host.node))
            if needy := next(who, "Work that was stopped on it" if host.vacated_by else ""):
                return f"{needy} may need its {name}, which a new node would not have."
        return ""

    @cached_property
    def _resting(self) -> dict[str, list[tuple[Ref, Ask]]]:
        """By GPU resource, the stopped workloads that would request it, whoever stopped them."""
        found: dict[str, list[tuple[Ref, Ask]]] = {}
        for ref, ask in stopped_asks(self._snapshot):
            for name in gpu_resources(ask.requests):
                found.setdefault(name, []).append((ref, ask))
        return found
