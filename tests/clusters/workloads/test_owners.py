"""Admission's answer and a pass's reading of it, without a cluster. The real API server is in `actions/admission`."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from actions.admission.kinds import resource_of
from actions.admission.models import Webhook
from actions.admission.owners import stamp_owner
from actions.admission.patches import copy_of
from clusters.connections.models import Cluster
from clusters.metrics.history import Usage
from clusters.objects import Objects
from clusters.workloads.assemble import assemble
from clusters.workloads.models import Workload
from clusters.workloads.owner_stamp import CREATED_BY, OWNER
from clusters.workloads.owners import owner_fields, signer_for
from clusters.workloads.snapshot import Snapshot
from core.accounts.models import User
from portal.sandbox import manifests
from queues.jobs.models import Job

ROBOT = "system:serviceaccount:research:pipeline"
WORKFLOW = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow", "name": "flow", "uid": "w", "controller": True}


@pytest.fixture
def east(people):
    cluster = Cluster.objects.create(name="east", admission="warn")
    Webhook.objects.create(cluster=cluster)
    Webhook.objects.update(on_since=timezone.now() - timedelta(hours=1))
    return Cluster.objects.get()


def build(builder=manifests.deployment, name="app", annotations=None, **metadata):
    manifest = builder("research", name, manifests.pod_template(), annotations=annotations)
    manifest["metadata"] |= metadata
    return manifest


def admitted(cluster, manifest, user, **request):
    shaped = copy_of(manifest)
    request |= {"namespace": manifest["metadata"]["namespace"], "object": manifest, "userInfo": {"username": user}}
    stamp_owner(request, resource_of(manifest), shaped, signer_for(cluster))
    return shaped


def stored(manifest, age=timedelta(), **metadata):
    """As the API server stores it."""
    own = {"uid": uuid4().hex, "creationTimestamp": manifests.timestamp(timezone.now() - age)}
    return manifest | {"metadata": manifest["metadata"] | own | metadata}


def snapshot_of(*items):
    now, by_resource = timezone.now(), {}
    for item in items:
        by_resource.setdefault(resource_of(item), []).append(item)
    objects = Objects(by_resource)
    workloads = assemble(objects, now, system_namespaces=(), trust_users=True)
    return Snapshot("east", now, workloads, Usage.failed(now, "Not read."), objects=objects)


def owners(cluster, *items):
    """Store these objects' owners as a pass does, and return them."""
    snapshot = snapshot_of(*items)
    fields = owner_fields(cluster, snapshot, {row.uid: row for row in cluster.workloads.all()})
    cluster.workloads.exclude(uid__in=fields).update(ended_at=snapshot.taken_at)
    rows = (cluster.workloads.update_or_create(uid=one.uid, defaults=fields[one.uid])[0] for one in snapshot.workloads)
    return [row.owner for row in rows]


@pytest.mark.parametrize(
    ("creator", "annotations", "owner"),
    [
        ("member", {}, "member"),
        ("member", {OWNER: "viewer", CREATED_BY: '{"owner": "viewer"}'}, "member"),
        (ROBOT, {}, ""),
        (ROBOT, {OWNER: "member"}, "member"),
        (ROBOT, {"hub.jupyter.org/username": "member"}, "member"),
        (ROBOT, {"notebooks.kubeflow.org/creator": "member@example.com"}, "member@example.com"),
        (ROBOT, {OWNER: "m" * 513}, ""),
        (ROBOT, {OWNER: "member\0"}, ""),
        (ROBOT, {OWNER: " "}, ""),
    ],
)
def test_a_person_owns_what_they_create_and_only_a_program_can_name_another(east, creator, annotations, owner):
    assert owners(east, stored(admitted(east, build(annotations=annotations), creator))) == [owner]


@pytest.mark.parametrize("prefix", ["run-", "r" * 70])
def test_a_generated_name_has_its_owner(east, prefix):
    manifest = admitted(east, build(manifests.job, "", generateName=prefix), "member")
    assert owners(east, stored(manifest, name=f"{prefix[:58]}x7k2p")) == ["member"]


def test_every_job_of_a_sweep_that_is_submitted_at_once_has_its_owner(east):
    sweep = [admitted(east, build(manifests.job, "", generateName="run-"), "member") for _ in range(5)]
    assert owners(east, *(stored(job, name=f"run-aaaa{n}") for n, job in enumerate(sweep))) == ["member"] * 5


def test_a_stamp_that_admission_did_not_write_for_this_object_names_no_owner(east):
    real = admitted(east, build(), "member")
    text = real["metadata"]["annotations"][CREATED_BY]
    elsewhere = admitted(Cluster(name="west"), build(), "member")
    for forged in (
        *(stored(build(annotations={CREATED_BY: one})) for one in ("member", "[]", text.replace("member", "viewer"))),
        stored(build(annotations={OWNER: "member"})),
        stored(build(manifests.job, annotations={CREATED_BY: text})),
        stored(real, name="other"),
        stored(real, namespace="vision"),
        stored(real, age=timedelta(minutes=-3)),
        stored(real, age=timedelta(minutes=3)),
        stored(elsewhere),
        stored(admitted(east, build(), "member", dryRun=True)),
        stored(admitted(east, real, ROBOT)),
    ):
        assert owners(east, forged) == [""]
    assert owners(east, stored(real)) == ["member"]


