"""The jobs' histories, fed snapshots made by hand, and the reports that rest on them."""

import csv
from copy import deepcopy
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from uuid import uuid4

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from actions.notifications.sender import send_due
from clusters.connections.models import Cluster, Connection
from clusters.kube.manifests import timestamp
from clusters.kube.resources import POD, POD_GROUP, VOLCANO_JOB
from clusters.metrics.history import Usage
from clusters.workloads.snapshot import Snapshot
from portal.monitoring.retention import prune
from portal.sandbox import manifests
from queues.jobs import store as job_store
from queues.jobs.history import store
from queues.jobs.history.models import JobHistory
from queues.jobs.history.timeline import eviction_cause
from queues.jobs.models import Job
from tests.support import wait_until
from tests.support.actions import make_action
from tests.support.volcano.scene import Scene

MINUTE = timedelta(minutes=1)
# When a scene's first job is created.
SUBMITTED = datetime(2030, 1, 1, tzinfo=UTC)


def at(minutes):
    return SUBMITTED + minutes * MINUTE


@pytest.fixture
def east(db, tmp_path):
    return Cluster.objects.create(name="east", connection=Connection.FILE, kubeconfig_path=str(tmp_path / "absent"))


@pytest.fixture
def events(monkeypatch):
    """The Events that the cluster has, and how often they were asked for."""
    held = SimpleNamespace(items=[], requests=0)

    def listed(resource, *, slim, **selectors):
        held.requests += 1
        return slim(held.items)

    monkeypatch.setattr(store, "kube_for", lambda cluster: SimpleNamespace(list=listed))
    return held


def event(pod, minutes, message="Pod is evicted, because of reclaim", namespace="research"):
    about = {"metadata": {"namespace": namespace}, "involvedObject": {"kind": "Pod", "uid": pod}}
    return about | {"reason": "Evict", "message": message, "lastTimestamp": timestamp(at(minutes))}


def job(started=None, *, attempt="", phase=None, names=("train",), **options):
    """Two pods each, which began at this minute. Those of another `attempt` have other UIDs."""
    scene = Scene(2).queue("default")
    for name in names:
        scene.job(name, pods=2, gpus=1, on=["n0", "n1"] if started is not None else (), **options)
    for pod in scene.objects[POD]:
        pod["metadata"]["uid"] += attempt
        pod["status"] = pod.get("status", {}) | ({} if started is None else {"startTime": timestamp(at(started))})
    for manifest in scene.objects[VOLCANO_JOB] if phase else ():
        manifest["status"]["state"]["phase"] = phase
    return scene


def record(cluster, scene, minutes):
    snapshot = Snapshot("east", at(minutes), (), Usage(at(minutes)), deepcopy(scene.listed()))
    job_store.record(cluster, snapshot, ())
    store.record_history(cluster, snapshot, ())


def story():
    entries = JobHistory.objects.get().latest_entries
    return [(one.kind, (one.at - SUBMITTED) / MINUTE, *filter(None, [one.cause, one.pods])) for one in entries]


@pytest.mark.parametrize(
    ("started", "seen", "subjects"),
    [(20, 21, ["Your job research/train has started"]), (14, 15, []), (20, 90, [])],
)
def test_the_owner_is_mailed_of_a_late_start_and_an_eviction(east, events, people, smtp, started, seen, subjects):
    people.member.email = "member@example.org"
    people.member.save()
    record(east, job(), 1)
    east.workloads.create(uid="train", namespace="research", name="train", owner_user=people.member)
    JobHistory.objects.update(workload_uid="train")
    record(east, job(started), seen)
    events.items = [event("train-worker-0", 100, "Preempted by pod vision/secret") | {"reason": "Preempted"}]
    for minutes in (101, 102):
        record(east, job(made=True, attempt="b"), minutes)
    record(east, job(130, attempt="b"), 131)
    send_due()
    assert [mail["Subject"] for mail in smtp.received] == [*subjects, "research/train was evicted"]
    text = "".join(mail.get_content() for mail in smtp.received)
    assert "for a pod of higher priority" in text and "vision" not in text and "secret" not in text
    assert ("It waited 20 minutes." in text) == bool(subjects)


def test_a_whole_life_is_kept_after_the_job_is_deleted(east, events, people, api_as, client_as, time_machine):
    record(east, job(), 1)
    uuid = Job.objects.get().uuid
    record(east, job(10), 11)
    events.items = [event("train-worker-0", 20), event("train-worker-1", 20)]
    for minutes in (21, 22):
        record(east, job(made=True, attempt="b"), minutes)
    record(east, job(30, attempt="b"), 31)
    record(east, job(phase="Aborted"), 40)
    record(east, job(), 50)
    record(east, job(55, attempt="c"), 56)
    record(east, job(phase="Completed"), 60)
    record(east, Scene(), 70)
    assert story() == [
        *(("submitted", 0), ("started", 10), ("evicted", 20, "reclaim", 2), ("started", 30)),
        *(("stopped", 40, "unknown"), ("resumed", 50), ("started", 55), ("ended", 60, "completed")),
    ]

    entries = api_as(people.member).get(f"/api/v1/job-history/{uuid}/").json()["entries"]
    assert [entry["waited_seconds"] for entry in entries if entry["kind"] == "started"] == [600, None, None]
    assert "reclaim action evicted 2 pods" in client_as(people.member).get(f"/admin/ai/jobs/{uuid}", follow=True).text
    for days, kept in ((89, 1), (91, 0)):
        time_machine.move_to(at(70) + timedelta(days=days))
        prune()
        assert JobHistory.objects.count() == kept


