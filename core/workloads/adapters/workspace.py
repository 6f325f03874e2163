from core.clusters.resources import KUBEFLOW_WORKSPACE, Manifest
from core.workloads.adapters.base import PodSet, WorkloadType
from core.workloads.adapters.suspended import Suspended


class KubeflowWorkspace(Suspended):
    """The notebook of Kubeflow Notebooks 2."""

    resource = KUBEFLOW_WORKSPACE
    type = WorkloadType.CONTAINER_INSTANCE
    is_notebook = True
    switch_path = ("spec", "paused")
    # What it asks for first shows on its StatefulSet, so it cannot vouch for that.
    children = ()

    def pod_sets(self, manifest: Manifest) -> list[PodSet]:
        # It only names one of the options of its WorkspaceKind.
        return []
