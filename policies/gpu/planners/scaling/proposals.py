"""Turns planned additions and removals into proposals, with their steps and the text that an approver sees."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from actions.proposals.nodes import Change, ChangeKind, Comparison
from actions.steps.base import Procedure
from actions.steps.drain import Cordon, Drain, Resettle, Uncordon
from actions.steps.providers import PROVIDERS
from clusters.adapters.steps.base import Ref, Step
from clusters.kube.resources import NODE, Resource
from clusters.nodes.fleet import Grant, Group, Host, Provider, Resident
from clusters.nodes.hosts import losses_of, why_approval_is_needed
from clusters.nodes.money import dollars
from clusters.placement.fit import total_of
from core.options.modes import Mode
from core.wording import counted, some_of
from policies.gpu.planners.scaling.budget import gpu_hour_price, monthly_cost
from policies.gpu.planners.scaling.demand import name_of
from policies.gpu.planners.scaling.policies import Autoscaling, Burst, NodePolicy, NodesInScope, RemoveEmptyNodes
from policies.gpu.planners.scaling.scale_down import Removal, stopped_by
from policies.gpu.planners.scaling.scale_up import Addition

# The target of advice on a group that has no object in any cluster.
NODE_GROUP = Resource("gpuportal/v1", "NodeGroup", "nodegroups", namespaced=False)
MOST_DRAWN = 8
HOLDS_VOLUMES = "Persistent volumes are on its own disks, so removing it needs approval."
MAY_HOLD_VOLUMES = (
    "The portal may not list persistent volumes and their claims, and some may be on this node's disks, "
    "so removing it needs approval."
)
BRIEFLY_DOWN = "Each evicted pod is down until its replacement has started."


def addition_change(addition: Addition, scopes: NodesInScope) -> Change:
    group, count, new_node = addition.group, addition.count, addition.group.new_node
    names = [f"New node {number + 1}" for number in range(min(count, MOST_DRAWN))]
    drawn = [Host(Ref(NODE, "", name, ""), replace(new_node, name=name), group=group.key) for name in names if new_node]
    return Change(
        ChangeKind.ADD_NODES,
        _target(group),
        f"Add {counted(count, f'{group.capacity_type} node')} to {group.name}",
        replace(addition.grant, mode=Mode.AUTOMATIC) if addition.debts else addition.grant,
        _why_add(addition, scopes),
        PROVIDERS[group.provider].grow(group, count),
        replace(_totals(scopes, addition.grant, group, count), after=tuple(drawn)),
        gpus=count * group.gpus_per_node,
        group=group.key,
        repays=tuple(debt.action_uuid for debt in addition.debts),
    )


def limit_change(policy: NodePolicy, group: Group, procedure: Procedure, scopes: NodesInScope) -> Change:
    so_far = "without limit" if group.ceiling is None else f"to {counted(group.ceiling, 'node')}"
    return Change(
        ChangeKind.LIMIT_NODES,
        _target(group),
        f"Limit {group.name} to {counted(group.size, 'node')}",
        policy.grant,
        f"It can grow by itself {so_far}. With this limit, nodes are added only when the policy allows.",
        procedure,
        _totals(scopes, policy.grant, group, 0),
        group=group.key,
    )


def removal_change(removal: Removal, scopes: NodesInScope) -> Change:
    policy, group, host = removal.policy, removal.group, removal.host
    stays, is_owed_back = group.provider == Provider.NONE, isinstance(policy, RemoveEmptyNodes)
    steps: tuple[Step, ...] = (Cordon(host.ref), Drain.of(host), *([Resettle(host.ref)] if host.evictable else []))
    if stays:
        procedure = Procedure((*steps, Uncordon(host.ref)), irreversible_because="Evicted pods cannot be put back.")
    else:
        steps += PROVIDERS[group.provider].remove(group, host)
        procedure = Procedure(steps, irreversible_because="The machine is gone once it has been removed.")
    windows = (policy.window, policy.packing_window if isinstance(policy, Autoscaling) else "")
    deleted = [
        f"The files of the volume claim {claim} are deleted with the node." for claim in host.local_claims if not stays
    ]
    doubt = MAY_HOLD_VOLUMES if host.has_unlisted_volumes and not stays else ""
    moved = {resident.workload_uid for resident in host.evictable if resident.workload_uid}
    return Change(
        ChangeKind.DRAIN if stays else ChangeKind.REMOVE_NODE,
        host.ref,
        f"Drain {host.name}" if stays else f"Remove {host.name} from {group.name}",
        policy.grant,
        _why_remove(removal) + (" It has no provider, so switch it off yourself afterwards." if stays else ""),
        procedure,
        _with_moves(_totals(scopes, policy.grant, group, -1), removal),
        gpus=group.gpus_per_node,
        windows=tuple(filter(None, windows)),
        group=group.key,
        workload_uids=stopped_by(policy, host) if is_owed_back else tuple(sorted(moved)),
        is_owed_back=is_owed_back,
        needs_approval_because=why_approval_is_needed(host.evictable, listed=())
        or (HOLDS_VOLUMES if deleted else doubt),
        losses=(*deleted, *losses_of(host.evictable)),
    )


def _target(group: Group) -> Ref:
    return group.ref or Ref(NODE_GROUP, "", group.name, group.key)


def _totals(scopes: NodesInScope, grant: Grant, group: Group, difference: int) -> Comparison:
    """If the policy that removed a node has been deleted, the totals cover only the group."""
    policy = next((item for item in scopes.limiting[group.key] if item.grant.uuid == grant.uuid), None)
    before = [(item, item.size) for item in (scopes.groups_of[policy] if policy else [group])]
    nodes = sum(size for _, size in before)
    after = [(item, size + difference if item is group else size) for item, size in before]
    return Comparison(nodes=(nodes, nodes + difference), monthly_dollars=(monthly_cost(before), monthly_cost(after)))


def _why_add(addition: Addition, scopes: NodesInScope) -> str:
    group, parts = addition.group, []
    if demands := list({demand.uid: demand for demand in addition.demands}.values()):
        names = some_of(dict.fromkeys(map(name_of, demands)), 3)
        waiting = f"{names} {'waits' if len(demands) == 1 else 'wait'}"
        lack = "home cannot hold" if scopes.group_sites[group.key] else "no node has free"
        parts.append(f"{waiting} for {counted(sum(demand.gpus for demand in demands), 'GPU')} that {lack}.")
    if addition.debts:
        parts.append(f"This brings back {counted(len(addition.debts), 'node')} that went while the work was stopped.")
    if addition.minimum:
        parts.append(f"There are fewer nodes than minNodes, which is {addition.minimum}.")
    if scopes.group_sites[group.key] and (price := gpu_hour_price(group)) is not None:
        parts.append(f"A GPU-hour in {group.location} costs {dollars(price)} with transfer.")
    if group.provider == Provider.NONE:
        parts.append("The group has no provider, so the machines must be added by hand.")
    return " ".join(parts)


def _why_remove(removal: Removal) -> str:
    pods = counted(len(removal.targets), "pod")
    if isinstance(removal.policy, RemoveEmptyNodes):
        return "The policy's stops left it empty. It comes back when that work does."
    if isinstance(removal.policy, Burst):
        return f"There is room at home for its {pods}." if removal.targets else "This burst node is empty."
    return f"There is room on other nodes for its {pods}." if removal.targets else "It is empty, and nothing needs it."


def _with_moves(totals: Comparison, removal: Removal) -> Comparison:
    host, targets = removal.host, {target.name: target for target in removal.targets}
    arrivals: dict[str, list[Resident]] = defaultdict(list)
    by_owner: dict[str, Counter[str]] = defaultdict(Counter)
    for resident, target in zip(host.evictable, removal.targets, strict=True):
        arrivals[target.name].append(resident)
        by_owner[resident.owner][target.name] += 1
    after = [_holding(target, arrivals[name]) for name, target in targets.items()]
    if removal.group.provider == Provider.NONE:
        freed = host.node.holding(total_of(resident.ask for resident in host.evictable), -1)
        after.insert(0, replace(host, node=freed, residents=tuple(item for item in host.residents if item.stays)))
    return replace(
        totals,
        before=(host, *targets.values()),
        after=tuple(after),
        moves=tuple(
            f"{owner} moves {counted(nodes.total(), 'pod')} from {host.name}, probably to {some_of(nodes, 3)}."
            for owner, nodes in sorted(by_owner.items())
        ),
        downtime=f"{BRIEFLY_DOWN} {why_approval_is_needed(host.evictable, listed=())}".strip() if arrivals else "",
    )


def _holding(host: Host, arrivals: Sequence[Resident]) -> Host:
    node = host.node.holding(total_of(resident.ask for resident in arrivals))
    return replace(host, node=node, residents=(*host.residents, *arrivals))
