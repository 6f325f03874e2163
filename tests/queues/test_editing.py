import os
import threading
from pathlib import Path

import pytest
import yaml

from clusters.kube.resources import NAMESPACE, POD_GROUP, QUEUE, VOLCANO_CRON_JOB, VOLCANO_JOB
from core.audit.models import Entry
from portal.sandbox import manifests
from queues.models import Queue
from queues.spec import GPU
from tests.support import operator_kinds, wait_until

PAGE = "/admin/ai/manage/train-queue"


def as_in_1_7(schema):
    if folder := os.environ.get("UPSTREAM_DIR"):
        old = yaml.safe_load(Path(folder, "crds/volcano/scheduling.volcano.sh_queues.v1.7.0.yaml").read_text())
        schema.update(old["spec"]["versions"][0]["schema"]["openAPIV3Schema"])
    else:
        for newer in ("deserved", "parent", "priority", "dequeueStrategy"):
            del schema["properties"]["spec"]["properties"][newer]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, (True, True)),
        ({"recyclable": False}, (False, False)),
        ({"reclaimable": False}, (False, False)),
        ({"recyclable": False, "reclaimable": True}, (False, True)),
    ],
)
def test_the_switch_that_was_not_given_starts_equal_to_the_other(queues, given, expected):
    name = queues.create(**given)
    assert (queues.listed()[name]["recyclable"], queues.live(name)["spec"]["reclaimable"]) == expected


def test_bad_input_is_refused_at_its_field_and_nothing_is_saved(queues):
    bad = {
        "name": ["Team", "a" * 64, "a_b", "", "default", "队列", None],
        "alias": ["x" * 101, "a\nb", "\0", None],
        "weight": [0, -1, 65536, 1.5, True, "many", None, 10**30],
        "priority": [-1, 2**31],
        "workspaces": [["absent"], "research", [None], [["research"]], ["\0"]],
        "capability": [{"cpu": "-1"}, {"cpu": "1K"}, {"a b": 1}, {"cpu": None}, {"cpu": True}, {"\0": 1}, [], "cpu"],
        "parent": ["absent", "\0"],
        "cluster": ["absent"],
        "colour": ["red"],
    }
    before = set(queues.listed())
    for field, values in bad.items():
        for value in values:
            reply = queues.post(**{field: value})
            assert (reply.status_code, list(reply.json())) == (400, [field]), (field, value)
            assert isinstance(reply.json()[field], list)
    assert set(queues.listed()) == before


def test_an_edit_keeps_fields_that_the_portal_does_not_know(queues):
    affinity = {"nodeGroupAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": ["fast"]}}
    name = queues.outside(affinity=affinity, type="batch", capability={"cpu": 8, GPU: 4}, labels={"team": "a"})
    before = queues.live(name)
    assert queues.edit(name, weight=3, capability={GPU: 6}, alias="研究 فريق").status_code == 200
    after = queues.live(name)
    assert after["spec"] == before["spec"] | {"weight": 3, "capability": {GPU: "6"}}
    assert after["metadata"]["labels"] == {"team": "a"}
    assert queues.listed()[name]["alias"] == "研究 فريق"


def test_a_form_drawn_without_the_advanced_fields_leaves_them_alone(queues, client_as, people):
    name, pages = queues.create(capability={GPU: 4}), client_as(people.admin)
    row = queues.listed()[name]
    assert "Advanced" in pages.get(address := f"{PAGE}/{row['uuid']}/edit").text
    assert pages.post(address, {"weight": 2, "version": row["version"]}).status_code == 302
    assert {"weight": 2, "capability": {GPU: "4"}}.items() <= queues.live(name)["spec"].items()


def test_a_reply_can_be_sent_back_unchanged_but_not_renamed(queues):
    name = queues.create(deserved={GPU: 2}, guarantee={"resource": {GPU: 1}}, workspaces=["vision"])
    row = queues.listed()[name]
    assert queues.api.put(queues.url(name), row).json()["version"] == row["version"]
    assert list(queues.edit(name, name="other").json()) == ["name"]


