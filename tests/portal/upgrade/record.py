"""Runs this version with something of every stored kind, and keeps what it stored. See README.md."""

import json
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from clusters.kube import resources
from portal.processes import Child, free_port
from portal.sandbox import manifests
from portal.sandbox.cluster import gpu_operator, start_cluster
from portal.sandbox.metrics import start_metrics
from portal.sandbox.metrics.dcgm import device_series
from tests.portal.upgrade.installation import (
    KEYS,
    MEMBER,
    MEMBER_PASSWORD,
    NAMESPACE,
    PASSWORD,
    SECRETS,
    TOKEN,
    call,
    load,
    run,
    start,
)
from tests.support import wait_until
from tests.support.databases import Postgres, new_postgres
from tests.support.documented import shell
from tests.support.fence import fence_in
from tests.support.work import STRATEGY, Pipeline, Work

SLICE = "nvidia.com/mig-1g.10gb"
LISTS = """actions audit channels clusters deliveries gpu-policies group-mappings jobs node-groups nodes passes
policy-rules projects queues recycle-strategies replays scheduling-policies tokens users workloads workspaces"""
CONFIGS = ("config-policies/global/experiments/", "config-policies/workspaces/research/tasks/")


def set_up_people():
    storage = {"type": "s3", "bucket": "models", "secret_key": SECRETS["storage"]}
    call("post", "workspaces/", {"name": "research", "namespaces": [NAMESPACE], "checkpoint_storage": storage})
    call("post", "projects/", {"name": "speech", "workspace": "research", "namespaces": [NAMESPACE]})
    member = {"password": MEMBER_PASSWORD, "memberships": [{"workspace": "research", "role": "workspace_admin"}]}
    call("post", "users/", {"username": MEMBER, "email": "ada@example.org", **member})
    call("post", "users/", {"username": "gone", "role": "viewer", "is_active": False})
    call("post", "tokens/", {"name": "Zażółć 'quoted' 🙂", "user": MEMBER, "read_only": True})
    call("post", "group-mappings/", {"group": "researchers", "role": "workspace_member", "workspace": "research"})
    for name, workspace in (("approvers", None), ("research", "research")):
        url = f"jsons://hooks.example.invalid/{SECRETS['channel']}"
        call("post", "channels/", {"name": name, "workspace": workspace, "url": url})


def set_up_policies():
    call("patch", "settings/", {"max_automatic_stops": 7})
    call("patch", "priority/", {"gpu_priority": True, "defaults": {"inference_service": "high"}, "low_label": "Usual"})
    queue = {"name": NAMESPACE, "alias": "Research", "weight": 3, "capability": {manifests.GPU: "8"}}
    call("post", "queues/", queue | {"workspaces": ["research"]})
    rule = {"identifiers": [{"source": "label", "key": "work", "value": "busy"}]}
    call("post", "policy-rules/", {"name": "serving", "policy": "real-time", "tag": "prod", "rules": [rule]})
    for number in (1, 2, 3):
        login = {"username": "robot", "password": f"{SECRETS['registry']}-{number}"}
        forced = {"invariant_config": {"environment": {"registry_auth": login}}}
        call("put", CONFIGS[0], {"constraints": {"resources": {"max_slots": 8 * number}}, **forced})
    call("put", CONFIGS[1], "constraints:\n  resources:\n    max_slots: 4  # Kept.\n", content_type="application/yaml")

    config = 'actions: "enqueue, allocate, backfill"\ntiers:\n- plugins:\n' + "".join(
        f"  - name: {name}\n" for name in ("priority", "gang", "predicates", "proportion", "nodeorder")
    )
    fields = {"name": "Packed", "volcano_version": "1.15", "namespace": "volcano-system", "config": config}
    path = f"scheduling-policies/{call('post', 'scheduling-policies/', fields)['uuid']}/"
    call("patch", path, {"config": f"{config}  - name: binpack\n", "note": "Fill nodes."})
    call("post", f"{path}enable/", {"confirm": True})

    call(
        "post",
        "recycle-strategies/",
        STRATEGY | {"scope": "training_job", "type": "workspace", "workspace": "research"},
    )
    return call("post", "recycle-strategies/", STRATEGY)


