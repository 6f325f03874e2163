"""Asking, deciding and ending, without a cluster."""

from uuid import uuid4

import pytest

from actions.notifications.models import Channel
from actions.notifications.sender import send_due
from clusters.connections.models import Cluster, Connection
from core.audit.models import Entry
from policies.requests import services
from policies.requests.models import Request
from queues.models import Queue
from queues.spec import GPU, Spec
from tests.policies.requests.support import API, hours, pass_hours

CAP = {"queue": "own", "gpus": 128}


@pytest.fixture
def queues(people, tmp_path):
    cluster = Cluster.objects.create(name="east", connection=Connection.FILE, kubeconfig_path=str(tmp_path / "absent"))

    def add(name, workspace, **spec):
        made = Queue.objects.create(cluster=cluster, name=name, uid=name, settings=Spec(**spec).as_dict())
        made.workspaces.add(workspace)

    add("own", people.research, capability={GPU: "64"})
    add("uncapped", people.research)
    add("theirs", people.vision, capability={GPU: "100"})
    add("child", people.research, capability={GPU: "64"}, parent="theirs")


def test_bad_input_is_refused_at_its_field_and_saves_nothing(desk, queues):
    for kind, fields, field, words in [
        ("queue_cap", CAP | {"ends_at": hours(-1)}, "ends_at", "in the past"),
        ("queue_cap", CAP | {"ends_at": hours(24 * 400)}, "ends_at", "366 days"),
        ("queue_cap", CAP | {"ends_at": "soon"}, "ends_at", "format"),
        ("queue_cap", CAP | {"starts_at": hours(3)}, "starts_at", "before the end"),
        ("queue_cap", CAP | {"queue": "theirs"}, "queue", "has no queue of this name"),
        ("queue_cap", CAP | {"queue": "absent"}, "queue", "has no queue of this name"),
        ("queue_cap", CAP | {"queue": "uncapped"}, "queue", "nothing to raise"),
        ("queue_cap", CAP | {"queue": "child"}, "gpus", "A queue above child has a lower cap"),
        ("queue_cap", CAP | {"gpus": 64}, "gpus", "must be higher"),
        ("queue_cap", CAP | {"gpus": -1}, "gpus", "from 1 to"),
        ("queue_cap", CAP | {"gpus": 10**30}, "gpus", "from 1 to"),
        ("queue_cap", CAP | {"resource": "cpu"}, "resource", "a GPU resource"),
        ("queue_cap", CAP | {"workspace": "vision"}, "workspace", "no workspace of this name"),
        ("queue_cap", CAP | {"reason": " "}, "reason", "blank"),
        ("queue_cap", CAP | {"reason": "\0"}, "reason", "Null"),
        ("queue_cap", {"queue": "own"}, "gpus", "required"),
        ("job_limit", {"gpus": 8}, "gpus", "No config policy refuses"),
        ("high_priority", {}, "kind", "GPU priority is off"),
        ("exemption", {"gpus": 8}, "gpus", "does not take"),
        ("exemption", {"workload": str(uuid4())}, "workload", "no such workload"),
        ("more", {}, "kind", "queue_cap, job_limit"),
    ]:
        reply = desk.post(kind, **fields)
        assert (reply.status_code, list(reply.json())) == (400, [field]), fields
        assert words in reply.json()[field][0] and "theirs" not in reply.text
    assert list(desk.post("queue_cap", by=desk.admin, **CAP | {"queue": "theirs"}).json()) == ["queue"]
    assert not Request.objects.exists() and not Entry.objects.filter(object_type="request").exists()


def test_the_form_shows_each_error_at_its_field(people, client_as, queues):
    fields = {"kind": "queue_cap", "workspace": "research", "queue": "theirs", "gpus": 128, "reason": "Soon."}
    page = client_as(people.member).post("/admin/ai/requests/create", fields | {"ends_at": "2020-01-01T10:00"})
    assert set(page.context["form"].errors) == {"queue", "ends_at"}


