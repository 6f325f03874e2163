"""The Helm chart, and the service account under which the portal meets the real sandbox in every test."""

import json
import os
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
import yaml

from clusters.kube import resources
from clusters.kube.client import ApiError, KubeClient
from clusters.kube.permissions import missing_permissions
from portal.sandbox import manifests, programs
from portal.sandbox.cluster import gpu_operator
from tests.support import cannot_have, wait_until

CHART = Path(__file__).resolve().parents[2] / "deploy" / "chart"
RELEASE = "portal"
TOKEN_SECONDS = 24 * 3600


def program(name):
    try:
        return programs.require(name)[name]
    except programs.Unavailable as error:
        cannot_have(str(error))


def helm(*arguments, values=None, kubeconfig=os.devnull):
    """Never with the user's own cluster."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("HELM_", "KUBERNETES_"))}
    command = [program("helm"), *arguments, "--kubeconfig", kubeconfig, *(["--values=-"] if values else [])]
    return subprocess.run(command, input=json.dumps(values), env=environment, capture_output=True, text=True)


def render(namespace="gpuportal", **values):
    done = helm("template", RELEASE, CHART, "--namespace", namespace, values=values)
    assert done.returncode == 0, done.stderr
    return [manifest for manifest in yaml.safe_load_all(done.stdout) if manifest]


@dataclass(frozen=True)
class Account:
    """Whose credentials the portal has. Without a namespace, it is the sandbox's admin."""

    kubeconfig: Path
    kube: KubeClient
    admin: KubeClient
    namespace: str = ""

    @classmethod
    def of_release(cls, sandbox_cluster, namespace, folder):
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{RELEASE}/token"
        issued = sandbox_cluster.kube.call("POST", path, body={"spec": {"expirationSeconds": TOKEN_SECONDS}})
        document = yaml.safe_load(sandbox_cluster.kubeconfig.read_text())
        document["users"][0]["user"] = {"token": issued["status"]["token"]}
        kubeconfig = folder / "kubeconfig"
        kubeconfig.write_text(yaml.safe_dump(document))
        return cls(kubeconfig, KubeClient.from_file(kubeconfig), sandbox_cluster.kube, namespace)

    def wait_for(self, permission, *place):
        wait_until(lambda: not missing_permissions(self.kube, [permission], *place), what="the role to take effect")

    def manage_config_map(self, namespace, name):
        """As an operator does who adds it to the chart's values."""
        if self.namespace:
            for manifest in _roles_for_scheduler(self.namespace, name):
                _create(self.admin, manifest | {"metadata": manifest["metadata"] | {"namespace": namespace}})
            self.wait_for((resources.CONFIG_MAP, "patch"), namespace, name)


def create_access(kube, namespace, rbac):
    """The chart's service account, roles and bindings, where they are missing."""
    for manifest in render(namespace, rbac=rbac):
        if manifest["kind"] == "ServiceAccount" or "Role" in manifest["kind"]:
            _create(kube, manifest)


@pytest.fixture(scope="session")
def portal_account(sandbox_flavor, sandbox_cluster, tmp_path_factory):
    """The chart's full variant. The built-in sandbox has no roles."""
    kube = sandbox_cluster.kube
    if sandbox_flavor != "real" or not _has_helm():
        return Account(sandbox_cluster.kubeconfig, kube, kube)
    namespace, of_operator = "gpuportal", {gpu_operator.OPERATOR_NAMESPACE: list(gpu_operator.DATA)}
    for name in (namespace, *of_operator):
        _create(kube, {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
    create_access(kube, namespace, {"access": "full", "configMaps": of_operator, "readAllConfigMaps": True})
    account = Account.of_release(sandbox_cluster, namespace, tmp_path_factory.mktemp("account"))
    account.wait_for((resources.PRIORITY_CLASS, "create"))
    return account


@cache
def _roles_for_scheduler(namespace, config_map):
    """Rendered once, for any namespace."""
    rbac = {"access": "full", "configMaps": {"any": [config_map]}, "schedulerLogs": ["any"]}
    return [item for item in render(namespace, rbac=rbac) if item["metadata"].get("namespace") == "any"]


def _has_helm():
    """In CI its lack is a failure. Elsewhere, it should not cost every test that needs a cluster."""
    try:
        return bool(program("helm"))
    except pytest.skip.Exception:
        return False


def _create(kube, manifest):
    try:
        manifests.apply(kube, manifest)
    except ApiError as error:
        if error.status != 409:
            raise
