from clusters.adapters.base import WorkloadType
from clusters.adapters.steps.base import Ref
from clusters.kube import resources
from clusters.pods.pod import Gpus
from clusters.workloads.snapshot import Status, Workload
from policies.rules.manifests import WorkloadManifests


def test_an_inference_service_without_pods_is_judged_by_all_that_they_would_carry():
    ref = Ref(resources.INFERENCE_SERVICE, "ml", "chat", "1")
    workload = Workload(ref, WorkloadType.INFERENCE_SERVICE, Status.STOPPED, (), Gpus())
    predictor = {"labels": {"tier": "gold"}, "annotations": {"gpuportal/policy": "protected"}}
    top = {"metadata": {"labels": {"team": "ml", "tier": "tin"}}, "spec": {"predictor": predictor}}
    alone = WorkloadManifests(workload, top, [], [])
    both = WorkloadManifests(
        workload, top | {"spec": {"predictor": predictor, "transformer": {"minReplicas": 1}}}, [], []
    )

    assert [one["metadata"]["labels"] for one in alone.pods_or_templates] == [{"team": "ml", "tier": "gold"}]
    assert [one["metadata"]["labels"]["team"] for one in both.pods_or_templates] == ["ml", "ml"]
    assert alone.annotated_policies == ["protected"]
