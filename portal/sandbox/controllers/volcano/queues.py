"""Queues: their parent and their state."""

from clusters.kube.resources import POD_GROUP, QUEUE, Manifest
from portal.sandbox.controllers.view import View, annotations, for_each, name, status
from portal.sandbox.controllers.volcano.groups import queue_of

ROOT = "root"
CLOSED_BY_PARENT = "volcano.sh/closed-by-parent"


def obey(view: View, queue: Manifest, action: str) -> None:
    if action == "CloseQueue" and name(queue) != ROOT:
        view.set_status(QUEUE, queue, {"state": _closed_state(view, queue)})
    elif action == "OpenQueue" and not _is_under_closed_parent(view, queue):
        view.set_status(QUEUE, queue, {"state": "Open"})


def parent_of(queue: Manifest) -> str:
    return "" if name(queue) == ROOT else queue.get("spec", {}).get("parent") or ROOT


@for_each(QUEUE)
def queues(view: View, queue: Manifest) -> None:
    if parent_of(queue) != queue.get("spec", {}).get("parent", ""):
        view.patch(QUEUE, queue, {"spec": {"parent": parent_of(queue)}})
    state = status(queue).get("state") or "Open"
    under_closed_parent = _is_under_closed_parent(view, queue)
    if under_closed_parent and state == "Open":
        view.patch(QUEUE, queue, {"metadata": {"annotations": {CLOSED_BY_PARENT: "true"}}})
        state = "Closing"
    elif not under_closed_parent and annotations(queue).get(CLOSED_BY_PARENT) == "true":
        view.set_status(QUEUE, queue, {"state": (state := "Open")})
        view.patch(QUEUE, queue, {"metadata": {"annotations": {CLOSED_BY_PARENT: "false"}}})
    view.set_status(QUEUE, queue, {"state": _closed_state(view, queue) if state == "Closing" else state})


def _closed_state(view: View, queue: Manifest) -> str:
    return "Closing" if any(queue_of(group) == name(queue) for group in view.all(POD_GROUP)) else "Closed"


def _is_under_closed_parent(view: View, queue: Manifest) -> bool:
    parents = (other for other in view.all(QUEUE) if name(other) == parent_of(queue))
    return any(status(parent).get("state") in ("Closing", "Closed") for parent in parents)