def gpu_policy(name, path="gpu-policies/", **spec):
    from policies.gpu.format import API_VERSION, RESOURCE_KIND

    spec = {"mode": "Approve", "clusters": ["default"], **spec}
    manifest = {"apiVersion": API_VERSION, "kind": RESOURCE_KIND, "metadata": {"name": name}, "spec": spec}
    return f"gpu-policies/{call('post' if path == 'gpu-policies/' else 'put', path, manifest)['uuid']}/"


def start_work(work):
    manifests.add_node(work.kube, manifests.gpu_node("gpu-1", gpus=8))
    work.start("app", replicas=2)
    work.start("train", manifests.job)
    work.start("proposed")
    work.start("busy", use={"compute": 80})
    manifests.apply(work.kube, manifests.volcano_job(NAMESPACE, "waits", manifests.pod_template(gpus=999)))

    mixed = {"nvidia.com/mig.strategy": "mixed"}
    node = manifests.gpu_node("mig-1", model="NVIDIA-A100-SXM4-80GB", gpus=0, allocatable={SLICE: "7"}, labels=mixed)
    manifests.add_node(work.kube, node)
    since = datetime.now(UTC) - timedelta(hours=3)
    template = manifests.pod_template(resource=SLICE, started_at=since, labels={"work": "sliced"})
    manifests.apply(work.kube, manifests.deployment(NAMESPACE, "sliced", template))
    wait_until(lambda: work.running("sliced"))
    name, span = work.running("sliced")[0]["metadata"]["name"], {"start": since, "end": datetime.now(UTC), "step": 60}
    work.metrics.write(device_series(NAMESPACE, name, node="mig-1", mig_profile="1g.10gb", **span))


def act(work, strategy):
    from actions.replay import runs
    from actions.replay.models import Replay
    from clusters.connections.models import Cluster
    from portal.reports.surveys import survey
    from tests.policies.gpu.sharing.rig import MIG, Rig
    from tests.support.providers import Groups

    pipeline = Pipeline(Cluster.objects.get(name="default"))
    gpu_operator.install(work.kube)
    rig, groups = Rig(work, pipeline), Groups("cluster-api", work.kube, NAMESPACE, pipeline)
    rig.add_node("a100", 2)
    rig.add("small-1", "a100", 3.5)
    rig.add("small-2", "a100", 3.5)
    rig.settle()
    groups.anchor()
    groups.add("spare")
    pipeline.run_pass()
    for group in call("get", "node-groups/")["results"]:
        call("patch", f"node-groups/{group['uuid']}/", {"price_per_hour": "14.00"})
    gpu_policy("share", kind="Sharing", nodeSelector=rig.selector, mig=MIG)
    growing = gpu_policy("grow", kind="Autoscaling", nodePools=[groups.pool], limits={"minNodes": 1, "maxNodes": 3})
    gpu_policy("nights", kind="ScaleToZero", namespaces=[NAMESPACE], idle={"gpuUtilizationBelow": "5%", "for": "12h"})
    for name, policy in (("proposed", "nights"), ("busy", "protected")):
        call("post", f"workloads/{pipeline.workload(name).uuid}/policy/", {"policy": policy, "comment": "By hand."})
    call("post", "replays/", {"policy_type": "recycle-strategy", "policy": strategy["uuid"], "durations_hours": [1]})
    runs.run(Replay.objects.get().pk)

    pipeline.run_pass()
    for name in ("app", "train", "sliced", "a100", "spare"):
        call("post", f"actions/{pipeline.action(name).uuid}/approve/", {"comment": "Go ahead."})
        pipeline.execute()
        assert pipeline.action(name).state == "done", (name, pipeline.action(name).detail)
    gpu_policy("grow", growing, kind="Autoscaling", nodePools=[groups.pool], limits={"minNodes": 2, "maxNodes": 3})
    work.start("undecided")
    pipeline.run_pass()
    survey(pipeline.cluster.pk)


def connect_another_cluster():
    document = {
        "current-context": "east",
        "contexts": [{"name": "east", "context": {"cluster": "east", "user": "east"}}],
        "clusters": [{"name": "east", "cluster": {"server": "https://east.example.invalid"}}],
        "users": [{"name": "east", "user": {"token": SECRETS["cluster"]}}],
    }
    metrics = {"prometheus_url": "https://metrics.example.invalid", "prometheus_token": SECRETS["prometheus"]}
    with pytest.MonkeyPatch.context() as patch:
        fence_in(patch)
        call("post", "clusters/", {"name": "east", "kubeconfig": json.dumps(document), **metrics})


