"""Replaces 1% of the fleet's pods, as rollouts and restarts do between two passes."""

from concurrent.futures import ThreadPoolExecutor

from benchmarks.fleet import teams
from benchmarks.fleet.servers import create
from clusters.kube.resources import POD
from portal.sandbox.controllers.kubelet import running_status
from portal.sandbox.manifests import timestamp

# Of busy workloads, with GPUs and without.
NAMES = [f"{name}-{index}" for index in range(6) for name in ("rerank", "caption", "gateway")]


def replace_pods(fleet, turn, at):
    """One of each team's. It has a new UID and start, and its old name, so that its metrics go on."""

    def replace(number):
        namespace, name = teams.name_of(number), NAMES[(turn + number) % len(NAMES)]
        old = fleet.kube.get(POD, name, namespace)
        fleet.kube.delete(POD, name, namespace, gracePeriodSeconds=0)
        kept = {key: old["metadata"][key] for key in ("namespace", "name", "labels", "annotations", "ownerReferences")}
        create(fleet.kube, POD, {"metadata": kept, "spec": old["spec"], "status": running_status(old, timestamp(at))})

    with ThreadPoolExecutor(4) as pool:
        return len(list(pool.map(replace, range(fleet.teams))))