def test_nobody_approves_their_own_and_a_workspace_approves_nothing(desk, people, api_as):
    own = desk.ask("exemption", by=desk.admin)
    for user in (people.admin, people.workspace_admin, people.member, people.viewer):
        assert api_as(user).post(f"{own}approve/").status_code == 403
    assert desk.state(own) == "pending"
    assert api_as(people.approver).post(f"{own}approve/").json()["state"] == "active"
    assert api_as(people.approver).post(f"{own}approve/").status_code == 409
    assert desk.member.post(f"{own}revoke/").status_code == 403


def test_each_step_is_logged_once_and_the_workspace_is_told(desk, people):
    for name, workspace in (("research", people.research), ("vision", people.vision), ("approvers", None)):
        Channel.objects.create(name=name, workspace=workspace)
    url = desk.grant("exemption", starts_at=hours(1), reason="Ping @all")
    for waited, state in ((0, "approved"), (1.5, "active"), (1, "ended")):
        pass_hours(waited)
        services.advance(), services.advance()
        assert desk.state(url) == state
    entries = desk.member.get("/api/v1/audit/", {"object_type": "request"}).json()["results"][::-1]
    assert [(one["event"], one["actor"], one["approved_by"]) for one in entries] == [
        ("request.created", "member", ""),
        ("request.approved", "admin", "admin"),
        ("request.started", "portal", "admin"),
        ("request.ended", "portal", "admin"),
    ]
    told = {one.name: list(one.deliveries.values_list("body", flat=True)) for one in Channel.objects.all()}
    assert {name: len(bodies) for name, bodies in told.items()} == {"research": 4, "vision": 0, "approvers": 1}
    assert "Ping" in told["approvers"][0] and "@" not in told["approvers"][0]


def test_a_request_that_is_rejected_withdrawn_or_too_late_never_applies(desk):
    rejected, withdrawn, late = (desk.ask("exemption") for _ in range(3))
    early = desk.grant("exemption", starts_at=hours(1))
    assert desk.admin.post(f"{rejected}reject/", {"comment": "No."}).json()["comment"] == "No."
    desk.member.post(f"{withdrawn}revoke/"), desk.member.post(f"{early}revoke/")
    pass_hours(3)
    for url in (rejected, withdrawn, late, early):
        assert [desk.admin.post(f"{url}{verb}/").status_code for verb in ("approve", "reject", "revoke")] == [409] * 3
    services.advance()
    assert [desk.state(url) for url in (rejected, withdrawn, late, early)] == [
        "rejected",
        "revoked",
        "expired",
        "revoked",
    ]
    assert not Request.objects.exclude(granted_from=None).exists()


def test_it_is_checked_again_at_the_approval(desk, queues, people):
    url = desk.ask("queue_cap", **CAP)
    Queue.objects.get(name="own").workspaces.set([people.vision])
    reply = desk.admin.post(f"{url}approve/")
    assert reply.status_code == 409 and "no queue of this name" in reply.json()["detail"]


def test_a_workspace_has_a_limit_on_open_requests(desk, monkeypatch):
    monkeypatch.setattr(services, "MAX_OPEN", 1)
    desk.ask("exemption")
    assert desk.post("exemption").status_code == 409
    assert desk.member.get(API).json()["count"] == 1


def test_its_author_is_mailed_what_others_decide_while_in_the_workspace(desk, queues, people, smtp):
    people.member.email = "member@example.org"
    people.member.save()
    desk.member.post(f"{desk.ask('queue_cap', **CAP)}revoke/")
    desk.admin.post(f"{desk.ask('queue_cap', **CAP)}reject/", {"comment": "Not this week."})
    last = desk.ask("queue_cap", **CAP)
    send_due()
    people.member.memberships.update(workspace=people.vision)
    assert desk.admin.post(f"{last}reject/").status_code == 200
    send_due()
    [mail] = smtp.received
    assert mail["Subject"].startswith("Request rejected") and "Not this week." in mail.get_content()
