"""What a controller sees of the cluster in one round, and how it writes."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from clusters.kube.client import ApiError, KubeClient
from clusters.kube.resources import EVENT, POD, Manifest, Resource
from clusters.kube.writing import merge_patch
from portal.sandbox.manifests import object_reference, owner_reference, timestamp

logger = logging.getLogger(__name__)

EVENT_REPEAT_SECONDS = 300
# A stale write, a vanished object or a namespace on its way out: the next round sees the new state.
PASSING_STATUSES = (403, 404, 409)


class View:
    """Lists each kind at most once between two writes to it."""

    def __init__(self, kube: KubeClient) -> None:
        self.kube = kube
        self._lists: dict[Resource, list[Manifest]] = {}
        self._owned: dict[Resource, dict[str, list[Manifest]]] = {}
        self._written: set[Resource] = set()
        self._events: dict[tuple[str, str], tuple[str, float]] = {}
        self._reported: set[str] = set()

    @property
    def listed(self) -> set[Resource]:
        return set(self._lists)

    def refresh(self, changed: Iterable[Resource] = ()) -> None:
        """Forget these kinds, and those that were written through this view."""
        for resource in {*changed, *self._written}:
            self._lists.pop(resource, None)
            self._owned.pop(resource, None)
        self._written.clear()

    def all(self, resource: Resource) -> list[Manifest]:
        if resource not in self._lists:
            # The items of a built-in kind's list don't name their kind.
            kind = {"apiVersion": resource.api_version, "kind": resource.kind}
            self._lists[resource] = [kind | item for item in self.kube.list(resource)]
        return self._lists[resource]

    def owned(self, resource: Resource, owner: Manifest) -> list[Manifest]:
        if resource not in self._owned:
            by_owner = defaultdict(list)
            for item in self.all(resource):
                by_owner[controller_of(item).get("uid", "")].append(item)
            self._owned[resource] = by_owner
        return self._owned[resource].get(uid(owner), [])

    def each(self, items: Iterable[Manifest], reconcile: Callable[["View", Manifest], None]) -> None:
        """One object that can't be handled does not hold up the others."""
        for item in items:
            try:
                reconcile(self, item)
            except Exception as error:
                self.report(f"{item['kind']} {name(item)}", error)

    def each_live(self, resource: Resource, reconcile: Callable[["View", Manifest], None]) -> None:
        self.each((item for item in self.all(resource) if not is_deleted(item)), reconcile)

    def report(self, subject: str, error: Exception) -> None:
        message = f"The sandbox could not handle {subject}: {error!r}"
        if message not in self._reported and not (isinstance(error, ApiError) and error.status in PASSING_STATUSES):
            self._reported.add(message)
            logger.warning(message)

    def create(self, resource: Resource, owner: Manifest, metadata: Manifest, **fields: Any) -> Manifest:
        """Create an object that `owner` controls, in its namespace."""
        self._written.add(resource)
        ownership = {"namespace": namespace(owner), "ownerReferences": [owner_reference(owner)]}
        return self.kube.create(resource, {"metadata": ownership | metadata, **fields})

    def patch(self, resource: Resource, item: Manifest, patch: Manifest, *, subresource: str = "") -> None:
        """Change `item`, here too, unless someone else changed it since it was read."""
        self._written.add(resource)
        metadata = {**patch.get("metadata", {}), "resourceVersion": item["metadata"]["resourceVersion"]}
        body = {**patch, "metadata": metadata}
        item.update(self.kube.patch(resource, name(item), namespace(item), body, subresource=subresource))

    def set_status(self, resource: Resource, item: Manifest, fields: Manifest, *, subresource: str = "status") -> None:
        """Write those fields that differ. None removes one."""
        status = item.get("status", {})
        if changes := merge_patch(status, status | fields):
            self.patch(resource, item, {"status": changes}, subresource=subresource)

    def delete(self, resource: Resource, item: Manifest, **options: Any) -> None:
        self._written.add(resource)
        self.kube.delete(resource, name(item), namespace(item), uid=uid(item), **options)

    def delete_all(self, resource: Resource, items: Iterable[Manifest]) -> None:
        for item in items:
            if not is_deleted(item):
                self.delete(resource, item, propagationPolicy="Background")

    def bind(self, pod: Manifest, node_name: str) -> None:
        self._written.add(POD)
        binding = {"apiVersion": "v1", "kind": "Binding", "metadata": {"name": name(pod), "uid": uid(pod)}}
        path = f"/api/v1/namespaces/{namespace(pod)}/pods/{name(pod)}/binding"
        self.kube.request("POST", path, body={**binding, "target": {"kind": "Node", "name": node_name}})
        pod["spec"]["nodeName"] = node_name

    def event(self, item: Manifest, level: str, reason: str, message: str, *, source: str) -> None:
        """Record an event, and again now and then while it holds, since events expire."""
        now = time.monotonic()
        last_message, last_time = self._events.get((uid(item), level), ("", now))
        if last_message == message and now - last_time < EVENT_REPEAT_SECONDS:
            return
        event = {
            "metadata": {"namespace": namespace(item), "generateName": f"{name(item)}-"},
            "involvedObject": object_reference(item),
            "source": {"component": source},
            "firstTimestamp": timestamp(),
            "lastTimestamp": timestamp(),
        }
        self.kube.create(EVENT, {**event, "type": level, "reason": reason, "message": message, "count": 1})
        self._events[uid(item), level] = (message, now)


def for_each(resource: Resource) -> Callable[[Callable[[View, Manifest], None]], Callable[[View], None]]:
    """Turn a function that reconciles one object into the controller of that kind."""
    return lambda reconcile: lambda view: view.each_live(resource, reconcile)


def name(item: Manifest) -> str:
    return item["metadata"]["name"]


def namespace(item: Manifest) -> str:
    return item["metadata"].get("namespace", "")


def uid(item: Manifest) -> str:
    return item["metadata"]["uid"]


def labels(item: Manifest) -> dict[str, str]:
    return item.get("metadata", {}).get("labels") or {}


def annotations(item: Manifest) -> dict[str, str]:
    return item.get("metadata", {}).get("annotations") or {}


def status(item: Manifest) -> Manifest:
    return item.get("status") or {}


def is_deleted(item: Manifest) -> bool:
    return "deletionTimestamp" in item["metadata"]


def controller_of(item: Manifest) -> Manifest:
    """Return the reference to its controller, or an empty one."""
    return next((owner for owner in item["metadata"].get("ownerReferences", []) if owner.get("controller")), {})


def with_condition(conditions: list[Manifest], kind: str, holds: bool, **fields: str) -> list[Manifest]:
    """Return the conditions with this one last, or unchanged if it is already there."""
    condition = {"type": kind, "status": str(holds), **fields}
    if any(condition.items() <= existing.items() for existing in conditions):
        return conditions
    others = [existing for existing in conditions if existing["type"] != kind]
    return [*others, {**condition, "lastTransitionTime": timestamp()}]