def test_edits_survive_volcanos_own_status_writes(queues):
    name, stop = queues.create(), threading.Event()

    def write_status():
        count = 0
        while not stop.is_set():
            queues.kube.patch(QUEUE, name, "", {"status": {"pending": (count := count + 1)}}, subresource="status")

    row, thread = queues.listed()[name], threading.Thread(target=write_status)
    thread.start()
    try:
        replies = [queues.edit(name, weight=2 + step, version=row["version"] + step) for step in range(4)]
    finally:
        stop.set()
        thread.join()
    assert [reply.status_code for reply in replies] == [200] * 4
    assert queues.live(name)["spec"]["weight"] == 5


def test_an_edit_can_be_reverted_unless_the_queue_changed_since(queues):
    name = queues.create(weight=2, workspaces=["research"])
    before = queues.live(name)["spec"]

    def revert():
        return queues.api.post(f"/api/v1/audit/{Entry.objects.filter(event='queue.updated').latest('id').uuid}/revert/")

    queues.edit(name, weight=5, capability={GPU: 3}, workspaces=[], recyclable=False)
    assert revert().status_code == 200
    row = queues.listed()[name]
    assert (queues.live(name)["spec"], row["workspaces"], row["recyclable"]) == (before, ["research"], True)
    queues.kube.patch(QUEUE, name, "", {"spec": {"weight": 8}})
    assert revert().status_code == 409
    assert queues.live(name)["spec"]["weight"] == 8


@pytest.mark.real
def test_what_the_api_server_refuses_is_shown_at_the_field_and_nothing_is_saved(queues):
    name = queues.create()
    with queues.schema(lambda schema: schema["properties"]["spec"]["properties"]["weight"].update(maximum=50)):
        replies = [queues.edit(name, weight=51, alias="Lost"), queues.post(weight=51)]
    for reply in replies:
        assert (reply.status_code, list(reply.json())) == (400, ["weight"])
        assert "50" in reply.json()["weight"][0]
    assert list(Queue.objects.filter(name__in=queues.names).values_list("alias", "weight")) == [("", 1)]


@pytest.mark.real
def test_with_the_queue_crd_of_1_7_only_its_fields_are_offered(queues, client_as, people):
    pages = client_as(people.admin)
    assert 'name="deserved"' in pages.get(f"{PAGE}/create").text
    with queues.schema(as_in_1_7):
        form = pages.get(f"{PAGE}/create").text
        assert 'name="guarantee"' in form
        assert not any(f'name="{newer}"' in form for newer in ("deserved", "parent", "priority"))
        assert list(queues.post(priority=3).json()) == ["priority"]

        name = queues.name()
        assert pages.post(f"{PAGE}/create", {"name": name, "weight": 2, "guarantee": "cpu: 2"}).status_code == 302
        queues.kube.patch(QUEUE, name, "", {"spec": {"type": "batch"}})
        assert queues.edit(name, weight=3).status_code == 200
        expected = {"weight": 3, "reclaimable": False, "guarantee": {"resource": {"cpu": "2"}}, "type": "batch"}
        assert queues.live(name)["spec"] == expected
        assert queues.api.delete(queues.url(name)).status_code == 204
        assert queues.live(name) is None


def test_root_is_read_only(queues):
    assert queues.edit("root", alias="Top").status_code == 409
    assert queues.api.post(queues.url("root", "close")).status_code == 409


def test_default_root_and_a_parent_cannot_be_deleted(queues):
    parent = queues.create()
    child = queues.create(parent=parent)
    for name, reason in (("default", "name no queue"), ("root", "top of"), (parent, child)):
        reply = queues.api.delete(queues.url(name))
        assert reply.status_code == 409 and reason in reply.json()["detail"]
        assert queues.live(name)
    assert queues.edit(child, parent="").status_code == 200
    assert queues.api.delete(queues.url(parent)).status_code == 204
    assert queues.live(parent) is None
    assert Entry.objects.filter(event="queue.deleted", object_name=parent).exists()


