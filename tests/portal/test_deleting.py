"""A delete says what goes with it, and its revert brings that back."""

import pytest
from django.urls import reverse
from django.utils import timezone

from clusters.connections.models import Cluster
from clusters.workloads.models import Workload
from core.account_services import create_workspace, delete_workspace
from core.accounts.actor import Actor
from core.audit.models import Entry
from core.audit.services import revert
from policies.gpu import services as gpu
from policies.gpu.models import GpuPolicy
from policies.rules.choices import choose_policy
from policies.rules.models import Choice
from portal.reports.models import UsageDay
from tests.portal.routes import plant

OPS = Actor.system()


@pytest.fixture
def own(people):
    return plant("research", Cluster.objects.create(name="east"))


def undo_last(event):
    revert(OPS, Entry.objects.filter(event=event).first())


def test_a_gpu_policy_comes_back_with_its_choices_and_versions(own, people, client_as):
    policy, kept, changed = own["gpu_policy"], own["workload"], own["stopped"]
    versions = list(policy.versions.values_list("number", "manifest", "author", "note"))
    for workload in (kept, changed):
        choose_policy(OPS, workload, policy.name)
    page = client_as(people.admin).get(reverse("gpu-policy-delete", args=[policy.uuid])).text
    assert f"{kept} loses its manual choice" in page

    gpu.delete_policy(OPS, policy)
    choose_policy(OPS, changed, "protected")
    undo_last("gpu-policy.deleted")

    assert {one.workload: (one.policy, one.by_platform_admin) for one in Choice.objects.all()} == {
        kept: (policy.name, True),
        changed: ("protected", True),
    }
    assert Workload.objects.values_list("policy_name", "policy_source").get(pk=kept.pk) == (policy.name, "manual")
    back = GpuPolicy.objects.get(uuid=policy.uuid).versions.values_list("number", "manifest", "author", "note")
    assert list(back)[1:] == versions


def test_disconnecting_a_cluster_names_what_was_typed_in_and_logs_its_prices(own, people, client_as):
    choose_policy(OPS, own["workload"], "protected")
    admin, address = client_as(people.admin), reverse("cluster-delete", args=["east"])
    page = admin.get(address).text
    for lost in ("prices and settings of 1 node group", "workspaces of 1 queue", "chosen by hand for 1 workload"):
        assert lost in page
    admin.post(address)
    entry = Entry.objects.first()
    assert "prices" in entry.summary and entry.before["node_groups"][0]["price_per_hour"] == "2.0000"


def test_a_restored_workspace_has_its_reports_and_its_namesake_does_not(db):
    def owners():
        return list(UsageDay.objects.values_list("workspace_ref__uuid", flat=True))

    first = create_workspace(OPS, name="speech")
    UsageDay.objects.create(day=timezone.now(), cluster="east", workspace_ref=first, workspace="speech")
    delete_workspace(OPS, first)
    deletion = Entry.objects.first()
    namesake = create_workspace(OPS, name="speech")
    assert owners() == [None]
    delete_workspace(OPS, namesake)
    revert(OPS, deletion)
    assert owners() == [first.uuid]


def test_deleting_a_workspace_says_that_its_storage_keys_do_not_come_back(people, client_as):
    speech = create_workspace(
        OPS, name="speech", checkpoint_storage={"type": "s3", "bucket": "b", "secret_key": "s3cret"}
    )
    page = client_as(people.admin).get(reverse("workspace-delete", args=[speech.uuid])).text
    assert "checkpoint storage is permanently lost" in page
