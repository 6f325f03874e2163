from collections.abc import Sequence
from math import ceil

from clusters.adapters.base import NO_LOSS, Adapter, Gap, Loss, Owned, PodSet, Stop, WorkloadType
from clusters.adapters.steps.stops import SetField
from clusters.kube.manifests import annotation, field_at
from clusters.kube.resources import INFERENCE_SERVICE, Manifest

STOP = annotation("serving.kserve.io/stop")
COMPONENTS = ("predictor", "transformer", "explainer")
WORKERS = ("spec", "predictor", "workerSpec")
CANARIES = ("spec", "canary")


class InferenceService(Adapter):
    resource = INFERENCE_SERVICE
    type = WorkloadType.INFERENCE_SERVICE
    # Its runtime and parallel sizes can add GPUs that the manifest does not show, so admission checks its Deployments.
    children = ()
    # In Knative mode a Revision, a Configuration and a Service stand between it and its Deployments.
    gap = Gap("serving.knative.dev", "Revision", "serving.kserve.io/inferenceservice")

    def pod_sets(self, manifest: Manifest) -> list[PodSet]:
        # A component that may scale to zero still needs a pod to serve.
        pod_sets = [
            PodSet(("spec", name), _template_of(component), component.get("minReplicas") or 1)
            for name in COMPONENTS
            if (component := field_at(manifest, ("spec", name)))
        ]
        if workers := field_at(manifest, WORKERS):
            pod_sets.append(PodSet(WORKERS, _template_of(workers), max(workers.get("pipelineParallelSize", 2) - 1, 1)))
        stable = field_at(manifest, ("spec", "predictor", "minReplicas")) or 1
        for index, canary in enumerate(field_at(manifest, CANARIES) or ()):
            # Without a count of its own, it gets its share of the stable predictor's.
            predictor, share = canary.get("predictor") or {}, ceil(stable * canary.get("trafficPercent", 0) / 100)
            count = predictor.get("minReplicas") or max(share, 1)
            pod_sets.append(PodSet((*CANARIES, index, "predictor"), _template_of(predictor), count))
        return pod_sets

    def pod_metadata_holders(self, manifest: Manifest) -> list[Manifest]:
        return [manifest]

    def is_stopped(self, manifest: Manifest) -> bool:
        return (field_at(manifest, STOP) or "").lower() == "true"

    def stop(self, manifest: Manifest, owned: Sequence[Owned]) -> Stop:
        return Stop((SetField.on(self.resource, manifest, STOP, "true"),))

    def loss_on_stop(self, manifest: Manifest) -> Loss:
        # KServe deletes the Knative Service with its revisions, and the manifest describes only the newest.
        shares = (field_at(manifest, ("spec", name, "canaryTrafficPercent")) for name in COMPONENTS)
        if all(share is None or share >= 100 for share in shares):
            return NO_LOSS
        return Loss(("Its stable revision is deleted, and only its canary comes back.",), may_be_scratch=False)


def _template_of(component: Manifest) -> Manifest:
    """A component is a pod's spec, whose main container may sit under `model` or the name of a framework."""
    servers = [
        value
        for key, value in component.items()
        if key != "workerSpec" and isinstance(value, dict) and isinstance(value.get("resources"), dict)
    ]
    metadata = {key: component.get(key) or {} for key in ("labels", "annotations")}
    return {"metadata": metadata, "spec": {**component, "containers": [*servers, *(component.get("containers") or ())]}}
