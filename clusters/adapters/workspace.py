from clusters.adapters.base import PodSet, WorkloadType
from clusters.adapters.suspended import Suspended
from clusters.kube.resources import KUBEFLOW_WORKSPACE, Manifest


class KubeflowWorkspace(Suspended):
    """The notebook of Kubeflow Notebooks 2."""

    resource = KUBEFLOW_WORKSPACE
    type = WorkloadType.CONTAINER_INSTANCE
    is_notebook = True
    switch_path = ("spec", "paused")
    # Its requests appear only on its StatefulSet, so admission checks that StatefulSet.
    children = ()

    def pod_sets(self, manifest: Manifest) -> list[PodSet]:
        # The manifest has no pod template. It only selects an option of its WorkspaceKind.
        return []
