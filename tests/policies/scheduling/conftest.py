import pytest

from clusters.kube.resources import CONFIG_MAP, DEPLOYMENT
from portal.sandbox import manifests
from tests.policies.scheduling.support import KEY, PLAIN, UNTIDY, LiveMap, Policies


@pytest.fixture
def policies(people, api_as, cluster):
    return Policies(api_as(people.admin))


@pytest.fixture
def live(sandbox_cluster):
    """The stock scheduler's ConfigMap, holding a text that no emitter would write."""
    config_map = LiveMap(sandbox_cluster.kube)
    usual = config_map.text
    config_map.edit(UNTIDY)
    yield config_map
    config_map.edit(usual)


@pytest.fixture
def install_scheduler(sandbox_cluster, portal_account, make_namespace):
    kube, made = sandbox_cluster.kube, []

    def install(*, namespace="", name="second", image="v1.15.1", sub_path=False):
        namespace = make_namespace(namespace)
        kube.create(CONFIG_MAP, {"metadata": {"namespace": namespace, "name": "conf"}, "data": {KEY: PLAIN}})
        mount = {"mountPath": f"/conf/{KEY}", "subPath": KEY} if sub_path else {"mountPath": "/conf"}
        container = {
            "name": "scheduler",
            "image": f"volcanosh/vc-scheduler:{image}",
            "args": [f"--scheduler-conf=/conf/{KEY}", f"--scheduler-name={name}"],
            "volumeMounts": [{"name": "conf", **mount}],
        }
        labels = {"app": "volcano-scheduler"}
        spec = {"containers": [container], "volumes": [{"name": "conf", "configMap": {"name": "conf"}}]}
        deployment = manifests.deployment(
            namespace, "sched", {"metadata": {"labels": labels}, "spec": spec}, labels=labels
        )
        deployment["spec"]["replicas"] = 0
        kube.create(DEPLOYMENT, deployment)
        made.append(namespace)
        portal_account.manage_config_map(namespace, "conf")
        return LiveMap(kube, namespace, "conf")

    yield install
    for namespace in made:
        kube.delete(CONFIG_MAP, "conf", namespace)
