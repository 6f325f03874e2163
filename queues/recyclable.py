"""Spares the workloads in a queue that is not recyclable from every policy."""

from dataclasses import replace

from clusters.connections.models import Cluster
from clusters.kube.resources import POD_GROUP, QUEUE
from clusters.workloads.snapshot import Snapshot, Workload
from queues.spec import Spec


def spare_unrecyclable(cluster: Cluster, snapshot: Snapshot) -> Snapshot:
    """An annotator. It runs before queues are stored, so a new queue gets the default that it will be stored with."""
    stored = list(cluster.queues.values_list("name", "uid", "recyclable"))
    by_uid = {uid: value for _, uid, value in stored}
    recyclable = {name: value for name, _, value in stored} | {
        manifest["metadata"]["name"]: by_uid.get(manifest["metadata"]["uid"], Spec.of(manifest).reclaimable)
        for manifest in snapshot.objects[QUEUE]
    }
    may_hide_a_queue = POD_GROUP in snapshot.unread and not all(recyclable.values())

    def why(queue: str) -> str:
        if not queue and may_hide_a_queue:
            return "PodGroups could not be read, so it may be in a queue that is not recyclable."
        if queue and queue not in recyclable and QUEUE in snapshot.unread:
            return f"Its queue {queue} could not be read, and may not be recyclable."
        return "" if recyclable.get(queue, True) else f"Its queue {queue} is not recyclable."

    def marked(workload: Workload) -> Workload:
        reason = "" if workload.spared_because else why(workload.queue)
        return replace(workload, spared_because=reason) if reason else workload

    return replace(snapshot, workloads=tuple(map(marked, snapshot.workloads)))
