"""The default scheduler: one pod at a time, oldest first."""

from clusters.kube.resources import POD, Manifest
from portal.sandbox.controllers.placement import Room, waits_for
from portal.sandbox.controllers.view import View, status, with_condition

SCHEDULER_NAME = "default-scheduler"


def schedule(view: View) -> None:
    if not (waiting := [pod for pod in view.all(POD) if waits_for(SCHEDULER_NAME, pod)]):
        return
    room = Room(view)

    def place(view: View, pod: Manifest) -> None:
        if node := room.take(pod):
            view.bind(pod, node)
            return
        message = f"0/{len(room.nodes)} nodes are available: {room.objections(pod)}."
        known = status(pod).get("conditions", [])
        conditions = with_condition(known, "PodScheduled", False, reason="Unschedulable", message=message)
        view.set_status(POD, pod, {"conditions": conditions})
        view.event(pod, "Warning", "FailedScheduling", message, source=SCHEDULER_NAME)

    view.each(sorted(waiting, key=lambda pod: pod["metadata"]["creationTimestamp"]), place)
