import pytest
from cryptography.fernet import Fernet
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils import timezone
from rest_framework import serializers

from clusters.api_fields import ClusterField
from clusters.connections import services
from clusters.connections.models import Cluster, Pass
from core.accounts.actor import Actor
from core.audit.models import Entry
from portal.certificates import write_certificate

SYSTEM = Actor.system()
CLUSTERS, EAST = "/api/v1/clusters/", "/api/v1/clusters/east/"
PROMETHEUS = {
    "prometheus_url": "https://metrics.invalid",
    "prometheus_token": "hush-token",
    "prometheus_headers": {"X-Scope-OrgID": "hush-tenant"},
}
ALL_STORED = ["kubeconfig", "prometheus_headers", "prometheus_token"]


@pytest.fixture
def admin(people, api_as):
    return api_as(people.admin)


@pytest.fixture
def east(db, kubeconfig):
    return services.create_cluster(SYSTEM, name="east", kubeconfig=kubeconfig(), **PROMETHEUS)


def page_of(verb):
    return reverse(f"cluster-{verb}", args=["east"])


def test_credentials_are_encrypted_and_never_shown(people, admin, client_as, kubeconfig):
    made = admin.post(CLUSTERS, {"name": "east", "kubeconfig": kubeconfig(), **PROMETHEUS})
    assert (made.status_code, made.json()["stored_secrets"]) == (201, ALL_STORED)
    edited = admin.put(EAST, {**made.json(), "prometheus_token": "hush-new"})
    assert Cluster.objects.get().read_credentials()["prometheus_token"] == "hush-new"
    assert Entry.objects.first().summary == "Changed east: prometheus token."
    pages = [client_as(people.admin).get(page_of(verb)).text for verb in ("detail", "edit")]
    assert "hush" not in str([made.json(), edited.json(), pages, *Cluster.objects.values(), *Entry.objects.values()])


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"kubeconfig": ""}, "kubeconfig"),
        ({"kubeconfig": {"users": "hush"}}, "kubeconfig"),
        ({"connection": "service_account"}, "kubeconfig"),
        ({"connection": "file", "kubeconfig": ""}, "connection"),
        ({"kubeconfig_path": "config"}, "kubeconfig_path"),
        ({"prometheus_url": "https://me:hush@metrics.invalid"}, "prometheus_url"),
        ({"prometheus_url": "https://metrics.invalid/?key=hush"}, "prometheus_url"),
        ({"prometheus_url": "ftp://metrics.invalid"}, "prometheus_url"),
        ({"prometheus_url": "http://metrics.invalid:99999"}, "prometheus_url"),
        ({"prometheus_url": ""}, "prometheus_url"),
        ({"prometheus_token": "Bearer hush"}, "prometheus_token"),
        ({"prometheus_username": "hush"}, "prometheus_token"),
        ({"prometheus_password": "hush"}, "prometheus_username"),
        ({"prometheus_headers": {"X-Key": "hush\r\nMore: 1"}}, "prometheus_headers"),
        ({"prometheus_headers": {"X-Key: hush": None}}, "prometheus_headers"),
        ({"prometheus_headers": {"Content-Length": "1"}}, "prometheus_headers"),
        ({"prometheus_ca": "hush"}, "prometheus_ca"),
        ({"prometheus_selector": "a=b"}, "prometheus_selector"),
    ],
)
def test_a_bad_cluster_is_refused_at_its_field(admin, kubeconfig, body, field):
    reply = admin.post(CLUSTERS, {"name": "east", "kubeconfig": kubeconfig(), **PROMETHEUS, **body})
    assert (reply.status_code, list(reply.json())) == (400, [field])
    assert "hush" not in reply.text
    assert not Cluster.objects.exists()


@pytest.mark.parametrize("url", ["https://other.invalid", "http://metrics.invalid", "https://metrics.invalid:8443"])
def test_stored_credentials_do_not_follow_the_url_to_another_server(admin, east, url):
    refused = admin.patch(EAST, {"prometheus_url": url, "prometheus_token": "new"})
    assert refused.json()["prometheus_url"][0].endswith("stored: prometheus_headers.")
    moved = admin.patch(EAST, {"prometheus_url": url, "prometheus_token": "new", "prometheus_headers": {}})
    assert moved.json()["stored_secrets"] == ["kubeconfig", "prometheus_token"]


def test_credentials_stay_with_their_server_and_go_with_its_url(admin, east):
    assert admin.patch(EAST, {"prometheus_url": "https://METRICS.invalid:443/a"}).json()["stored_secrets"] == ALL_STORED
    assert admin.patch(EAST, {"prometheus_url": ""}).json()["stored_secrets"] == ["kubeconfig"]


def test_a_private_key_in_a_ca_bundle_is_not_kept(admin, east, tmp_path):
    write_certificate(tmp_path / "crt", tmp_path / "key")
    certificate, key = (tmp_path / "crt").read_text(), (tmp_path / "key").read_text()
    bundle = "\ufeff" + (key + certificate).replace("\n", "\r\n")
    assert admin.patch(EAST, {"prometheus_ca": bundle}).json()["prometheus_ca"] == certificate


def test_after_the_key_is_lost_one_can_pause_and_enter_credentials_again(admin, east, settings, kubeconfig):
    settings.ENCRYPTION_KEYS = [Fernet.generate_key().decode()]
    paused = admin.patch(EAST, {"automation_paused": True}).json()
    assert (paused["automation_paused"], paused["stored_secrets"]) == (True, [])
    assert admin.patch(EAST, {"kubeconfig": kubeconfig()}).json()["stored_secrets"] == ["kubeconfig"]


