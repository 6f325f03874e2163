"""Calculates how many more nodes the limits allow. Planned additions count, and planned removals do not."""

from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from sys import maxsize

from clusters.nodes.fleet import HOURS_A_MONTH, Group
from clusters.nodes.money import dollars
from core.wording import counted
from policies.gpu.planners.scaling.notes import Refusal
from policies.gpu.planners.scaling.policies import NodePolicy, NodesInScope


def gpu_hour_price(group: Group) -> Decimal | None:
    """Return the price of one GPU-hour, including data transfer."""
    if group.dollars_per_node_hour is None or not group.gpus_per_node:
        return None
    return group.dollars_per_node_hour / group.gpus_per_node + group.transfer_dollars_per_gpu_hour


def monthly_price(group: Group) -> Decimal:
    """Return the monthly price of one node, including data transfer for all of its GPUs."""
    transfer = group.transfer_dollars_per_gpu_hour * group.gpus_per_node
    return ((group.dollars_per_node_hour or Decimal(0)) + transfer) * HOURS_A_MONTH


def monthly_cost(sizes: Iterable[tuple[Group, int]]) -> Decimal | None:
    total = Decimal(0)
    for group, size in sizes:
        if size and group.dollars_per_node_hour is None:
            return None
        total += monthly_price(group) * size
    return total


class Budget:
    def __init__(self, scopes: NodesInScope) -> None:
        self.scopes = scopes
        self.added: Counter[str] = Counter()
        self._nodes: dict[NodePolicy, int] = {}
        self._cost: dict[NodePolicy, Decimal] = {}
        self._unpriced: dict[NodePolicy, str] = {}
        for policy, groups in scopes.groups_of.items():
            self._nodes[policy] = sum(group.size for group in groups)
            self._cost[policy] = sum((monthly_price(group) * group.size for group in groups), Decimal(0))
            self._unpriced[policy] = next((group.name for group in groups if group.dollars_per_node_hour is None), "")

    def spend(self, group: Group, count: int) -> None:
        self.added[group.key] += count
        for policy in self.scopes.limiting[group.key]:
            self._nodes[policy] += count
            self._cost[policy] += monthly_price(group) * count

    def most(self, group: Group) -> int:
        if group.dollars_per_node_hour is None:
            return 0
        return min((most for most, _, _ in self._bounds(group)), default=maxsize)

    def refusal(self, group: Group, count: int) -> Refusal | None:
        """Return why the group may not get `count` more nodes, or None if it may."""
        if group.dollars_per_node_hour is None:
            return Refusal("It has no price, so no node is added to it. Give it one.")
        for most, policy, limit in self._bounds(group):
            if count > most:
                return Refusal(self._explain(limit, policy, group, count), policy.grant)
        return None

    def could_ever_allow(self, group: Group, count: int) -> bool:
        """Whether the limits would allow these nodes if there were no other nodes."""
        return all(
            (policy.limits.max_nodes is None or count <= policy.limits.max_nodes)
            and (
                policy.limits.max_monthly_cost is None or monthly_price(group) * count <= policy.limits.max_monthly_cost
            )
            for policy in self.scopes.limiting[group.key]
        )

    def _bounds(self, group: Group) -> Iterator[tuple[int, NodePolicy, str]]:
        each, price = monthly_price(group), gpu_hour_price(group)
        for policy in self.scopes.limiting[group.key]:
            limits = policy.limits
            if limits.max_gpu_hour is not None and (price is None or price > limits.max_gpu_hour):
                yield 0, policy, "maxGpuHour"
            if limits.max_nodes is not None:
                yield max(0, limits.max_nodes - self._nodes[policy]), policy, "maxNodes"
            if limits.max_monthly_cost is not None:
                left = limits.max_monthly_cost - self._cost[policy]
                if self._unpriced[policy] or left < 0:
                    yield 0, policy, "maxMonthlyCost"
                elif each:
                    yield int(left / each), policy, "maxMonthlyCost"

    def _explain(self, limit: str, policy: NodePolicy, group: Group, count: int) -> str:
        limits, more = policy.limits, f"{counted(count, 'more node')} in {group.name}"
        if limit == "maxNodes":
            return f"maxNodes is {limits.max_nodes}, and {more} would make {self._nodes[policy] + count}."
        if limit == "maxMonthlyCost":
            stated = f"maxMonthlyCost is {dollars(limits.max_monthly_cost)}"
            if unpriced := self._unpriced[policy]:
                return f"{stated}, and the cost is unknown while {unpriced} has no price."
            return f"{stated}, and {more} would make {dollars(self._cost[policy] + monthly_price(group) * count)}."
        stated = f"maxGpuHour is {dollars(limits.max_gpu_hour)}"
        if (price := gpu_hour_price(group)) is None:
            return f"{stated}, and the number of GPUs in a node of {group.name} is unknown."
        return f"{stated}, and a GPU-hour in {group.name} costs {dollars(price)} with transfer."
