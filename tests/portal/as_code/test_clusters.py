import pytest
from django.core.management import call_command
from django.db import OperationalError

from clusters.kube.client import ApiError, KubeClient
from clusters.kube.resources import QUEUE, VOLCANO_JOB
from core.accounts.actor import Actor
from core.accounts.models import PlatformRole, User, Workspace
from core.audit.models import Entry
from core.documents.reading import read_yaml
from policies.scheduling.models import SchedulingPolicy
from portal.sandbox import manifests
from portal.sandbox.seed import seed
from queues.models import Queue
from tests.policies.scheduling.support import BACKFILLING, BY_HAND, PLAIN, LiveMap
from tests.support.as_code import document, gpu_policy, queue, scheduling, workspace

pytestmark = pytest.mark.usefixtures("kube")
GPUS = "nvidia.com/gpu"


def test_an_export_makes_an_empty_portal_the_same(files, kube, cluster, api_as):
    Workspace.objects.all().delete()
    seed(Actor.system())
    usual = LiveMap(kube).text
    files.apply(
        queue(
            "code-a", {"parent": "code-z", "guarantee": {"resource": {GPUS: 2}}, "deserved": {GPUS: 2}}, alias="语言"
        ),
        queue("code-z", {"guarantee": {"resource": {GPUS: 4}}, "deserved": {GPUS: 4}}, workspaces="speech, vision"),
        scheduling("Größe: 1", PLAIN, enabled=True),
        document("PriorityPolicy", "default", high_label="Urgent", defaults={"inference_service": "high"}),
        gpu_policy("a-newer", paused="true"),
    )
    exported = files.export()
    assert len({one.value["kind"] for one in read_yaml(exported)}) == 9
    call_command("flush", interactive=False, verbosity=0)
    cluster.save()
    LiveMap(kube).edit(usual)
    for name in ("code-a", "code-z"):
        kube.delete(QUEUE, name)
    files.api = api_as(User.objects.create(username="new", role=PlatformRole.ADMIN))

    assert len(files.apply(exported)) > 30

    assert files.export() == exported
    assert LiveMap(kube).text == PLAIN and kube.get(QUEUE, "code-a")["spec"]["parent"] == "code-z"
    entries = Entry.objects.count()
    assert files.apply(exported, prune=True) == {} and Entry.objects.count() == entries


@pytest.mark.parametrize("failure", [ApiError(500, "etcd is down"), OperationalError("database is locked")])
def test_a_write_that_fails_midway_is_reported_and_the_next_apply_completes_it(files, kube, monkeypatch, failure):
    documents = [*(queue(f"code-{name}", workspaces="new") for name in "abc"), workspace("new")]
    create = KubeClient.create

    def failing(self, resource, manifest, **options):
        if manifest["metadata"]["name"] == "code-b":
            raise failure
        return create(self, resource, manifest, **options)

    with monkeypatch.context() as broken:
        broken.setattr(KubeClient, "create", failing)
        reply = files.send(*documents, status=207)

    assert [one["state"] for one in reply["changes"]] == ["done", "done", "failed", "not done"]
    assert reply["error"].startswith("Queue default/code-b: ") and kube.get(QUEUE, "code-c") is None
    assert files.apply(*documents) == {"Queue default/code-b": "create done", "Queue default/code-c": "create done"}
    assert files.apply(*documents) == {}


def test_a_queue_is_spared_with_the_policies_even_if_a_write_to_the_cluster_fails(files, kube, monkeypatch):
    files.apply(queue("code-a"))

    def failing(*_, **__):
        raise ApiError(500, "It is down.")

    with monkeypatch.context() as broken:
        broken.setattr(KubeClient, "patch", failing)
        files.send(queue("code-a", {"weight": 7}, recyclable="false"), gpu_policy("eager"), status=207)
    assert not Queue.objects.get(name="code-a").recyclable


def test_a_bad_queue_stops_the_good_ones_before_any_is_written(files, kube):
    parent = queue("code-a", {"capability": {"cpu": 1}})
    child = queue("code-b", {"parent": "code-a", "capability": {"cpu": 2}})

    (error,) = files.refused(parent, child, workspace("new"))

    assert error.startswith("a.yaml, line 3: capability: ")
    assert kube.get(QUEUE, "code-a") is None and not Workspace.objects.filter(name="new").exists()