def test_without_an_event_of_its_own_the_cause_is_unknown_and_no_eviction(east, events):
    record(east, job(0), 1)
    events.items = [event("train-worker-0", 5, namespace="vision"), event("another-pod", 5)]
    record(east, job(made=True, attempt="b"), 6)
    record(east, Scene(), 7)
    assert story()[2:] == [("interrupted", 6, "unknown"), ("ended", 7, "deleted")]


def test_an_eviction_is_seen_though_the_job_ran_again_by_the_next_pass(east, events):
    record(east, job(0), 1)
    events.items = [event("train-worker-0", 2, "Pod is evicted, because of preempt")]
    record(east, job(3, attempt="b"), 4)
    assert story()[2:] == [("evicted", 2, "preempt", 1), ("started", 3)]


def test_the_portals_own_drain_is_named(east, events):
    record(east, job(0), 1)
    chosen = {"drain/n0": [["train-worker-0", "research", "train"]], "resettled": True}
    make_action(east, "n0", kind="drain", state="running", steps_begun=1, memory=chosen)
    record(east, job(made=True, attempt="b"), 2)
    assert story()[2:] == [("evicted", 2, "drain", 1)]


def test_a_job_that_was_running_before_it_was_first_seen_has_a_wait_only_if_volcano_recorded_its_start(east):
    scene = job(600, names=("train", "recorded"))
    for pod in scene.objects[POD]:
        pod["metadata"]["creationTimestamp"] = timestamp(at(600))
    scene.objects[VOLCANO_JOB][1]["status"]["conditions"] = [
        {"status": "Running", "lastTransitionTime": timestamp(at(5))}
    ]
    record(east, scene, 700)
    waits = {one.name: one.entries.get(kind="started").waited_seconds for one in JobHistory.objects.all()}
    assert waits == {"train": None, "recorded": 299}


def test_a_job_is_not_deleted_because_it_could_not_be_listed(east):
    scene = job(0)
    record(east, scene, 1)
    scene.unread[POD_GROUP] = "Forbidden."
    record(east, scene, 2)
    assert story() == [("submitted", 0), ("started", 0)]


@pytest.mark.parametrize(
    ("reason", "message", "cause"),
    [
        ("Evict", "Pod is evicted, because of gangpreempt", "preempt"),
        ("Evict", "Pod is evicted, because of evict", "unknown"),
        ("Preempted", "Preempted by pod 1234 on node n0", "kubernetes_preempt"),
        ("Evicted", "The node was low on resource: memory.", "kubelet"),
        ("TaintManagerEviction", "Marking for deletion Pod a/b", "taint"),
        ("TaintManagerEviction", "Cancelling deletion of Pod a/b", ""),
        ("Unhealthy", "Readiness probe failed", ""),
    ],
)
def test_what_an_event_says(reason, message, cause):
    assert eviction_cause({"reason": reason, "message": message}) == cause


def test_ten_times_the_jobs_take_no_more_requests_or_queries(east, events):
    def cost(count):
        Job.objects.all().delete()
        JobHistory.objects.all().delete()
        names, events.requests = [f"job{number}" for number in range(count)], 0
        events.items = [event(f"{name}-worker-0", 2) for name in names]
        with CaptureQueriesContext(connection) as queries:
            for scene, minutes in ((job(0, names=names), 1), (job(3, attempt="b", names=names), 4), (Scene(), 5)):
                record(east, scene, minutes)
        return events.requests, sum("job_history" in query["sql"] for query in queries)

    assert cost(3) == cost(30)
    assert JobHistory.objects.filter(entries__kind="evicted").count() == 30


def test_reports_give_the_waits_and_evictions_of_each_queue(east, people, api_as, client_as):
    def plant(queue, namespace="research", **entry):
        names = {"uuid": uuid4(), "uid": uuid4().hex, "queue": queue, "namespace": namespace}
        east.job_histories.create(**names, submitted_at=timezone.now()).entries.create(at=timezone.now(), **entry)

    for minutes in range(1, 21):
        plant("a", kind="started", waited_seconds=60 * minutes)
    plant("a", kind="started")
    for namespace in ("research", "research", "vision"):
        plant("b", namespace, kind="evicted", cause="reclaim", pods=8)

    def figures(user, **query):
        rows = api_as(user).get("/api/v1/reports/", {"by": "queue"} | query).json()["rows"]
        columns = ("jobs_started", "wait_median_seconds", "wait_p95_seconds", "evictions")
        return {row["name"]: tuple(row[column] for column in columns) for row in rows}

    assert figures(people.viewer) == {"a": (20, 630, 1140, 0), "b": (0, None, None, 3)}
    assert figures(people.member)["b"] == (0, None, None, 2)
    assert figures(people.viewer, workspace="vision") == {"b": (0, None, None, 1)}
    assert figures(people.viewer, gpu_model="H100") == figures(people.viewer, end="2020-01-01") == {}
    exported = api_as(people.viewer).get("/api/v1/reports/export/", {"by": "queue"}).content.decode("utf-8-sig")
    assert [(row["wait_p95_seconds"], row["evictions"]) for row in csv.DictReader(exported.splitlines())] == [
        ("1140", "0"),
        ("", "3"),
    ]
    assert "<td>19 minutes</td>" in client_as(people.viewer).get("/admin/ai/reports?by=queue").text


def test_a_stop_by_the_portal_names_its_policy(work, pipeline):
    work.start(build=manifests.volcano_job)
    pipeline.strategy(scope="training_job")
    assert pipeline.stop().state == "done"
    wait_until(lambda: work.get(resource=VOLCANO_JOB)["status"]["state"]["phase"] == "Aborted")
    assert pipeline.run_pass().errors == []
    entries = JobHistory.objects.get(namespace=work.namespace).latest_entries
    assert [one.kind for one in entries] == ["submitted", "started", "stopped"]
    assert entries[-1].text == f"By the policy {pipeline.action().policy_name}."
