"""A stand-in for Cluster API. A MachineDeployment owns its Machines directly, without MachineSets or rollouts."""

from clusters.kube.client import KubeClient
from clusters.kube.resources import MACHINE, MACHINE_DEPLOYMENT, Manifest
from portal.sandbox.controllers.providers import cloud
from portal.sandbox.controllers.view import View, annotations, is_deleted, labels, name, namespace, status

FINALIZER = "machine.cluster.x-k8s.io"
DELETE_MACHINE = "cluster.x-k8s.io/delete-machine"


class ClusterApi:
    def __init__(self, workload_cluster: KubeClient | None = None) -> None:
        """Nodes join the cluster that holds their Machines, unless another is given."""
        self.workload_cluster = workload_cluster

    def __call__(self, view: View) -> None:
        view.each_live(MACHINE_DEPLOYMENT, self._reconcile)
        view.each(filter(is_deleted, view.all(MACHINE)), self._end)

    def _reconcile(self, view: View, deployment: Manifest) -> None:
        spec = deployment["spec"]
        if spec.get("paused"):
            return
        live = [machine for machine in view.owned(MACHINE, deployment) if not is_deleted(machine)]
        while len(live) < spec.get("replicas", 1):
            metadata = {"generateName": f"{name(deployment)}-", "labels": labels(spec["template"])}
            metadata["finalizers"] = [FINALIZER]
            live.append(view.create(MACHINE, deployment, metadata, spec=spec["template"]["spec"]))
        live.sort(key=lambda machine: (DELETE_MACHINE not in annotations(machine), "nodeRef" in status(machine)))
        while len(live) > spec.get("replicas", 1):
            view.delete(MACHINE, live.pop(0))
        for machine in live:
            if "nodeRef" not in status(machine) and cloud.is_due(deployment, machine):
                self._start(view, deployment, machine)
        counts = {"replicas": len(live), "readyReplicas": sum("nodeRef" in status(machine) for machine in live)}
        seen = {"observedGeneration": deployment["metadata"]["generation"], "upToDateReplicas": len(live)}
        view.set_status(MACHINE_DEPLOYMENT, deployment, counts | seen)

    def _start(self, view: View, deployment: Manifest, machine: Manifest) -> None:
        node = cloud.node_of(deployment, name(machine))
        node["metadata"]["annotations"] = {
            "cluster.x-k8s.io/machine": name(machine),
            "cluster.x-k8s.io/cluster-namespace": namespace(machine),
            "cluster.x-k8s.io/cluster-name": machine["spec"]["clusterName"],
        }
        provider_id = cloud.launch(self.workload_cluster or view.kube, node, machine)
        view.patch(MACHINE, machine, {"spec": {"providerID": provider_id}})
        view.set_status(MACHINE, machine, {"nodeRef": {"name": name(node)}, "phase": "Running"})

    def _end(self, view: View, machine: Manifest) -> None:
        if cloud.terminate(self.workload_cluster or view.kube, name(machine)):
            view.patch(MACHINE, machine, {"metadata": {"finalizers": None}})
