import pytest

from clusters.kube.resources import CONFIG_MAP, DEPLOYMENT, POD
from core.errors import Unreachable
from portal.processes import StartFailed
from portal.sandbox import manifests
from portal.sandbox.cluster import start_cluster, volcano
from tests.support import wait_until

LONG_AGO = "2024-01-02T03:04:05Z"


def started_pods(kube):
    pods = kube.list(POD, "default", fieldSelector="status.phase=Running")
    return {pod["metadata"]["uid"]: pod["status"]["startTime"] for pod in pods}


@pytest.mark.parametrize("flavor", ["builtin", pytest.param("real", marks=pytest.mark.real)])
def test_a_restart_keeps_objects_edits_credentials_and_what_was_backdated(flavor, tmp_path):
    edited = {volcano.CONFIG_KEY: "actions: allocate\n"}
    with start_cluster(flavor, tmp_path) as cluster:
        kube, kubeconfig = cluster.kube, cluster.kubeconfig.read_text()
        manifests.add_node(kube, manifests.gpu_node("a"))
        manifests.apply(kube, manifests.deployment("default", "a", manifests.pod_template(started_at=LONG_AGO)))
        before = wait_until(lambda: started_pods(kube))
        assert list(before.values()) == [LONG_AGO]
        kube.patch(CONFIG_MAP, volcano.CONFIG_MAP, volcano.NAMESPACE, {"data": edited})
    with pytest.raises(Unreachable, match="could not be reached"):
        kube.list(POD)

    with start_cluster(flavor, tmp_path) as cluster:
        assert cluster.kubeconfig.read_text() == kubeconfig
        assert started_pods(kube) == before
        assert kube.get(CONFIG_MAP, volcano.CONFIG_MAP, volcano.NAMESPACE)["data"] == edited
        kube.patch(DEPLOYMENT, "a", "default", {"spec": {"replicas": 0}})
        wait_until(lambda: not kube.list(POD, "default"))
        kube.patch(DEPLOYMENT, "a", "default", {"spec": {"replicas": 1}})
        [start_time] = wait_until(lambda: started_pods(kube)).values()
        assert start_time > LONG_AGO


def test_two_sandboxes_cannot_share_a_folder(tmp_path):
    with start_cluster("builtin", tmp_path) as first:
        kubeconfig = first.kubeconfig.read_text()
        with pytest.raises(StartFailed, match="Another sandbox is running"), start_cluster("builtin", tmp_path):
            pass
        assert first.kubeconfig.read_text() == kubeconfig


def test_a_folder_without_the_upstream_definitions_is_named(tmp_path):
    with (
        pytest.raises(StartFailed, match="has no file crds"),
        start_cluster("builtin", tmp_path, upstream_dir=tmp_path),
    ):
        pass