def test_a_stamp_counts_once_even_under_the_same_name(east):
    real = admitted(east, build(), "member")
    assert owners(east, stored(real)) == ["member"]
    assert owners(east) == []
    copy = stored(real)
    assert owners(east, copy) == [""]
    east.workloads.exclude(ended_at=None).delete()
    assert owners(east, copy) == [""]

    run = admitted(east, build(manifests.job, "", generateName="run-"), "member")
    assert owners(east, stored(run, name="run-aaaaa"), stored(run, name="run-bbbbb")) == ["", ""]


def test_an_edit_changes_no_owner_whether_or_not_admission_sees_it(east):
    mine, plain = stored(admitted(east, build(), "member")), stored(build())
    theirs = admitted(east, build(), "viewer")["metadata"]["annotations"]
    edits = [mine | {"metadata": mine["metadata"] | {"annotations": written}} for written in (None, theirs)]
    for edit in edits:
        assert admitted(east, edit, "viewer", oldObject=mine) == mine
    taken = plain | {"metadata": plain["metadata"] | {"annotations": theirs}}
    assert admitted(east, taken, "viewer", oldObject=plain)["metadata"]["annotations"] == {}
    assert [owners(east, one) for one in (mine, *edits)] == [["member"]] * 3


def test_a_template_names_no_owner_even_for_a_pod_that_is_left_behind(east):
    parent = manifests.owner_reference(stored(build(manifests.replica_set)))
    child = build(manifests.pod, annotations={OWNER: "viewer"}, ownerReferences=[parent])
    assert admitted(east, child, "system:serviceaccount:kube-system:replicaset-controller") == child
    assert owners(east, stored(child, ownerReferences=[])) == [""]


def test_the_pods_of_an_unknown_kind_must_agree(east):
    def step(name, creator):
        pod = build(manifests.pod, name, {OWNER: "member"}, ownerReferences=[WORKFLOW])
        return stored(admitted(east, pod, creator))

    assert owners(east, step("a", ROBOT), step("b", "viewer")) == [""]
    assert owners(east, step("a", ROBOT), step("b", ROBOT)) == ["member"]


def test_annotations_count_without_admission_only_where_an_admin_trusts_them(east):
    older = stored(build(name="a", annotations={OWNER: "member"}), age=timedelta(hours=2))
    missed = stored(build(name="b", annotations={OWNER: "member"}))
    assert owners(east, older, missed) == ["", ""]
    east.trust_owner_annotations = True
    assert owners(east, older, missed) == ["member", ""]
    east.admission, older["metadata"]["annotations"][OWNER] = "off", "viewer"
    assert owners(east, older, missed) == ["member", "member"]


def test_matching_follows_the_users_and_costs_the_same_for_more_owners(east, people):
    east.user_prefix = "oidc:"

    def queries(items):
        with CaptureQueriesContext(connection) as made:
            owner_fields(east, snapshot_of(*items), {})
        return len(made)

    names = ["oidc:member", "oidc:newcomer", "workspace-admin", *(f"user-{n}" for n in range(20))]
    items = [stored(admitted(east, build(name=f"app-{n}"), name)) for n, name in enumerate(names)]
    assert queries(items[:1]) == queries(items) == 4

    def matched():
        owners(east, *items[:2])
        return dict(east.workloads.exclude(owner_user=None).values_list("owner", "owner_user"))

    assert matched() == {"oidc:member": people.member.pk}
    User.objects.filter(pk=people.member.pk).update(username="newcomer")
    assert matched() == {"oidc:newcomer": people.member.pk}


def test_lists_show_and_filter_by_owner_and_the_name_stays_text(east, people, api_as, client_as):
    odd, where = "<b>x</b>\nBcc: y", {"cluster": east, "namespace": "research", "status": "running"}
    for name, owner, user in (("mine", "oidc:member", people.member), ("odd", odd, None), ("unowned", "", None)):
        fields = {"owner": owner, "owner_user": user, "idle_rule": {"duration_hours": 1}}
        workload = Workload.objects.create(**where, uid=name, name=name, **fields)
        Job.objects.create(**where, uid=name, name=name, workload=workload)
    api, client = api_as(people.member), client_as(people.member)

    for path in ("/api/v1/workloads/", "/api/v1/jobs/"):
        listed = [(row["owner"], row["owner_user"]) for row in api.get(path).json()["results"]]
        assert listed == [("oidc:member", "member"), (odd, None), (None, None)]
        for owner in ("me", "member", "oidc:member"):
            assert [row["name"] for row in api.get(path, {"owner": owner}).json()["results"]] == ["mine"]
        assert api_as(people.workspace_admin).get(path, {"owner": "me"}).json()["results"] == []

    job = Job.objects.get(name="odd")
    pages = [reverse("workloads"), reverse("jobs"), reverse("job-detail", args=[job.uuid])]
    for url in (*pages, *(reverse(f"workload-{page}", args=[job.workload.uuid]) for page in ("detail", "overview"))):
        assert "&lt;b&gt;x&lt;/b&gt;" in (text := client.get(url).text) and "<b>x" not in text
