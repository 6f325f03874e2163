"""People use kubectl on the real API server, and a pass reads whose work it is."""

import json
import subprocess

import pytest

from clusters.kube import resources
from clusters.workloads.owner_stamp import CREATED_BY, OWNER
from core.accounts.models import Namespace
from portal.sandbox import manifests
from portal.sandbox.programs import require
from tests.support import wait_until

pytestmark = pytest.mark.real

KINDS = {
    "deployments.apps": manifests.deployment,
    "jobs.batch.volcano.sh": manifests.volcano_job,
    "notebooks.kubeflow.org": manifests.notebook,
    "pods": manifests.pod,
}


@pytest.fixture
def kubectl(sandbox_cluster, namespace, tmp_path):
    def run(user, *arguments, given=None):
        where = ["--kubeconfig", sandbox_cluster.kubeconfig, "--cache-dir", tmp_path, "--namespace", namespace]
        command = [require("kubectl")["kubectl"], *where, "--as", user, "--as-group", "system:masters", *arguments]
        done = subprocess.run(command, input=json.dumps(given), capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_work_stays_its_creators_through_edits_and_a_copy_is_not_theirs(work, gate, pipeline, people, api_as, kubectl):
    Namespace.objects.create(name=work.namespace, workspace=people.research)
    reply = api_as(people.admin).patch(f"/api/v1/clusters/{gate.cluster.name}/", {"user_prefix": "oidc:"})
    assert reply.status_code == 200
    gate.turn("warn")

    def create(user, *items):
        kubectl(
            user, "create", "--validate=false", "-f", "-", given={"apiVersion": "v1", "kind": "List", "items": items}
        )

    def build(builder, name):
        template = manifests.pod_template(cpu="100m", labels={"work": name}, annotations={OWNER: "workspace-admin"})
        return builder(work.namespace, name, template)

    def listed(**filters):
        assert pipeline.run_pass().state == "done"
        rows = api_as(people.member).get("/api/v1/workloads/", filters).json()["results"]
        return {row["name"]: row["owner"] for row in rows}

    names = {kind: kind.partition(".")[0] for kind in KINDS}
    create("oidc:member", *(build(builder, names[kind]) for kind, builder in KINDS.items()))
    spawned = build(manifests.pod, "")
    spawned["metadata"] |= {"generateName": "lab-", "annotations": {"hub.jupyter.org/username": "viewer"}}
    create(f"system:serviceaccount:{work.namespace}:hub", spawned)
    wait_until(lambda: all(work.running(name) for name in (*names.values(), "")))
    lab = work.running("")[0]["metadata"]["name"]

    # Before any pass has seen them.
    everything = [f"{kind}/{name}" for kind, name in names.items()]
    for edit in (f"{CREATED_BY}-", f"{CREATED_BY}=oidc:workspace-admin", f"{OWNER}=workspace-admin"):
        kubectl("oidc:workspace-admin", "annotate", "--overwrite", *everything, edit)
    mine = dict.fromkeys(names.values(), "oidc:member")
    assert listed() == mine | {lab: "viewer"}
    jobs = api_as(people.member).get("/api/v1/jobs/", {"owner": "me"}).json()["results"]
    assert [(job["name"], job["owner_user"]) for job in jobs] == [("jobs", "member")]

    def replace_as_another(name, resource):
        exported = work.get(name, resource)
        work.kube.delete(resource, name, work.namespace)
        wait_until(lambda: work.get(name, resource) is None)
        kept = {key: exported["metadata"][key] for key in ("name", "annotations")}
        create("oidc:workspace-admin", exported | {"metadata": kept})

    replace_as_another("deployments", resources.DEPLOYMENT)
    gate.server.close()
    replace_as_another("notebooks", resources.NOTEBOOK)
    kubectl("oidc:workspace-admin", "annotate", "jobs.batch.volcano.sh/jobs", f"{CREATED_BY}-")
    assert listed() == mine | {lab: "viewer", "deployments": "oidc:workspace-admin", "notebooks": None}
    assert listed(owner="me").keys() == {"jobs", "pods"}