def test_values_of_the_wrong_type_are_refused(files):
    for bad in ([[1]], {"a": {"b": None}}, "\0"):
        queues = [queue(f"code-{field}", {field: bad}) for field in ("weight", "guarantee", "parent", "reclaimable")]
        queues += [queue(f"code-{field}", **{field: bad}) for field in ("cluster", "alias", "recyclable", "workspaces")]
        others = [scheduling("a", bad), scheduling("b", PLAIN, cluster=bad), scheduling("c", PLAIN, enabled=bad)]
        for one in (*queues, *others):
            assert files.refused(one)[0].startswith("a.yaml, line 1: ")


def test_what_kubectl_prints_is_no_change_and_keeps_a_queues_workspaces(files, kube):
    files.apply(queue("code-a", {"weight": 3, "capability": {"cpu": "1"}}, workspaces="vision", recyclable="false"))

    assert (
        files.apply(
            {
                "apiVersion": "v1",
                "kind": "List",
                "items": [kube.get(QUEUE, one) for one in ("root", "default", "code-a")],
            }
        )
        == {}
    )
    assert files.apply(queue("code-a", {"weight": 3, "capability": {"cpu": "1000m"}})) == {}
    files.apply(queue("code-a"))

    stored = Queue.objects.get(name="code-a")
    assert (stored.spec.capability, stored.recyclable, stored.workspaces.get().name) == ({}, False, "vision")


def test_prune_spares_default_and_queues_with_jobs(files, kube, namespace):
    kept = [one.value for one in read_yaml(files.export()) if one.value["metadata"]["name"] != "default"]
    kept.append(queue("code-kept"))
    files.apply(workspace("old"), queue("code-a", workspaces="old"), queue("code-b", {"parent": "code-a"}))
    job = manifests.volcano_job(namespace, "waits", manifests.pod_template(gpus=999))
    job["spec"]["queue"] = "code-b"
    kube.create(VOLCANO_JOB, job)

    assert any("code-b cannot be pruned" in one and "unfinished" in one for one in files.refused(*kept, prune=True))
    kept.append(queue("code-b"))

    assert files.apply(*kept, prune=True) == {
        "Queue default/code-kept": "create done",
        "Queue default/code-b": "update done",
        "Queue default/code-a": "delete done",
        "Workspace old": "delete done",
    }
    assert kube.get(QUEUE, "code-a") is None and kube.get(QUEUE, "default") and kube.get(QUEUE, "root")


def test_a_schedulers_password_is_not_exported_and_survives_an_apply(files):
    files.apply(scheduling("a", f"{PLAIN}metrics:\n  elasticsearch.password: hunter2\n  interval: 30s\n"))
    exported = files.export()
    assert files.apply(exported) == {}

    reply = files.send(exported.replace("30s", "60s"))

    stored = SchedulingPolicy.objects.get().config
    assert "hunter2" not in f"{exported}{reply}" and "hunter2" in stored and "60s" in stored
    assert "does not have" in files.refused(exported.replace("name: a\n", "name: b\n"))[0]


def test_the_enabled_scheduling_policy_is_edited_replaced_and_disabled(files, kube):
    live = LiveMap(kube)
    usual = live.text
    assert "takes only one" in files.refused(*(scheduling(name, PLAIN, enabled=True) for name in "ab"))[0]
    files.apply(scheduling("a", PLAIN, enabled=True))
    assert "Disable it" in files.refused(scheduling("b", PLAIN), prune=True)[0]

    assert files.apply(scheduling("a", BACKFILLING), dry_run=True) and live.text == PLAIN
    assert files.apply(scheduling("a", BACKFILLING)) and live.text == BACKFILLING
    live.edit(BY_HAND)
    assert "changed outside the portal" in files.refused(scheduling("a", PLAIN))[0]
    live.edit(BACKFILLING)
    assert files.apply(scheduling("b", PLAIN, enabled=True), prune=True) and live.text == PLAIN
    assert files.apply(scheduling("b", BACKFILLING, enabled=False)) and live.text == usual
    assert list(SchedulingPolicy.objects.values_list("name", "enabled", "config")) == [("b", False, BACKFILLING)]
