import pytest

from clusters.kube.resources import PRIORITY_CLASS
from core.accounts.actor import Actor
from priority.services import update_priority


@pytest.fixture
def kube(sandbox_cluster):
    """Removes the PriorityClasses that the test made."""
    kube = sandbox_cluster.kube

    def names():
        return {item["metadata"]["name"] for item in kube.list(PRIORITY_CLASS)}

    before = names()
    yield kube
    for name in names() - before:
        kube.delete(PRIORITY_CLASS, name)


@pytest.fixture
def switched_on(cluster, kube):
    update_priority(Actor.system(), gpu_priority=True, cpu_priority=True)
