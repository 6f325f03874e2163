import json
from contextlib import suppress
from random import Random

import pytest

from clusters.kube.client import ApiError
from clusters.kube.resources import CRD, GPU_POLICY
from policies.gpu.format import KINDS, Refused, as_yaml, crd, manifest_from, read_manifest
from tests.policies.gpu.format.manifests import RESEARCH, full, manifest, mutated
from tests.support import wait_until

pytestmark = pytest.mark.real
NAME = "gpupolicies.gpu.kubeon.io"


@pytest.fixture(scope="module")
def kube(sandbox_cluster):
    """Its writes ask for strict field validation."""
    kube = sandbox_cluster.kube

    def is_served():
        with suppress(ApiError):
            return kube.create(GPU_POLICY, manifest(), dry_run=True)

    was_there = kube.get(CRD, NAME)
    if not was_there:
        kube.create(CRD, crd())
    wait_until(is_served, what="the CRD to be served")
    yield kube
    if not was_there:
        kube.delete(CRD, NAME)
        wait_until(lambda: kube.get(CRD, NAME) is None, what="the CRD to go")


def test_whatever_the_portal_accepts_comes_back_from_the_api_server_unchanged(kube):
    random, accepted = Random(5), [read_manifest(RESEARCH).data, *map(full, KINDS)]
    while len(accepted) < 200:
        with suppress(Refused):
            accepted.append(manifest_from(mutated(random)).data)
    for data in accepted:
        stored = kube.create(GPU_POLICY, data, dry_run=True)
        assert stored["spec"] == data["spec"]
        assert read_manifest(as_yaml(stored)).data == data


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"windw": "x"}, r'unknown field "spec\.windw"'),
        ({"idle": {"for": "2h", "after": "x"}}, r'unknown field "spec\.idle\.after"'),
        ({"mode": "Auto"}, "Unsupported value"),
        ({"namespaces": []}, "at least 1 items"),
        ({"timeSlicing": {"maxReplicas": 1}}, "greater than or equal to 2"),
    ],
)
def test_the_api_server_refuses_what_does_not_fit_the_schema(kube, fields, expected):
    with pytest.raises(ApiError, match=expected):
        kube.create(GPU_POLICY, manifest(**fields), dry_run=True)


def test_the_status_is_kept_and_shown_in_the_columns(kube):
    action = {"uuid": "12ab", "summary": "Stopped app", "state": "done", "at": "2026-01-05T10:00:00Z"}
    status = {"lastAction": action, "pendingApprovals": 2, "blockedBy": "maxNodes", "message": "Paused."}
    kube.create(GPU_POLICY, manifest(name="columns", mode="Approve"))
    try:
        assert kube.patch(GPU_POLICY, "columns", "", {"status": status}, subresource="status")["status"] == status
        headers = {auth["key"]: auth["value"] for auth in kube.configuration.auth_settings().values()}
        headers["Accept"] = "application/json;as=Table;g=meta.k8s.io;v=v1"
        url = f"{kube.configuration.host}/apis/gpu.kubeon.io/v1/gpupolicies/columns"
        [row] = json.loads(kube.pool.request("GET", url, headers=headers).data)["rows"]
    finally:
        kube.delete(GPU_POLICY, "columns")
    assert row["cells"][:6] == ["columns", "ScaleToZero", "Approve", 2, "maxNodes", "Stopped app"]
