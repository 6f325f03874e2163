"""Spares the workloads in a queue that is not recyclable, or is under such a queue, from every policy."""

from dataclasses import replace

from clusters.connections.models import Cluster
from clusters.kube.resources import POD_GROUP, QUEUE
from clusters.workloads.snapshot import Snapshot, Workload
from queues.spec import Spec
from queues.tree_rules import lineage


def spare_unrecyclable(cluster: Cluster, snapshot: Snapshot) -> Snapshot:
    """An annotator. It runs before queues are stored, so a new queue gets the value that it will be stored with."""
    stored = list(cluster.queues.values_list("name", "uid", "recyclable", "settings"))
    uids = {uid for _, uid, _, _ in stored}
    recyclable = {name: value for name, _, value, _ in stored}
    tree = {name: Spec(**settings) for name, _, _, settings in stored}
    new = {item["metadata"]["name"] for item in snapshot.objects[QUEUE] if item["metadata"]["uid"] not in uids}
    tree |= {item["metadata"]["name"]: Spec.of(item) for item in snapshot.objects[QUEUE]}
    if new:
        earlier = dict(cluster.deleted_queues.values_list("name", "recyclable")) | recyclable
        recyclable |= {name: earlier.get(name, True) and tree[name].reclaimable for name in new}
    may_hide_a_queue = POD_GROUP in snapshot.unread and not all(recyclable.values())

    def why(queue: str) -> str:
        if not queue and may_hide_a_queue:
            return "PodGroups could not be read, so it may be in a queue that is not recyclable."
        if queue and queue not in recyclable and QUEUE in snapshot.unread:
            return f"Its queue {queue} could not be read, and may not be recyclable."
        if not recyclable.get(queue, True):
            return f"Its queue {queue} is not recyclable."
        above = next((name for name in lineage(tree, queue) if not recyclable.get(name, True)), "")
        return above and f"Its queue {queue} is under {above}, which is not recyclable."

    reasons = {queue: why(queue) for queue in {workload.queue for workload in snapshot.workloads}}

    def marked(workload: Workload) -> Workload:
        reason = "" if workload.spared_because else reasons[workload.queue]
        return replace(workload, spared_because=reason) if reason else workload

    return replace(snapshot, workloads=tuple(map(marked, snapshot.workloads)))
