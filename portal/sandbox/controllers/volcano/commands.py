"""Commands, which Volcano deletes and then acts on, with no result to read."""

from clusters.kube.client import ApiError
from clusters.kube.resources import QUEUE, VOLCANO_COMMAND, VOLCANO_JOB, Manifest
from portal.sandbox.controllers.view import View, namespace
from portal.sandbox.controllers.volcano import jobs, queues

LISTENERS = {VOLCANO_JOB: jobs.obey, QUEUE: queues.obey}


def commands(view: View) -> None:
    oldest_first = sorted(view.all(VOLCANO_COMMAND), key=lambda command: int(command["metadata"]["resourceVersion"]))
    view.each(oldest_first, _consume)


def _consume(view: View, command: Manifest) -> None:
    target = command.get("target", {})
    for resource, obey in LISTENERS.items():
        if (target.get("apiVersion"), target.get("kind")) != (resource.api_version, resource.kind):
            continue
        view.delete(VOLCANO_COMMAND, command)
        # As in Volcano, the name alone selects: the target's UID is not compared.
        while current := view.kube.get(resource, target["name"], namespace(command)):
            try:
                return obey(view, current, command.get("action", ""))
            except ApiError as error:
                if error.status != 409:
                    raise
    return None
