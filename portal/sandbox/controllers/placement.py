"""Where pods fit, for the stand-ins of Kubernetes' scheduler and Karpenter, and for the words of Volcano's."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from clusters.kube.resources import NODE, POD, Manifest
from portal.sandbox.controllers.pods import is_active, is_bound, is_finished
from portal.sandbox.controllers.view import View, labels, name, status

# Thousandths of a unit, by resource name.
Amounts = Counter[str]


@lru_cache(maxsize=1024)
def _thousandths(quantity: str) -> int:
    from kubernetes.utils import parse_quantity

    return int(parse_quantity(quantity) * 1000)


def amounts(quantities: Manifest | None) -> Amounts:
    return Counter({resource: _thousandths(str(value)) for resource, value in (quantities or {}).items()})


def quantities(totals: Amounts) -> dict[str, str]:
    return {resource: _quantity(resource, value) for resource, value in totals.items()}


def _quantity(resource: str, thousandths: int) -> str:
    units, rest = divmod(thousandths, 1000)
    if rest:
        return f"{thousandths}m"
    if resource == "memory" and units:
        for suffix, size in (("Ti", 2**40), ("Gi", 2**30), ("Mi", 2**20), ("Ki", 2**10)):
            if units % size == 0:
                return f"{units // size}{suffix}"
    return str(units)


def requests(pod: Manifest) -> Amounts:
    """Return the requests of a pod or a template. Where a request is missing, the limit counts."""

    def of(container: Manifest) -> Amounts:
        asked = container.get("resources", {})
        return amounts(asked.get("limits", {}) | asked.get("requests", {}))

    needed = sum(map(of, pod["spec"]["containers"]), amounts({"pods": 1}))
    for container in pod["spec"].get("initContainers", []):
        needed |= of(container)
    return needed


def total_requests(pods: Iterable[Manifest]) -> Amounts:
    return sum(map(requests, pods), Counter())


def holds_resources(pod: Manifest) -> bool:
    return is_bound(pod) and not is_finished(pod)


def waits_for(scheduler: str, pod: Manifest) -> bool:
    spec = pod["spec"]
    is_ours = spec.get("schedulerName") == scheduler
    return is_ours and is_active(pod) and not is_bound(pod) and not spec.get("schedulingGates")


class Room:
    """What is free on each node, as pods are placed."""

    def __init__(self, view: View) -> None:
        self.nodes = {name(node): node for node in view.all(NODE)}
        self.free = {key: amounts(status(node).get("allocatable")) for key, node in self.nodes.items()}
        for pod in filter(holds_resources, view.all(POD)):
            if pod["spec"]["nodeName"] in self.free:
                self.free[pod["spec"]["nodeName"]].subtract(requests(pod))

    def take(self, pod: Manifest) -> str | None:
        """Reserve room on the fullest node that suits the pod, and return its name."""
        needed = requests(pod)
        suitable = [node for node in self.nodes if not self._objection(pod, needed, node)]
        if not suitable:
            return None
        devices = [resource for resource in needed if "/" in resource]
        node = min(suitable, key=lambda node: [self.free[node][resource] for resource in (*devices, "cpu")])
        self.free[node].subtract(needed)
        return node

    def give_back(self, pod: Manifest, node: str) -> None:
        self.free[node].update(requests(pod))

    def objections(self, pod: Manifest) -> str:
        """Return a message such as "2 Insufficient nvidia.com/gpu, 1 node(s) were unschedulable"."""
        counts = Counter(self._objection(pod, requests(pod), node) for node in self.nodes)
        return ", ".join(sorted(f"{count} {objection}" for objection, count in counts.items()))

    def _objection(self, pod: Manifest, needed: Amounts, node_name: str) -> str:
        node, spec = self.nodes[node_name], pod["spec"]
        if node.get("spec", {}).get("unschedulable"):
            return "node(s) were unschedulable"
        for taint in node.get("spec", {}).get("taints") or []:
            tolerated = any(_tolerates(toleration, taint) for toleration in spec.get("tolerations", []))
            if taint["effect"] != "PreferNoSchedule" and not tolerated:
                return f"node(s) had untolerated taint {{{taint['key']}: {taint.get('value', '')}}}"
        if not _selects(spec, labels(node)):
            return "node(s) didn't match Pod's node affinity/selector"
        short = [resource for resource in needed if needed[resource] > self.free[node_name][resource]]
        return f"Insufficient {short[0]}" if short else ""


def _tolerates(toleration: Manifest, taint: Manifest) -> bool:
    same_value = toleration.get("operator") == "Exists" or toleration.get("value", "") == taint.get("value", "")
    return same_value and all(toleration.get(field) in (None, "", taint[field]) for field in ("key", "effect"))


def _selects(spec: Manifest, node_labels: dict[str, str]) -> bool:
    required = spec.get("affinity", {}).get("nodeAffinity", {}).get("requiredDuringSchedulingIgnoredDuringExecution")
    terms = required["nodeSelectorTerms"] if required else [{}]
    return spec.get("nodeSelector", {}).items() <= node_labels.items() and any(
        all(_holds(expression, node_labels) for expression in term.get("matchExpressions", [])) for term in terms
    )


def _holds(expression: Manifest, node_labels: dict[str, str]) -> bool:
    value, values = node_labels.get(expression["key"]), expression.get("values", [])
    match expression["operator"]:
        case "In" | "NotIn" as operator:
            return (value in values) == (operator == "In")
        case "Gt" | "Lt" as operator if value and value.isdigit():
            return int(value) > int(values[0]) if operator == "Gt" else int(value) < int(values[0])
        case operator:
            return operator == ("DoesNotExist" if value is None else "Exists")
