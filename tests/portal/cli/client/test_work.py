"""`workloads`, `jobs`, `why`, `queues`, `stop`, `resume`, `request` and completion, as a workspace's member."""

import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from clusters.connections.models import Cluster, Connection
from clusters.kube.resources import DEPLOYMENT, POD
from clusters.workloads.models import Workload
from policies.requests.models import Request
from portal.sandbox import manifests
from queues.jobs.models import Job
from tests.support import wait_until

ODD = "a\x1b[2J\r\n\u202eb"


@pytest.fixture
def member(gpuportal, people, token_of):
    gpuportal.env["GPUPORTAL_TOKEN"] = token_of(people.member)
    return gpuportal


@pytest.fixture
def add(db):
    cluster = Cluster.objects.create(name="apart", connection=Connection.FILE, kubeconfig_path="/absent")

    def add(name, model=Workload, **fields):
        usual = {"namespace": "research", "api_version": "apps/v1", "kind": "Deployment", "status": "running"}
        usual |= {"first_seen_at": datetime.now(UTC)} if model is Workload else {}
        return model.objects.create(cluster=cluster, name=name, uid=uuid4(), **usual | fields)

    return add


def test_lists_are_filtered_and_other_peoples_text_stays_text(member, add, people):
    own = add("own", owner="oidc:member", owner_user=people.member, gpus=2, idle_state="idle", compute_peak=1.2)
    add("odd-job", Job, workload=add("odd", owner=ODD), status="pending", queue=ODD)
    add("theirs", namespace="vision")

    assert member("workloads", "--mine").out.splitlines()[1].split() == [
        *("research/own", "Deployment", "apart", "member", "idle", "2", "1%", "-", "-")
    ]
    assert member("workloads", "--idle", "-q").out == f"{own.uuid}\n"
    for output in (member("workloads").out, member("jobs", "--status=pending").out, member("why", "odd").out):
        assert r"a\x1b[2J\r\n\u202eb" in output and output.replace("\n", "").isprintable() and "theirs" not in output
    assert "--owner" in member("workloads", "-q", "--owner", "", code=2).err


def test_a_name_must_match_exactly_one_workload_or_nothing_is_stopped(member, add):
    first, _, _ = add("twin"), add("twin", kind="StatefulSet"), add("single")
    add("theirs", namespace="vision")

    assert f"{first.uuid} is Deployment research/twin on apart" in member("stop", "single", "twin", code=2).err
    for name in ("sing", "vision/theirs", uuid4()):
        assert f"You can see no workload {name}" in member("stop", name, code=4).err
    assert "is not NAME" in member("stop", "research/", code=2).err
    assert "research/twin: Only its owner" in member("stop", first.uuid, code=3).err


def test_work_is_stopped_and_resumed_and_a_waiting_job_explained(member, work, pipeline, people, make_namespace):
    namespace = make_namespace("research")
    scratch = {"volumes": [{"name": "scratch", "emptyDir": {}}]}
    manifests.apply(work.kube, manifests.deployment(namespace, "app", manifests.pod_template(gpus=2, **scratch)))
    manifests.apply(work.kube, manifests.volcano_job(namespace, "vast", manifests.pod_template(gpus=16), replicas=9))
    wait_until(lambda: any(pod["status"].get("phase") == "Running" for pod in work.kube.list(POD, namespace)))
    assert pipeline.run_pass().errors == []
    Workload.objects.update(owner_user=people.member)

    def replicas():
        pipeline.execute()
        return work.kube.get(DEPLOYMENT, "app", namespace)["spec"]["replicas"]

    assert member.json("why", "research/vast")["cause"] == "never_fits"
    assert "default, place 1 of 1" in member("why", "vast").out
    assert ": 62 GPUs, or 3 x 16. No more are free." in member("queues", "--name", "default").out
    assert "add --accept-losses" in member("stop", "app", code=5).err
    assert member.json("stop", "app", "--accept-losses", "-m", "Done")[0]["comment"] == "Done"
    assert replicas() == 0
    member("resume", "research/app")
    assert replicas() == 1


def test_a_request_is_made_listed_and_revoked(member, add):
    workload = add("app")
    assert "pending" in member("request", "exemption", "app", "--hours", "2", "-m", "A demo.").out
    saved = Request.objects.get()
    assert (saved.workspace.name, saved.workload, saved.reason) == ("research", workload.uuid, "A demo.")
    assert timedelta(hours=1) < saved.ends_at - saved.created_at <= timedelta(hours=2)
    assert member("request", "list", "--state", "pending", "-q").out == f"{saved.uuid}\n"
    assert member.json("request", "revoke", saved.uuid)["state"] == "revoked"

    assert "queue:" in member("request", "queue-cap", "gone", "8", "--hours", "1", "-m", "More.", code=1).err
    assert "ends_at: This is in the" in member("request", "job-limit", "8", "--until=2001-01-01", "-mx", code=1).err
    assert "--hours or --until" in member("request", "high-priority", "-m", "Now.", code=2).err
    assert Request.objects.count() == 1


@pytest.mark.skipif(not shutil.which("bash"), reason="Needs bash.")
def test_bash_completes_commands_and_names(member, add):
    add("train"), add("trial", status="stopped"), add("tr$(id)"), add("trap", namespace="vision")
    program = member.folder / "gpuportal"
    program.write_text(f'#!/bin/sh\nexec {sys.executable} -m portal.cli "$@"\n')
    program.chmod(0o755)
    script = member("completion", "bash").out

    def complete(line, **env):
        words = f"COMP_WORDS=(gpuportal {line}); COMP_CWORD={len(line.split())}"
        command = f'{script}\n{words}; _gpuportal_completion {program}; echo "${{COMPREPLY[@]}}"'
        done = subprocess.run(["bash", "-c", command], env=member.env | env, capture_output=True, text=True)
        assert not done.stderr
        return done.stdout.split()

    assert complete("w") == ["workloads", "why", "web", "worker", "webhook"]
    assert (complete("stop tr"), complete("resume research/")) == (["train"], ["research/trial"])
    assert complete("stop tr", GPUPORTAL_TOKEN="wrong") == []
