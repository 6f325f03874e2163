"""The database or the API server goes away in the middle of an action, and comes back."""

import time
from datetime import timedelta
from uuid import uuid4

import pytest
import yaml
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from django.db import OperationalError
from django.utils import timezone
from joserfc import jwk, jwt

from actions import records
from actions.models import Action
from actions.runner import executor
from actions.runner.effects import Effects
from clusters.adapters.steps.stops import StopStep
from clusters.connections.models import Cluster
from clusters.kube.client import ApiError, KubeClient
from clusters.kube.resources import DEPLOYMENT, SCALED_OBJECT, Resource
from clusters.workloads import observe
from core.audit.models import Entry
from core.errors import Conflict, Unreachable
from tests.support.actions import set_progress

ACCOUNT = Resource("v1", "ServiceAccount", "serviceaccounts")
BINDING = Resource("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "clusterrolebindings")


@pytest.fixture
def attempt(work, pipeline, monkeypatch):
    """An approved stop. Each call is one worker's turn at it, in which the named functions raise."""
    work.start()
    pipeline.strategy()
    pipeline.run_pass()
    pipeline.approve()

    def run(owner=Effects, **errors):
        def raiser(error):
            def fail(*_, **__):
                raise error

            return fail

        Action.objects.update(lease_until=timezone.now())
        with monkeypatch.context() as patch:
            for name, error in errors.items():
                patch.setattr(owner, name, raiser(error))
            executor.execute(pipeline.action().pk)
        return pipeline.action().state, work.replicas()

    return run


def finish(pipeline):
    Action.objects.update(lease_until=timezone.now(), stop_from=timezone.now())
    pipeline.execute()
    return list(Entry.objects.filter(object_type="action").order_by("id").values_list("event", flat=True))[1:]


def test_a_database_error_leaves_the_stop_to_the_next_worker(work, pipeline, attempt, monkeypatch):
    monkeypatch.setattr(executor, "WATCH_SECONDS", 60)
    with pytest.raises(OperationalError):
        attempt(records, record=OperationalError("server closed the connection unexpectedly"))
    assert finish(pipeline) == ["action.done"]
    assert work.get()["metadata"]["generation"] == 2


def test_a_rollback_waits_out_an_outage_and_never_turns_into_a_stop(work, pipeline, attempt):
    assert attempt(is_seen=Conflict("No good."), undo=Unreachable("Away.")) == ("running", 0)
    assert (finish(pipeline), work.replicas()) == (["action.failed"], 1)
    assert pipeline.action().detail == "No good. The change was taken back."


def test_a_worker_that_lost_its_lease_takes_nothing_back(work, attempt, monkeypatch):
    def overtaken(effects):
        Action.objects.update(lease_id=uuid4())
        raise Conflict("No good.")

    monkeypatch.setattr(Effects, "is_seen", overtaken)
    assert attempt() == ("running", 0)


def test_a_long_outage_does_not_use_up_the_deadline(pipeline, attempt):
    attempt(is_seen=ApiError(503, "shutting down"))
    set_progress(step_began_at=timezone.now() - timedelta(hours=1))
    assert attempt(is_seen=Unreachable("Away.")) == ("running", 0)
    assert attempt(is_seen=ApiError(503, "starting")) == ("running", 0)
    assert finish(pipeline) == ["action.done"]


def test_a_403_is_believed_the_second_time(attempt):
    assert attempt(StopStep, advance=ApiError(403, "forbidden")) == ("running", 1)
    assert attempt(StopStep, advance=ApiError(403, "forbidden")) == ("failed", 1)


def test_a_write_that_meets_409_is_made_again_on_what_is_there_now(work, pipeline, attempt, monkeypatch):
    patch, statuses = KubeClient.patch, []

    def raced(kube, resource, name, namespace, body, **options):
        # The sandbox's controllers run in this process too.
        if resource.kind != "Deployment" or any(options.values()):
            return patch(kube, resource, name, namespace, body, **options)
        if not statuses:
            patch(work.kube, resource, name, namespace, {"status": {"collisionCount": 1}}, subresource="status")
        try:
            return patch(kube, resource, name, namespace, body)
        except ApiError as error:
            statuses.append(error.status)
            raise

    monkeypatch.setattr(KubeClient, "patch", raced)
    assert attempt()[1] == 0
    assert (statuses[0], finish(pipeline), work.get()["metadata"]["generation"]) == (409, ["action.done"], 2)


@pytest.mark.real
def test_an_approved_stop_waits_for_an_expired_token_to_be_renewed(work, pipeline, attempt, sandbox_cluster, tmp_path):
    namespace = work.namespace
    uid = work.kube.create(ACCOUNT, {"metadata": {"namespace": namespace, "name": "portal"}})["metadata"]["uid"]
    binding = {
        "subjects": [{"kind": "ServiceAccount", "namespace": namespace, "name": "portal"}],
        "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
    }
    work.kube.create(BINDING, {"metadata": {"name": namespace}, **binding})

    def give_token(seconds_left):
        """The API server issues none for under ten minutes, so this one is signed with the sandbox's own key."""
        pem = (sandbox_cluster.kubeconfig.parent / "real" / "internal.key").read_bytes()
        kind, algorithm = (
            ("RSA", "RS256") if isinstance(load_pem_private_key(pem, None), RSAPrivateKey) else ("EC", "ES256")
        )
        issuer, now = "https://kubernetes.default.svc", int(time.time())
        claims = {"iss": issuer, "aud": [issuer], "iat": now - 7200, "nbf": now - 7200, "exp": now + seconds_left}
        claims["sub"] = f"system:serviceaccount:{namespace}:portal"
        claims["kubernetes.io"] = {"namespace": namespace, "serviceaccount": {"name": "portal", "uid": uid}}
        token = jwt.encode({"alg": algorithm}, claims, jwk.import_key(pem, kind))
        document = yaml.safe_load(sandbox_cluster.kubeconfig.read_text())
        document["users"][0]["user"] = {"token": token}
        (tmp_path / "kubeconfig").write_text(yaml.safe_dump(document))

    Cluster.objects.update(kubeconfig_path=str(tmp_path / "kubeconfig"))
    give_token(-3600)
    assert attempt() == ("scheduled", 1)
    assert "401" in pipeline.action().detail

    give_token(3600)
    assert (finish(pipeline), work.replicas()) == (["action.done"], 0)


@pytest.mark.parametrize(
    ("kind", "error"),
    [(DEPLOYMENT, ApiError(403, "forbidden")), (SCALED_OBJECT, Unreachable("timed out"))],
    ids=["its own", "KEDA's"],
)
def test_an_approval_outlasts_a_kind_that_cannot_be_listed(work, pipeline, attempt, monkeypatch, kind, error):
    def listed(kube, resource, *arguments, list_them=KubeClient.list, **options):
        if resource == kind:
            raise error
        return list_them(kube, resource, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(KubeClient, "list", listed)
        patch.setattr(observe, "possibly_served", lambda kube, wanted: list(wanted))
        assert attempt() == ("scheduled", 1)
        assert (pipeline.run_pass().state, pipeline.action().state) == ("done", "scheduled")
    Action.objects.update(stop_from=timezone.now())
    pipeline.execute()
    assert (pipeline.action().state, work.replicas()) == ("done", 0)