def test_an_unfinished_job_blocks_the_delete_even_once_aborted(queues, work, client_as, people):
    name = queues.create()
    job = work.start("train", manifests.volcano_job, queue=name)
    reply = queues.api.delete(queues.url(name))
    assert reply.status_code == 409 and f"{work.namespace}/train" in reply.json()["detail"]
    assert "cannot hold jobs" in queues.post(parent=name).json()["parent"][0]

    target = {"apiVersion": job["apiVersion"], "kind": "Job", "name": "train", "uid": job["metadata"]["uid"]}
    command = {"apiVersion": "bus.volcano.sh/v1alpha1", "kind": "Command", "action": "AbortJob", "target": target}
    manifests.apply(work.kube, command | {"metadata": {"name": "abort", "namespace": work.namespace}})
    wait_until(lambda: work.get("train", VOLCANO_JOB)["status"]["state"]["phase"] == "Aborted")
    text = client_as(people.admin).post(f"{PAGE}/{queues.listed()[name]['uuid']}/delete").text
    assert f"{work.namespace}/train" in text and "Close it instead</a>" in text
    assert queues.live(name)


@pytest.mark.parametrize(
    ("build", "stopped", "marks"),
    [
        (manifests.deployment, {"replicas": 0}, {}),
        (manifests.notebook, {}, {"kubeflow-resource-stopped": "2030-01-01T00:00:00Z"}),
        (manifests.cron_job, {}, {}),
    ],
)
def test_work_without_pods_that_names_a_queue_blocks_the_delete(
    queues, namespace, client_as, people, build, stopped, marks
):
    name = queues.create()
    template = manifests.pod_template(annotations={"scheduling.volcano.sh/queue-name": name})
    manifest = build(namespace, "later", template, **stopped)
    manifest["metadata"]["annotations"] = manifest["metadata"].get("annotations", {}) | marks
    manifests.apply(queues.kube, manifest)
    reply = queues.api.delete(queues.url(name))
    assert reply.status_code == 409 and f"{namespace}/later" in reply.json()["detail"]
    assert "cannot hold jobs" in queues.post(parent=name).json()["parent"][0]
    assert f"{namespace}/later" in client_as(people.admin).get(f"{PAGE}/{queues.listed()[name]['uuid']}/close").text


def test_a_volcano_cron_job_blocks_the_delete(queues, namespace):
    name, other = queues.create(), queues.create()
    spec = {"schedule": "0 0 1 1 *", "jobTemplate": {"spec": {"queue": name}}}
    with operator_kinds.installed(queues.kube, VOLCANO_CRON_JOB):
        queues.kube.create(VOLCANO_CRON_JOB, {"metadata": {"name": "nightly", "namespace": namespace}, "spec": spec})
        reply = queues.api.delete(queues.url(name))
        assert reply.status_code == 409 and f"{namespace}/nightly" in reply.json()["detail"]
        assert queues.api.delete(queues.url(other)).status_code == 204


def test_a_namespaces_default_queue_cannot_be_deleted(queues, namespace):
    def delete_with_default(queue):
        marks = {"scheduling.volcano.sh/queue-name": queue}
        queues.kube.patch(NAMESPACE, namespace, "", {"metadata": {"annotations": marks}})
        return queues.api.delete(queues.url(name))

    name = queues.create()
    assert f"the namespace {namespace}" in delete_with_default(name).json()["detail"]
    assert delete_with_default(None).status_code == 204


def test_a_pod_group_of_another_operator_blocks_the_delete(queues, namespace):
    name = queues.create()
    group = {"metadata": {"name": "gang", "namespace": namespace}, "spec": {"queue": name, "minMember": 2}}
    queues.kube.create(POD_GROUP, group)
    assert queues.api.delete(queues.url(name)).status_code == 409


def test_the_preview_gives_each_share_before_and_after_and_saves_nothing(queues, pipeline):
    name = queues.create(weight=1)
    pipeline.run_pass()
    reply = queues.api.post(queues.url(name, "preview"), {"weight": 3}).json()
    shares = {share["name"]: (share["percent_before"], share["percent_after"]) for share in reply["shares"]}
    assert shares == {"default": (50, 25), name: (50, 75)}
    assert reply["shares"][1]["gpus_after"] == 0.75 * reply["gpus"] > 0
    assert (reply["what_if"]["not_predicted"], reply["what_if"]["gpus"]) == ("", reply["gpus"])
    assert reply["shares"][1]["expected_gpus_after"] == 0
    assert queues.live(name)["spec"]["weight"] == 1