def test_the_start_up_file_is_connected_once_and_updated_later(db, tmp_path, kubeconfig):
    first, second = tmp_path / "first", tmp_path / "second"
    for path in (first, second):
        path.write_text(kubeconfig(user={"exec": {"command": "cloud-login"}}))
    for url in ("https://metrics.invalid/", "https://metrics.invalid/", ""):
        cluster = services.connect_file(SYSTEM, "default", first, url)
    assert (cluster.version, cluster.prometheus_url, Entry.objects.count()) == (1, "https://metrics.invalid", 1)
    services.update_cluster(SYSTEM, cluster, prometheus_token="hush", automation_paused=True)
    cluster = services.connect_file(SYSTEM, "default", second, "https://other.invalid")
    assert (cluster.kubeconfig_path, cluster.stored_secrets, cluster.automation_paused) == (str(second), [], True)
    with pytest.raises(ValidationError, match="no file at"):
        services.connect_file(SYSTEM, "default", tmp_path / "missing")


def test_only_admins_clear_the_alarm(people, admin, api_as, client_as, east):
    Cluster.objects.update(alarm_raised_at=timezone.now())
    assert page_of("clear-alarm") in client_as(people.admin).get(page_of("detail")).text
    assert api_as(people.approver).post(f"{EAST}clear-alarm/").status_code == 403
    cleared = admin.post(f"{EAST}clear-alarm/").json()
    assert cleared["alarm_cleared_at"]
    assert (cleared["alarm_raised_at"], Entry.objects.first().event) == (None, "cluster.alarm-cleared")
    assert admin.post(f"{EAST}clear-alarm/").status_code == 409


def test_workspace_roles_see_only_the_name_age_and_pause(people, api_as, client_as, east):
    Cluster.objects.update(namespaces=["research", "stray"], gpu_capacity=4321, alarm_raised_at=timezone.now())
    member, browser = api_as(people.member), client_as(people.member)
    summary = {"name": "east", "observed_at": None, "automation_paused": False}
    assert (member.get(EAST).json(), member.get(CLUSTERS).json()["results"]) == (summary, [summary])
    assert (member.get(f"{EAST}check/").status_code, browser.get(page_of("check")).status_code) == (403, 403)
    shown = browser.get(page_of("detail")).text + browser.get(reverse("cluster-list")).text
    assert not [word for word in ("metrics.invalid", "4321", "4,321", "Alarm", "kubeconfig") if word in shown]
    assert api_as(people.viewer).get(EAST).json()["unmapped_namespaces"] == ["stray"]


def test_a_refused_form_keeps_what_was_typed_except_credentials(people, client_as, kubeconfig):
    typed = {
        "name": "east",
        "connection": "pasted",
        "kubeconfig": kubeconfig(),
        "prometheus_url": "https://me:hush@metrics.invalid/a?key=hush",
        "prometheus_ca": "-----BEGIN PRIVATE KEY-----\nhush",
        "prometheus_token": "hush",
        "prometheus_username": "hush",
        "prometheus_password": "hush",
        "prometheus_headers": "X-Key: hush",
    }
    page = client_as(people.admin).post(reverse("cluster-create"), typed).text
    assert "hush" not in page
    assert 'value="https://metrics.invalid/a"' in page
    assert "Enter these again: Kubeconfig, Bearer token, User name, Password, Extra headers, CA certificate." in page


def test_the_form_keeps_stored_credentials_until_told_to_remove_them(people, client_as, east):
    typed = {"name": "east", "connection": "pasted", "prometheus_url": east.prometheus_url, "version": 1}
    assert client_as(people.admin).post(page_of("edit"), typed).status_code == 302
    assert Cluster.objects.get().stored_secrets == ALL_STORED
    client_as(people.admin).post(page_of("edit"), {**typed, "forget": "on", "prometheus_headers": "A: b:c\r\n"})
    assert Cluster.objects.get().stored_secrets == ["kubeconfig", "prometheus_headers"]
    assert Cluster.objects.get().read_credentials()["prometheus_headers"] == {"A": "b:c"}


def test_the_pages_buttons_work_for_admins_alone(people, client_as, east):
    for verb in ("pause", "run-pass", "delete"):
        assert client_as(people.approver).post(page_of(verb)).status_code == 403
    admin = client_as(people.admin)
    admin.post(page_of("pause"))
    admin.post(page_of("run-pass"))
    assert (Cluster.objects.get().automation_paused, Pass.objects.get().state) == (True, "queued")
    admin.post(page_of("delete"))
    assert not Cluster.objects.exists()


def test_cluster_may_be_left_out_while_there_is_only_one(db):
    class Thing(serializers.Serializer):
        cluster = ClusterField()

    def read(data, **options):
        thing = Thing(data=data, **options)
        return thing.validated_data.get("cluster") if thing.is_valid() else thing.errors["cluster"][0]

    assert read({}) == "Connect a cluster first."
    east = Cluster.objects.create(name="east")
    assert read({}) == east
    west = Cluster.objects.create(name="west")
    assert (read({}), read({"cluster": "west"})) == ("There are several clusters, so name one.", west)
    assert read({}, instance=object()) is None