def paths_to_read():
    paths = [f"{name}/?page_size=1000" for name in LISTS.split()]
    paths += ["me/", "settings/", "priority/", "overview/", "reports/?by=workspace", "reports/?by=gpu_model"]
    paths += [f"{path}{more}" for path in CONFIGS for more in ("", "versions/")]
    for name, more in (("replays", ""), ("gpu-policies", "versions/"), ("scheduling-policies", "versions/")):
        paths += [f"{name}/{row['uuid']}/{more}" for row in call("get", f"{name}/")["results"]]
    return paths


def dump_postgres(folder, data_dir, stack):
    """Dump a copy made as docs/operate/backup.md says, so that one set of replies serves both databases."""
    server = Postgres(free_port(), "made-up")
    command, home = stack.enter_context(new_postgres(server))
    stack.enter_context(Child(command, home / "log", cwd=home)).wait_until(lambda: server.execute("CREATE DATABASE a"))
    manage = shlex.join(["python", "-m", "portal.cli", "manage", "--data", str(data_dir)])
    script = f"""GPUPORTAL_DATABASE_URL= {manage} dumpdata --all -e contenttypes -e auth --format jsonl -o rows.jsonl
    {manage} migrate && {manage} loaddata rows.jsonl"""
    shell(script, folder, DATABASE_URL=server.url("a"))
    dump = subprocess.check_output(["pg_dump", "--no-owner", "--rows-per-insert=1000", server.url("a")], text=True)
    # Comments, psql's commands and settings differ by version.
    return re.sub(r"(?m)^(--\n-- .*\n--|-- Dumped .*|\\(un)?restrict .*|SET \w+ = .*;)\n+", "", dump).replace(
        ";\n\n\n", ";\n"
    )


def record(recording, folder, stack):
    cluster = stack.enter_context(start_cluster("real", folder))
    metrics = stack.enter_context(start_metrics("real", folder))
    data_dir = folder / "data"
    os.environ.update(GPUPORTAL_DATA_DIR=str(data_dir), GPUPORTAL_ADMIN_PASSWORD=PASSWORD, GPUPORTAL_ADMIN_TOKEN=TOKEN)
    start("--kubeconfig", str(cluster.kubeconfig), "--prometheus", metrics.url)
    cluster.kube.create(resources.NAMESPACE, {"metadata": {"name": NAMESPACE}})
    work = Work(cluster.kube, metrics, NAMESPACE)
    start_work(work)
    set_up_people()
    act(work, set_up_policies())
    export = call("get", "export/")["yaml"]
    paths = paths_to_read()
    connect_another_cluster()

    def keep(name, text):
        text = text.replace(str(cluster.kubeconfig), "/absent/kubeconfig")
        (recording / name).write_text(text.replace(metrics.url, "http://prometheus.example.invalid"))

    recording.mkdir(exist_ok=True)
    for name in KEYS:
        shutil.copyfile(data_dir / name, recording / name)
    keep("export.yaml", export)
    stopped = [work.get("app"), work.get("train", resources.JOB), cluster.kube.get(resources.QUEUE, NAMESPACE)]
    keep("objects.json", json.dumps(stopped, indent=1) + "\n")
    with closing(sqlite3.connect(data_dir / "portal.sqlite3")) as database:
        keep("sqlite.sql", "".join(f"{line}\n" for line in database.iterdump()))
    keep("postgres.sql", dump_postgres(folder, data_dir, stack))

    now = datetime.now(UTC).isoformat()
    load(recording, folder / "copy", "")
    _, replies = run(folder / "copy", "", ["start"], ["read", now, paths])
    lines = ",\n".join(f"{json.dumps(path)}: {json.dumps(reply)}" for path, reply in replies.items())
    keep("replies.json", f'{{"now": "{now}", "replies": {{\n{lines}\n}}}}\n')


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, ExitStack() as running:
        record(Path(__file__).with_name(f"format_{int(sys.argv[1])}"), Path(name), running)
