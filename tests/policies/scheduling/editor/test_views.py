import json
import os
import socket
import textwrap
from pathlib import Path

import pytest
import yaml
from django.urls import reverse

from clusters.connections.connect import kube_for
from clusters.connections.models import Cluster, Connection
from clusters.volcano.scheduler_config import live_configs
from core.accounts.actor import Actor
from policies.scheduling import services
from policies.scheduling.editor import cluster as asking
from policies.scheduling.models import SchedulingPolicy
from policies.scheduling.volcano import template
from tests.policies.scheduling.volcano.configs import adding, config

CREATE = "/admin/ai/manage/schedule-config/create"
FIELDS = {"name": "Packed", "volcano_version": "1.15", "namespace": "volcano-system", "config": config()}


@pytest.fixture
def admin(people, client_as):
    return client_as(people.admin)


@pytest.fixture
def offline(db, tmp_path):
    return Cluster.objects.create(name="offline", connection=Connection.FILE, kubeconfig_path=str(tmp_path / "gone"))


@pytest.fixture
def policy(people, offline):
    return services.create_policy(Actor.person(people.admin), cluster=offline, **FIELDS)


def test_saving_applies_the_edits_that_the_yaml_does_not_show_yet(admin, offline):
    edits = json.dumps([["action:preempt", "true"], ["move:preempt", "down"]])
    response = admin.post(CREATE, FIELDS | {"edits": edits, "note": "First try"})
    policy = SchedulingPolicy.objects.get()
    assert response.url == reverse("scheduling-detail", args=[policy.uuid])
    assert policy.config.startswith('actions: "enqueue, allocate, backfill, preempt"\n')
    assert (policy.cluster, policy.versions.get().note) == (offline, "First try")


def test_a_refused_form_keeps_what_was_typed_and_does_not_repeat_its_edits(admin, offline):
    response = admin.post(CREATE, FIELDS | {"edits": '[["move:backfill", "up"], ["plugin:capacity", "true"]]'})
    form = response.context["form"]
    assert (form["name"].value(), form["edits"].value()) == ("Packed", "")
    assert "enqueue, backfill, allocate" in form["config"].value()
    assert response.text.count("proportion and capacity can") == 1
    assert not SchedulingPolicy.objects.exists()


@pytest.mark.parametrize(
    "bad",
    [
        {"edits": "{"},
        {"edits": '[["plugin:magic", "true"]]'},
        {"edits": '[["argument:gang:size", "1"]]'},
        {"edits": json.dumps([["move:allocate", "up"]] * 1001)},
        {"volcano_version": "2.0"},
        {"config": "actions: \0"},
    ],
    ids=lambda bad: str(bad)[:40],
)
def test_bad_input_is_answered_with_a_message_and_saves_nothing(admin, offline, bad):
    assert admin.post(CREATE, FIELDS | bad | {"ask": "review"}).json()["problem"]
    assert admin.post(CREATE, FIELDS | bad).context["form"].errors
    assert not SchedulingPolicy.objects.exists()


def test_what_the_yaml_says_stays_text_in_the_page(admin, offline):
    text = adding("'<b>x</b>'") + "  - {name: binpack, arguments: {binpack.resources: '\"><b>'}}"
    answer = admin.post(CREATE, FIELDS | {"config": text, "ask": "review"}).json()
    for html in (answer["choices"], answer["findings"]):
        assert "&lt;b&gt;" in html
        assert "<b>" not in html


def test_only_admins_may_use_the_editor(people, client_as, policy):
    viewer = client_as(people.viewer)
    for url in (CREATE, reverse("scheduling-edit", args=[policy.uuid])):
        assert (viewer.get(url).status_code, viewer.post(url, {"ask": "import"}).status_code) == (403, 403)


def test_an_edit_from_a_stale_page_is_refused_and_kept_in_the_form(admin, policy):
    url, fields = reverse("scheduling-edit", args=[policy.uuid]), FIELDS | {"version": policy.version}
    assert admin.post(url, fields | {"config": adding("binpack")}).status_code == 302
    form = admin.post(url, fields | {"config": adding("sla")}).context["form"]
    assert form.non_field_errors()
    assert form["config"].value() == adding("sla")
    assert "binpack" in SchedulingPolicy.objects.get().config


def test_editing_an_enabled_policy_says_that_saving_applies_it_and_what_needs_a_restart(admin, policy):
    url = reverse("scheduling-edit", args=[policy.uuid])
    assert "saving applies it" not in admin.get(url).text
    SchedulingPolicy.objects.update(enabled=True)
    assert "saving applies it" in admin.get(url).text
    answer = admin.post(url, FIELDS | {"ask": "review", "edits": '[["plugin:deviceshare", "true"]]'}).json()
    assert "Restart the scheduler" in answer["findings"]


