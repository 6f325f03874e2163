import json
import time
from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from actions.admission.loading import ADMISSION_STEPS
from actions.admission.steps import Refusal, Step
from clusters.kube import resources
from clusters.kube.client import ApiError
from clusters.kube.manifests import field_at
from core.accounts.actor import Actor
from core.accounts.models import Namespace
from core.audit.models import Entry
from portal.sandbox import manifests
from priority import workloads
from priority.services import update_priority
from tests.support import wait_until

pytestmark = pytest.mark.real
TEMPLATE = ("spec", "template", "spec", "priorityClassName")
GANG = ("spec", "runPolicy", "schedulingPolicy", "priorityClass")


class Limit(Step):
    def __init__(self, cluster):
        pass

    def judge(self, subject, ruling):
        if subject.priority and subject.priority.value > 50:
            ruling.refusals.append(Refusal(f"priority {subject.priority.value} is over 50", datetime.now(UTC)))


class App:
    """One running workload, in a namespace of the workspace `research`."""

    def __init__(self, work, pipeline, api):
        self.work, self.pipeline, self.api = work, pipeline, api

    def start(self, build=manifests.deployment, resource=resources.DEPLOYMENT, options=None, **template):
        self.resource = resource
        template = manifests.pod_template(cpu="100m", labels={"work": "app"}, **template)
        stored = manifests.apply(self.work.kube, build(self.work.namespace, "app", template, **options or {}))
        if build is manifests.cron_job:
            manifests.run_cron_job(self.work.kube, stored)
        wait_until(self.pods, what="the workload to run")
        self.pipeline.run_pass()
        self.url = f"/api/v1/workloads/{self.pipeline.workload().uuid}/"

    def pods(self):
        return {pod["metadata"]["uid"]: pod["spec"]["priority"] for pod in self.work.running()}

    def field(self, path=TEMPLATE):
        return field_at(self.work.get(resource=self.resource), path)

    def ask(self, priority, api=None, **more):
        return self.when_settled(lambda: (api or self.api).post(f"{self.url}priority/", {"priority": priority, **more}))

    def revert(self, api=None):
        entry = Entry.objects.filter(object_type="workload").latest("id")
        return self.when_settled(lambda: (api or self.api).post(f"/api/v1/audit/{entry.uuid}/revert/"))

    def when_settled(self, send):
        """A controller that writes the status between the portal's read and its write makes a conflict."""
        for _ in range(20):
            if "changed just now" not in (reply := send()).content.decode():
                break
            time.sleep(0.2)
        return reply

    def shown(self):
        self.pipeline.run_pass()
        found = self.api.get(self.url).json()
        return found["priority_class"], found["priority_value"], found["priority_label"]


@pytest.fixture
def app(switched_on, work, pipeline, people, api_as):
    Namespace.objects.create(name=work.namespace, workspace=people.research)
    return App(work, pipeline, api_as(people.admin))


@pytest.mark.parametrize(
    ("build", "resource"),
    [
        (manifests.deployment, resources.DEPLOYMENT),
        (manifests.stateful_set, resources.STATEFUL_SET),
        (manifests.notebook, resources.NOTEBOOK),
    ],
)
def test_pods_restart_with_the_new_priority_only_once_that_is_confirmed(app, build, resource):
    app.start(build, resource)
    assert app.shown() == ("", 0, "")
    rehearsed = app.ask("high", dry_run=True).json()
    assert (rehearsed["restarts"], rehearsed["changed"], rehearsed["priority_value"]) == (1, False, 90)
    unconfirmed = app.ask("high")
    assert unconfirmed.status_code == 409
    assert "1 pod will restart" in unconfirmed.json()["detail"]
    assert app.field() is None
    assert not Entry.objects.filter(object_type="workload")

    assert app.ask("high", confirm=True).json()["changed"]
    wait_until(lambda: list(app.pods().values()) == [90], what="its pod to be replaced")
    assert app.shown() == ("gpuportal-high", 90, "High")
    assert app.ask("high").json() | {"effect": ""} == rehearsed | {"effect": "", "restarts": 0, "what_if": None}
    assert "scheduler other than Volcano" in rehearsed["what_if"]["not_predicted"]

    assert app.revert().status_code < 300
    assert app.field() is None


@pytest.mark.parametrize(
    ("build", "resource", "options", "path", "shown"),
    [
        (manifests.volcano_job, resources.VOLCANO_JOB, {}, ("spec", "priorityClassName"), 90),
        (manifests.pytorch_job, resources.PYTORCH_JOB, {}, GANG, 0),
        (manifests.cron_job, resources.CRON_JOB, {}, ("spec", "jobTemplate", *TEMPLATE), 0),
        (manifests.replica_set, resources.REPLICA_SET, {}, TEMPLATE, 0),
        (manifests.stateful_set, resources.STATEFUL_SET, {"updateStrategy": {"type": "OnDelete"}}, TEMPLATE, 0),
    ],
)
def test_other_kinds_change_without_a_restart(app, build, resource, options, path, shown):
    app.start(build, resource, options)
    pods = app.pods()
    reply = app.ask("high").json()
    assert (reply["changed"], reply["restarts"]) == (True, 0)
    assert app.field(path) == "gpuportal-high"
    assert app.shown()[1] == shown
    assert app.pods() == pods
    assert app.revert().status_code < 300
    assert app.field(path) is None


@pytest.mark.parametrize(("build", "resource"), [(manifests.job, resources.JOB), (manifests.pod, resources.POD)])
def test_a_job_and_a_pod_keep_their_priority_as_the_api_server_demands(app, build, resource):
    app.start(build, resource)
    reply = app.ask("high", confirm=True)
    assert reply.status_code == 409
    assert "again with another PriorityClass" in reply.json()["detail"]
    spec = {"priorityClassName": "gpuportal-high"}
    with pytest.raises(ApiError, match="422"):
        app.work.patch({"spec": spec if resource == resources.POD else {"template": {"spec": spec}}}, "app", resource)


