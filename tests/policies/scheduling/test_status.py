from datetime import UTC, datetime, timedelta

import pytest

from clusters.kube.client import KubeClient
from clusters.kube.resources import DEPLOYMENT, POD
from clusters.volcano.scheduler_config import LiveConfig
from policies.scheduling.scheduler_log import judge
from policies.scheduling.status import restart_after
from policies.scheduling.watch import watch_policies
from tests.policies.scheduling.support import BACKFILLING, PLAIN

WRITTEN = LiveConfig(None, PLAIN, ("enqueue", "allocate"), frozenset({"gang", "predicates", "proportion"}))
AT = datetime(2026, 3, 1, 12, tzinfo=UTC)


def line(message, level="I", file="scheduler.go"):
    return f"{level}0301 12:00:41.512907       1 {file}:142] {message}\n"


LISTS = "actions: [enqueue allocate], plugins: [gang predicates proportion]"
LOADED = line(f"Successfully loaded Scheduler conf, {LISTS}")
INVALID = line(f"Scheduler config {PLAIN.strip()} is invalid: failed to find Action allocat, ignore it", "E")
NOISE = line("Failed to add pod <a/b>: Pod 'b' is invalid: spec", "E", "event_handlers.go")


@pytest.mark.parametrize(
    ("log", "verdict"),
    [
        ("", None),
        (NOISE, None),
        (LOADED + NOISE, "loaded"),
        (line(f"Successfully loaded scheduler conf, {LISTS}"), "loaded"),
        (line(f"Finished loading scheduler config. Final state: {LISTS.replace(': ', '=')}"), "loaded"),
        (LOADED.replace("enqueue allocate", "allocate enqueue"), "not_confirmed"),
        (LOADED.replace(" proportion", ""), "not_confirmed"),
        (INVALID + LOADED, "rejected"),
        (LOADED + INVALID + NOISE + LOADED, "rejected"),
        (INVALID + LOADED + LOADED, "loaded"),
        (
            line("Failed to read the Scheduler config in '/c', using previous configuration: x", "E") + LOADED,
            "rejected",
        ),
        (
            line("Failed to read scheduler configuration '/c', using previous configuration: x", "E") + LOADED,
            "rejected",
        ),
        (INVALID.replace("Scheduler config", "scheduler config") + LOADED, "rejected"),
        (line("Invalid scheduler configuration and default configuration fallback is disabled", "F"), "rejected"),
    ],
)
def test_the_last_attempt_in_the_log_decides(log, verdict):
    assert (judge(log, WRITTEN) or [None])[0] == verdict


def test_a_rejection_gives_the_whole_reason_and_none_of_the_refused_text():
    reason = "yaml: unmarshal errors:\n  line 5: cannot unmarshal !!str `false` into bool"
    log = line(f"Scheduler config # this is invalid: see below\nmetrics: {{password: x}} is invalid: {reason}", "E")
    assert judge(log + LOADED, WRITTEN)[1] == f"Its log says: {' '.join(reason.split())}"


def crashed(at, state):
    ended = {"exitCode": 255, "finishedAt": f"{at:%Y-%m-%dT%H:%M:%SZ}"}
    return {"containerStatuses": [{"name": "scheduler", "state": {state: {}}, "lastState": {"terminated": ended}}]}


@pytest.mark.parametrize(
    ("ended_minutes", "state", "now_minutes", "flagged"),
    [
        (-1, "waiting", 1, False),
        (2, "running", 3, True),
        (2, "running", 90, False),
        (40, "running", 41, False),
        (600, "waiting", 601, True),
    ],
)
def test_a_restart_is_put_down_to_a_write_soon_after_it_or_while_it_lasts(ended_minutes, state, now_minutes, flagged):
    pod = {"metadata": {"name": "s"}, "status": crashed(AT + timedelta(minutes=ended_minutes), state)}
    assert bool(restart_after(AT, "scheduler", [pod], AT + timedelta(minutes=now_minutes))) == flagged


def test_a_scheduler_that_crashes_after_an_edit_is_flagged_with_a_way_back(
    policies, install_scheduler, cluster, people, client_as
):
    live = install_scheduler()
    policy = policies.enabled(namespace=live.namespace)
    policies.edit(policy, config=BACKFILLING)
    # No node takes it, so its status stays as it is set here.
    spec = {"schedulerName": "nobody", "containers": [{"name": "scheduler", "image": "scheduler"}]}
    labels = live.kube.get(DEPLOYMENT, "sched", live.namespace)["spec"]["selector"]["matchLabels"]
    metadata = {"namespace": live.namespace, "name": "crashing", "labels": labels}
    live.kube.create(POD, {"metadata": metadata | {"ownerReferences": [owner(live)]}, "spec": spec})
    live.kube.patch(
        POD, "crashing", live.namespace, {"status": crashed(datetime.now(UTC), "waiting")}, subresource="status"
    )
    status = policies.get(policy, "status")
    assert "still down" in status["restart"] and status["roll_back_to"] == policy["version"]
    page = client_as(people.admin).get(f"/admin/ai/manage/schedule-config/details/{policy['uuid']}/status")
    assert f"rollback?to={policy['version']}" in page.text
    watch_policies(cluster, None, frozenset())
    assert "Scheduler restarted" in client_as(people.admin).get("/admin/ai/manage/schedule-config").text


def owner(live):
    """Without a controller of its own, the Deployment's ReplicaSet would adopt the pod and delete it."""
    uid = live.read()["metadata"]["uid"]
    return {"apiVersion": "v1", "kind": "ConfigMap", "name": live.name, "uid": uid, "controller": True}


def test_a_load_that_a_worker_saw_outlasts_the_log_but_not_the_next_write(policies, live, cluster, monkeypatch):
    request, logs = KubeClient.request, [LOADED]

    def with_logs(kube, method, path, **options):
        return "".join(logs).encode() if path.endswith("/log") else request(kube, method, path, **options)

    monkeypatch.setattr(KubeClient, "request", with_logs)
    policy = policies.enabled()
    watch_policies(cluster, None, frozenset())
    logs.clear()
    assert policies.get(policy, "status")["load"] == "loaded"
    policies.edit(policy, config=BACKFILLING)
    assert policies.get(policy, "status")["load"] == "not_confirmed"
