from clusters.adapters.base import PodSet, WorkloadType
from clusters.adapters.suspended import Suspended
from clusters.kube.resources import KUBEFLOW_WORKSPACE, Manifest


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
