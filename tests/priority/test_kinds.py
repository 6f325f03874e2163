import pytest

from actions.admission.kinds import resource_of
from portal.sandbox import manifests
from priority.kinds import effect_of


@pytest.mark.parametrize(
    ("build", "options", "restarts"),
    [
        (manifests.deployment, {"replicas": 3}, 3),
        (manifests.deployment, {"replicas": 3, "paused": True}, 0),
        (manifests.stateful_set, {"replicas": 3, "updateStrategy": {"rollingUpdate": {"partition": 2}}}, 1),
        (manifests.stateful_set, {"replicas": 3, "updateStrategy": {"rollingUpdate": {"partition": 9}}}, 0),
        (manifests.notebook, {"annotations": {"kubeflow-resource-stopped": "now"}}, 0),
    ],
)
def test_only_pods_that_the_controller_would_replace_count_as_restarts(build, options, restarts):
    manifest = build("research", "app", manifests.pod_template(), **options)
    assert effect_of(resource_of(manifest), manifest).restarts == restarts