def test_the_cluster_is_a_choice_only_when_there_are_several(admin, offline):
    assert "cluster" not in admin.get(CREATE).context["form"].fields
    Cluster.objects.create(name="west", connection=Connection.FILE, kubeconfig_path=offline.kubeconfig_path)
    admin.post(CREATE, FIELDS | {"cluster": "west"})
    assert SchedulingPolicy.objects.get().cluster.name == "west"


def test_without_a_cluster_the_form_says_to_connect_one(admin):
    assert admin.post(CREATE, FIELDS).context["form"].non_field_errors() == ["Connect a cluster first."]


def test_the_version_namespace_and_import_come_from_the_clusters_scheduler(admin, cluster):
    live = live_configs(kube_for(cluster))[0]
    version = "{}.{}".format(*live.scheduler.version)
    initial = admin.get(CREATE).context["form"].initial
    assert (initial["volcano_version"], initial["namespace"]) == (version, live.scheduler.namespace)
    assert initial["config"] == template(version)
    answer = admin.post(CREATE, {"ask": "import", "namespace": "research"}).json()
    assert (answer["config"], answer["volcano_version"]) == (live.text, version)


def test_the_page_opens_while_the_cluster_does_not_answer(admin, offline, monkeypatch):
    monkeypatch.setattr(asking, "TIMEOUT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        kubeconfig = {
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c"}}],
            "clusters": [{"name": "c", "cluster": {"server": f"http://127.0.0.1:{silent.getsockname()[1]}"}}],
        }
        Path(offline.kubeconfig_path).write_text(json.dumps(kubeconfig))
        assert "could not be asked for its version" in admin.get(CREATE).text
        problem = admin.post(CREATE, {"ask": "import"}).json()["problem"]
    assert problem.startswith("Nothing was imported.")
    assert "time" in problem


# The template to try each of Volcano's own examples with, and why it is refused, if it is.
EXAMPLES = [
    ("01-helm-default", "1.15", ""),
    ("02-helm-default-v1.10", "1.10", ""),
    ("03-helm-ci", "1.15", ""),
    ("04-vgpu-deviceshare", "1.15", ""),
    ("05-vgpu-predicates-v1.8", "1.8", ""),
    ("05-vgpu-predicates-v1.8", "1.15", "Line 18: Volcano 1.15 ignores predicate.VGPUEnable"),
    ("06-capacity-hierarchy", "1.15", ""),
    ("07-usage-metrics", "1.15", "Line 27: metrics.tls: Write text"),
    ("08-rescheduling", "1.15", ""),
    ("09-resource-strategy-fit", "1.15", ""),
    ("10-extender", "1.15", ""),
    ("11-tdm-no-actions", "1.13", "Line 1: There are no actions"),
    ("12-obsolete-disable-keys", "1.15", ""),
    ("13-wrong-case-actions", "1.15", "Line 1: Volcano 1.15 has no action gangPreempt"),
    ("14-broken-yaml-vnpu", "1.15", "Line 16: “...” ends the YAML document"),
    ("15-custom-plugin", "1.15", ""),
]


@pytest.fixture
def examples():
    if not os.environ.get("UPSTREAM_DIR"):
        pytest.skip("UPSTREAM_DIR does not name a folder with Volcano's example configurations.")
    return Path(os.environ["UPSTREAM_DIR"], "scheduler-configs")


def test_every_published_example_is_tried(examples):
    assert {path.stem for path in examples.glob("*.yaml")} == {name for name, _, _ in EXAMPLES}


@pytest.mark.parametrize(("name", "version", "reason"), EXAMPLES)
def test_a_published_example_keeps_its_meaning_or_is_refused_with_its_line(
    admin, offline, examples, name, version, reason
):
    text = (examples / f"{name}.yaml").read_text()
    fields = FIELDS | {"volcano_version": version, "config": text.replace("\n", "\r\n")}
    if reason:
        assert str(admin.post(CREATE, fields).context["errors"][0]).startswith(reason)
        assert not SchedulingPolicy.objects.exists()
        return
    meaning = yaml.safe_load(textwrap.dedent(text))
    if "data" in meaning:
        meaning = yaml.safe_load(meaning["data"]["volcano-scheduler.conf"])
    # Once as pasted, and once after the form has rewritten it.
    touched = admin.post(CREATE, fields | {"ask": "review", "edits": '[["plugin:pdb", "true"]]'}).json()["config"]
    assert "name: pdb" in touched
    admin.post(CREATE, fields)
    admin.post(CREATE, fields | {"name": "Again", "config": touched, "edits": '[["plugin:pdb", "false"]]'})
    saved = [repr(yaml.safe_load(policy.config)) for policy in SchedulingPolicy.objects.all()]
    assert saved == [repr(meaning)] * 2
