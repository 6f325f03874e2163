import pytest

from clusters.kube.client import KubeClient
from clusters.kube.resources import DEPLOYMENT, POD
from policies.scheduling import schedulers
from tests.policies.scheduling.support import BACKFILLING, PLAIN, UNTIDY


@pytest.fixture
def namespace_using(sandbox_cluster, make_namespace):
    def make(scheduler_name):
        namespace = make_namespace()
        spec = {"schedulerName": scheduler_name, "containers": [{"name": "main", "image": "trainer"}]}
        sandbox_cluster.kube.create(POD, {"metadata": {"namespace": namespace, "name": "work"}, "spec": spec})
        return namespace

    return make


def test_a_namespace_without_a_scheduler_asks_first_and_names_the_others(policies, live, namespace_using):
    own, neighbour, unaffected = map(namespace_using, ["volcano", "volcano", "default-scheduler"])
    policy = policies.create(namespace=own)
    reply = policies.post(policy, "enable")
    assert (reply.status_code, live.text) == (409, UNTIDY)
    assert neighbour in reply.json()["detail"] and unaffected not in reply.json()["detail"]
    assert policies.post(policy, "enable", confirm=True).json()["config"] == live.text


def test_a_namespace_picks_the_scheduler_that_its_pods_name(policies, live, install_scheduler, namespace_using):
    second, stock = install_scheduler(), policies.enabled()
    policy = policies.create("other", BACKFILLING, namespace=namespace_using("second"))
    assert policies.post(policy, "enable", confirm=True).json()["config"] == second.text
    assert (live.text, policies.get(stock)["enabled"]) == (stock["config"], True)


@pytest.mark.parametrize("place", ["research", ""])
def test_a_lookalike_is_never_configured_unasked(policies, live, install_scheduler, namespace_using, place):
    lookalike = install_scheduler(namespace=place, name="volcano", image="v1.7.0")
    assert policies.create("bare")["volcano_version"] == "1.15"
    served = policies.create("served", BACKFILLING, namespace=namespace_using("volcano"))
    assert policies.post(served, "enable", confirm=True).json()["config"] == live.text
    reply = policies.post(policies.create("inside", BACKFILLING, namespace=lookalike.namespace), "enable")
    assert "Make sure" in reply.json()["detail"]
    assert lookalike.text == PLAIN


def test_the_form_and_the_api_start_from_no_scheduler_that_a_tenant_planted(
    policies, install_scheduler, client_as, people, monkeypatch
):
    """Volcano is installed outside its stock namespace here, and after the tenant's."""
    planted = install_scheduler(namespace="research", name="volcano", image="v1.7.0")
    real = install_scheduler(name="volcano", image="v1.12.1")
    planted.edit(BACKFILLING)
    listed = KubeClient.list

    def only_these(kube, resource, *arguments, **options):
        if resource != DEPLOYMENT or arguments:
            return listed(kube, resource, *arguments, **options)
        return [found for one in (planted, real) for found in listed(kube, resource, one.namespace, **options)]

    monkeypatch.setattr(KubeClient, "list", only_these)
    pages, address = client_as(people.admin), "/admin/ai/manage/schedule-config/create"
    for started in (policies.create(), pages.get(address).context["form"].initial):
        assert (started["volcano_version"], started["namespace"]) == ("1.12", real.namespace)
    assert pages.post(address, {"ask": "import", "namespace": "vision"}).json()["config"] == PLAIN


def test_two_schedulers_that_could_be_meant_are_named(policies, install_scheduler, namespace_using):
    twins = [install_scheduler(), install_scheduler()]
    reply = policies.post(policies.create(namespace=namespace_using("second")), "enable", confirm=True)
    assert reply.status_code == 409 and all(twin.namespace in reply.json()["detail"] for twin in twins)


def test_without_volcano_a_policy_is_saved_but_not_enabled(policies, monkeypatch):
    monkeypatch.setattr("clusters.volcano.schedulers.SCHEDULER_LABEL", "app=not-installed")
    policy = policies.create()
    assert policy["volcano_version"] == schedulers.VERSIONS[-1]
    assert "No Volcano scheduler" in policies.post(policy, "enable", confirm=True).json()["detail"]
