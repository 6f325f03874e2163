"""Whether pods fit on nodes, based on resources, selectors, node affinity and taints."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Literal, Self

from clusters.kube.manifests import field_at
from clusters.kube.resources import Manifest
from clusters.pods.cards import NodeCards, Vgpus, registered_cards, vgpus_of
from clusters.pods.requests import HAMI_SHARES, Requests, amounts, gpus_in, requests_of

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
# The limit for one pod. Dropping terms is safe: the pod then fits on fewer nodes.
MOST_TERMS = 256
Exclusion = Literal["", "selector", "taint", "unavailable"]


@dataclass(frozen=True, slots=True)
class Node:
    name: str
    allocatable: Requests
    free: Requests
    labels: Mapping[str, str] = field(default_factory=dict)
    taints: tuple[Manifest, ...] = ()
    # Neither cordoned nor known to be down.
    available: bool = True
    # The memory of each card that a vGPU plugin has registered.
    registered: tuple[int, ...] = ()

    @classmethod
    def empty(cls, manifest: Manifest) -> Self:
        spec, allocatable = manifest.get("spec", {}), amounts(field_at(manifest, ("status", "allocatable")))
        conditions = field_at(manifest, ("status", "conditions")) or ()
        is_down = any(item.get("type") == "Ready" and item.get("status") != "True" for item in conditions)
        return cls(
            manifest["metadata"]["name"],
            allocatable,
            allocatable,
            manifest["metadata"].get("labels") or {},
            tuple(taint for taint in spec.get("taints") or () if taint.get("effect") != "PreferNoSchedule"),
            available=not spec.get("unschedulable") and not is_down,
            registered=registered_cards(manifest),
        )

    @property
    def cards(self) -> NodeCards:
        return NodeCards(self.labels, self.allocatable, self.registered)

    def holding(self, requests: Requests, times: int = 1) -> Self:
        """The node with these requests placed on it. A negative `times` frees them."""
        free = plus(self.free, requests, -times)
        return type(self)(self.name, self.allocatable, free, self.labels, self.taints, self.available, self.registered)


@dataclass(frozen=True, slots=True)
class Ask:
    """`count` pods with the same requests and placement rules."""

    requests: Requests
    count: int = 1
    node_selector: Mapping[str, str] = field(default_factory=dict)
    # Required node affinity: any one term must match.
    node_terms: tuple[Manifest, ...] = ()
    tolerations: tuple[Manifest, ...] = ()
    # A rule that may keep the pods off a node, and that is not checked here.
    unchecked_rule: str = ""
    vgpus: Vgpus = ()

    @classmethod
    def of(cls, spec: Manifest, count: int = 1) -> Self:
        requests = pod_requests(spec)
        return cls(
            {name: amount for name, amount in requests.items() if name not in HAMI_SHARES},
            count,
            dict(spec.get("nodeSelector") or {}),
            tuple(map(dict, field_at(spec, ("affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms")) or ())),
            tuple(map(dict, spec.get("tolerations") or ())),
            _unchecked_rule(spec, requests),
            vgpus_of(spec, requests),
        )

    @property
    def gpus(self) -> int:
        """The GPUs of each pod."""
        return gpus_in(self.requests).total

    def within(self, terms: Sequence[Manifest]) -> Self:
        """The same pods, kept to nodes that also match one of these terms, if there are any."""
        both = (
            {part: [*(own.get(part) or ()), *(term.get(part) or ())] for part in ("matchExpressions", "matchFields")}
            for own in self.node_terms or ({},)
            for term in terms
        )
        return replace(self, node_terms=tuple(islice(both, MOST_TERMS))) if terms else self


def pod_requests(spec: Manifest) -> Requests:
    return {**requests_of(spec), "pods": 1}


def plus(total: Requests, more: Requests, times: float = 1) -> Requests:
    total = dict(total)
    add_to(total, more, times)
    return total


def add_to(total: Requests, more: Requests, times: float = 1) -> None:
    for name, amount in more.items():
        amount = total.get(name, 0) + amount * times
        # Rounding is slow, and most amounts are whole.
        total[name] = round(amount, 6) if amount % 1 else amount


def total_of(asks: Iterable[Ask]) -> Requests:
    total: Requests = {}
    for ask in asks:
        add_to(total, ask.requests, ask.count)
    return total


def exclusion(ask: Ask, node: Node) -> Exclusion:
    """What keeps these pods off the node, however empty it is."""
    if not ask.node_selector.items() <= node.labels.items():
        return "selector"
    if ask.node_terms and not any(_matches(term, node) for term in ask.node_terms):
        return "selector"
    if not node.available:
        return "unavailable"
    return "taint" if node.taints and untolerated(ask, node) else ""


def untolerated(ask: Ask, node: Node) -> list[Manifest]:
    return [taint for taint in node.taints if not any(_tolerates(toleration, taint) for toleration in ask.tolerations)]


def room_for(ask: Ask, node: Node) -> int:
    """How many of these pods the node can take now, up to all of them."""
    room = ask.count
    for name, amount in ask.requests.items():
        # A node that states no limit on pods has none.
        if name != "pods" or name in node.allocatable:
            room = min(room, int((node.free.get(name, 0) + 1e-6) // amount))
            if room <= 0:
                return 0
    return 0 if exclusion(ask, node) else room


def place(asks: Iterable[Ask], nodes: Sequence[Node]) -> list[Node] | None:
    """The nodes once every pod is on one, or None. It packs the largest first, so it can miss a tight fit."""
    placed = list(nodes)
    for ask in sorted(asks, key=lambda ask: (-ask.gpus, -ask.requests.get("cpu", 0), -len(ask.node_selector))):
        left = ask.count
        rooms = [(room, index) for index, node in enumerate(placed) if (room := room_for(ask, node))]
        for room, index in sorted(rooms, key=lambda pair: gpus_in(placed[pair[1]].free).total):
            if taken := min(room, left):
                placed[index], left = placed[index].holding(ask.requests, taken), left - taken
        if left:
            return None
    return placed


def _tolerates(toleration: Manifest, taint: Manifest) -> bool:
    if any(toleration.get(part) not in (None, "", taint.get(part)) for part in ("key", "effect")):
        return False
    return toleration.get("operator") == "Exists" or (toleration.get("value") or "") == (taint.get("value") or "")


def _matches(term: Manifest, node: Node) -> bool:
    checks = [(rule, node.labels) for rule in term.get("matchExpressions") or ()]
    checks += [(rule, {"metadata.name": node.name}) for rule in term.get("matchFields") or ()]
    return bool(checks) and all(_holds(rule, labels) for rule, labels in checks)


def _holds(rule: Manifest, labels: Mapping[str, str]) -> bool:
    value, values = labels.get(rule.get("key", "")), rule.get("values") or []
    match rule.get("operator"):
        case "In" | "NotIn" as operator:
            return (value in values) == (operator == "In")
        case "Exists" | "DoesNotExist" as operator:
            return (value is not None) == (operator == "Exists")
        case "Gt" | "Lt" as operator:
            try:
                difference = int(value or "") - int(values[0])
            except (IndexError, ValueError):
                return False
            return difference > 0 if operator == "Gt" else difference < 0
    return False


def _unchecked_rule(spec: Manifest, requests: Requests) -> str:
    spread = spec.get("topologySpreadConstraints") or ()
    rules = {
        "pod affinity": any(
            field_at(spec, ("affinity", kind, REQUIRED)) for kind in ("podAffinity", "podAntiAffinity")
        ),
        "a topology spread constraint": any(rule.get("whenUnsatisfiable") == "DoNotSchedule" for rule in spread),
        "a resource claim": spec.get("resourceClaims"),
        "a scheduling gate": spec.get("schedulingGates"),
        "a host port": any(
            port.get("hostPort") for container in spec.get("containers") or () for port in container.get("ports") or ()
        ),
        "a share of a card": any(share in requests for share in HAMI_SHARES),
    }
    return next((name for name, present in rules.items() if present), "")