def test_values_written_beside_the_class_go_with_it_and_come_back(app):
    app.start(priorityClassName="gpuportal-low", priority=0, preemptionPolicy="Never")
    before = app.field(TEMPLATE[:-1])
    app.ask("high", confirm=True)
    wait_until(lambda: list(app.pods().values()) == [90], what="its pod to be replaced")
    app.revert()
    assert app.field(TEMPLATE[:-1]) == before


def test_a_limit_refuses_a_change_or_a_revert_while_the_webhook_is_off(app, keep):
    keep(ADMISSION_STEPS).add(Limit)
    app.start(priorityClassName="gpuportal-high")
    assert app.ask("low", confirm=True).json()["changed"]
    for reply in (app.ask("high", confirm=True), app.ask("high", dry_run=True), app.revert()):
        assert (reply.status_code, reply.json()) == (409, {"detail": "A policy refuses this: priority 90 is over 50."})
    assert app.field() == "gpuportal-low"


def test_a_priority_that_its_stamp_forces_cannot_be_changed(app):
    app.start(annotations={"gpuportal/admitted": json.dumps({"forcedPriority": "gpuportal-low"})})
    reply = app.ask("high", confirm=True)
    assert reply.status_code == 409
    assert "forces the PriorityClass gpuportal-low" in reply.json()["detail"]


def test_a_workspace_admin_chooses_between_the_two_levels_in_their_own_workspace(app, people, api_as, kube):
    kube.create(resources.PRIORITY_CLASS, {"metadata": {"name": "critical"}, "value": 5000})
    app.start(manifests.replica_set, resources.REPLICA_SET)
    own = api_as(people.workspace_admin)
    for user in (people.member, people.viewer, people.approver):
        assert app.ask("low", api_as(user)).status_code == 403
    assert app.ask("critical", own).status_code == app.ask("absent", own).status_code == 403
    assert list(app.ask("absent").json()) == ["priority"]

    assert app.ask("high", own).json()["changed"]
    assert app.revert(own).status_code < 300
    assert app.ask("critical").json()["priority_value"] == 5000
    assert app.ask("low", own).json()["changed"]
    assert app.revert(own).status_code == 403
    Namespace.objects.filter(name=app.work.namespace).update(workspace=people.vision)
    assert app.ask("high", own).status_code == 404
    assert app.field() == "gpuportal-low"


def test_a_workspace_admin_cannot_revert_to_a_level_whose_switch_is_off(app, people, api_as):
    app.start(manifests.replica_set, resources.REPLICA_SET, priorityClassName="gpuportal-high")
    app.ask("low")
    entry = Entry.objects.get(event="workload.priority-changed")
    update_priority(Actor.system(), gpu_priority=False)
    reply = api_as(people.workspace_admin).post(f"/api/v1/audit/{entry.uuid}/revert/")
    assert (reply.status_code, app.field()) == (409, "gpuportal-low")


def test_a_level_needs_its_switch_and_its_class(app, kube):
    app.start(manifests.replica_set, resources.REPLICA_SET)
    kube.delete(resources.PRIORITY_CLASS, "gpuportal-low")
    assert "has no PriorityClass gpuportal-low" in app.ask("low").json()["detail"]
    update_priority(Actor.system(), gpu_priority=False)
    assert "GPU priority is off" in app.ask("high").json()["detail"]
    assert app.field() is None


def test_a_workload_that_changed_or_was_replaced_is_left_alone(app, monkeypatch):
    app.start(manifests.replica_set, resources.REPLICA_SET)
    app.ask("high")
    app.work.patch({"spec": {"template": {"spec": {"priorityClassName": "gpuportal-low"}}}}, "app", app.resource)
    assert "has changed since" in app.revert().json()["detail"]

    with monkeypatch.context() as patched:
        edit = {"metadata": {"labels": {"edited": "meanwhile"}}}
        patched.setattr(workloads, "_check", lambda *_: app.work.patch(edit, "app", app.resource))
        assert "changed just now" in app.api.post(f"{app.url}priority/", {"priority": "high"}).json()["detail"]
    assert app.field() == "gpuportal-low"

    app.work.kube.delete(app.resource, "app", app.work.namespace)
    manifests.apply(app.work.kube, manifests.replica_set(app.work.namespace, "app", manifests.pod_template(gpus=0)))
    assert "finished or been deleted" in app.ask("high").json()["detail"]
    assert app.field() is None


def test_a_stopped_workload_shows_its_templates_priority_and_needs_no_confirmation(app):
    app.start()
    app.work.patch({"spec": {"replicas": 0}})
    wait_until(lambda: not app.pods(), what="it to stop")
    assert app.ask("low").json()["changed"]
    assert app.shown() == ("gpuportal-low", 0, "Low")


def test_lists_read_the_display_names_once(app, people, client_as):
    template = manifests.pod_template(gpus=0, cpu="10m")
    for name in ("a", "b"):
        job = manifests.volcano_job(app.work.namespace, name, template, priorityClassName="gpuportal-high")
        manifests.apply(app.work.kube, job)
    app.pipeline.run_pass()
    update_priority(Actor.system(), high_label="Urgent")
    for client, prefix, suffix in ((app.api, "/api/v1", "/"), (client_as(people.member), "/admin/ai", "")):
        for name in ("workloads", "jobs"):
            with CaptureQueriesContext(connection) as queries:
                assert client.get(f"{prefix}/{name}{suffix}").content.decode().count("Urgent") == 2, (prefix, name)
            assert sum("prioritypolicy" in query["sql"] for query in queries) == 1
