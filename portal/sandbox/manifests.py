"""Builders of nodes and workloads, for the demo content and for tests.

The workload builders take `labels` and `annotations` for the object itself. Any other keyword is a field of its spec.
"""

from copy import deepcopy
from datetime import UTC, datetime
from typing import Any

from clusters.kube import resources
from clusters.kube.client import ApiError, KubeClient
from clusters.kube.resources import Manifest, Resource

STARTED_AT = "sandbox.gpuportal/started-at"
GPU = "nvidia.com/gpu"
# A persistent volume that needs no claim.
HOME = {"name": "home", "nfs": {"server": "files.example.com", "path": "/home"}}
DEFAULT_MODEL = "NVIDIA-A100-SXM4-80GB"
# Product label: memory in MiB, family, compute capability, and whether it can do MIG.
GPU_MODELS = {
    "NVIDIA-A100-SXM4-80GB": (81920, "ampere", "8.0", True),
    "NVIDIA-A100-SXM4-40GB": (40960, "ampere", "8.0", True),
    "NVIDIA-H100-80GB-HBM3": (81559, "hopper", "9.0", True),
    "NVIDIA-H200": (143771, "hopper", "9.0", True),
    "NVIDIA-A10G": (23028, "ampere", "8.6", False),
    "NVIDIA-L4": (23034, "ada-lovelace", "8.9", False),
    "NVIDIA-L40S": (46068, "ada-lovelace", "8.9", False),
    "Tesla-T4": (15360, "turing", "7.5", False),
}

Labels = dict[str, str] | None


def timestamp(moment: datetime | None = None) -> str:
    """Format `moment`, or the present time, as Kubernetes does."""
    return (moment or datetime.now(UTC)).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def owner_reference(owner: Manifest) -> Manifest:
    identity = {"name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"]}
    return {"apiVersion": owner["apiVersion"], "kind": owner["kind"], **identity, "controller": True}


def apply(kube: KubeClient, manifest: Manifest) -> Manifest:
    """Create an object of any kind whose plural is regular, and return it as stored."""
    singular = manifest["kind"].lower()
    plural = singular + ("es" if singular.endswith("s") else "s")
    return kube.create(Resource(manifest["apiVersion"], manifest["kind"], plural), manifest)


def apply_if_missing(kube: KubeClient, *manifests: Manifest) -> None:
    for manifest in manifests:
        try:
            apply(kube, manifest)
        except ApiError as error:
            if error.status != 409:
                raise


def node(
    name: str,
    *,
    cpu: str = "96",
    memory: str = "1024Gi",
    allocatable: Labels = None,
    labels: Labels = None,
    **spec: Any,
) -> Manifest:
    capacity = {"cpu": cpu, "memory": memory, "pods": "250", **(allocatable or {})}
    standard = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}
    ready = {"type": "Ready", "status": "True", "reason": "KubeletReady", "lastTransitionTime": timestamp()}
    status = {"capacity": capacity, "allocatable": dict(capacity), "conditions": [ready]}
    return {**_object(resources.NODE, "", name, spec, labels=standard | (labels or {})), "status": status}


def gpu_node(
    name: str,
    *,
    gpus: int = 8,
    model: str = DEFAULT_MODEL,
    labels: Labels = None,
    allocatable: Labels = None,
    **options: Any,
) -> Manifest:
    """Build a ready node with the labels of NVIDIA's feature discovery. `allocatable` adds other resources."""
    found = {"gpu.present": "true", "gpu.product": model.replace(" ", "-"), "gpu.count": gpus, "gpu.replicas": 1}
    if facts := GPU_MODELS.get(model.replace(" ", "-")):
        memory_mib, family, capability, mig_capable = facts
        major, minor = capability.split(".")
        found |= {"gpu.memory": memory_mib, "gpu.family": family, "mig.capable": str(mig_capable).lower()}
        found |= {"gpu.compute.major": major, "gpu.compute.minor": minor, "gpu.sharing-strategy": "none"}
    labels = {f"nvidia.com/{key}": str(value) for key, value in found.items()} | (labels or {})
    return node(name, labels=labels, allocatable={GPU: str(gpus), **(allocatable or {})}, **options)


def add_node(kube: KubeClient, manifest: Manifest) -> Manifest:
    """Register a node. In the sandbox it keeps the status it is given, and takes pods at once."""
    return kube.create(resources.NODE, manifest)


def pod_template(
    *,
    gpus: int = 1,
    resource: str = GPU,
    cpu: str = "1",
    memory: str = "4Gi",
    started_at: datetime | str | None = None,
    labels: Labels = None,
    annotations: Labels = None,
    image: str = "pytorch/pytorch:2.5.1-cuda12.4-cudnn9-runtime",
    **spec: Any,
) -> Manifest:
    """`started_at` backdates a workload's first pods, not those that replace them. Other keywords go in the spec."""
    annotations = dict(annotations or {})
    if started_at:
        annotations[STARTED_AT] = started_at if isinstance(started_at, str) else timestamp(started_at)
    limits = {resource: str(gpus)} if gpus else {}
    amounts = {"requests": {"cpu": cpu, "memory": memory, **limits}, "limits": limits}
    return {
        "metadata": {"labels": dict(labels or {}), "annotations": annotations},
        "spec": {"containers": [{"name": "main", "image": image, "resources": amounts}], **spec},
    }


def pod(namespace: str, name: str, template: Manifest, *, replicas: int = 1, **options: Any) -> Manifest:
    _only_one(replicas, "pod")
    return _object(resources.POD, namespace, name, template["spec"], **_with_metadata_of(template, options))


def deployment(namespace: str, name: str, template: Manifest, *, replicas: int = 1, **options: Any) -> Manifest:
    return _object(resources.DEPLOYMENT, namespace, name, _replicated(name, template, replicas), **options)


def replica_set(namespace: str, name: str, template: Manifest, *, replicas: int = 1, **options: Any) -> Manifest:
    return _object(resources.REPLICA_SET, namespace, name, _replicated(name, template, replicas), **options)


def stateful_set(namespace: str, name: str, template: Manifest, *, replicas: int = 1, **options: Any) -> Manifest:
    spec = {**_replicated(name, with_home(template), replicas), "serviceName": name, "podManagementPolicy": "Parallel"}
    return _object(resources.STATEFUL_SET, namespace, name, spec, **options)


def job(namespace: str, name: str, template: Manifest, *, replicas: int = 1, **options: Any) -> Manifest:
    spec = {"parallelism": replicas, "completions": replicas, "template": _run_once(template)}
    return _object(resources.JOB, namespace, name, spec, **options)


def cron_job(namespace: str, name: str, template: Manifest, *, replicas: int = 1, **options: Any) -> Manifest:
    """Build a CronJob that is due once a year unless given a `schedule`. `run_cron_job` starts it now."""
    job_spec = job(namespace, name, template, replicas=replicas)["spec"]
    spec = {"schedule": "0 3 1 1 *", "jobTemplate": {"spec": job_spec}}
    return _object(resources.CRON_JOB, namespace, name, spec, **options)


def run_cron_job(kube: KubeClient, stored: Manifest) -> Manifest:
    """Start a run of a CronJob, as `apply` returned it, without waiting for its schedule. Returns the Job."""
    namespace, name = stored["metadata"]["namespace"], stored["metadata"]["name"]
    template = stored["spec"]["jobTemplate"]
    metadata = {"namespace": namespace, "generateName": f"{name}-", "ownerReferences": [owner_reference(stored)]}
    run = kube.create(resources.JOB, {"metadata": template.get("metadata", {}) | metadata, "spec": template["spec"]})
    current = kube.get(resources.CRON_JOB, name, namespace) or {}
    others = [item for item in current.get("status", {}).get("active", []) if item["uid"] != run["metadata"]["uid"]]
    status = {"active": [*others, object_reference(run)]}
    kube.patch(resources.CRON_JOB, name, namespace, {"status": status}, subresource="status")
    return run


def object_reference(target: Manifest) -> Manifest:
    identity = {key: target["metadata"][key] for key in ("namespace", "name", "uid") if key in target["metadata"]}
    return {"apiVersion": target["apiVersion"], "kind": target["kind"], **identity}


def volcano_job(namespace: str, name: str, template: Manifest, *, replicas: int = 1, **options: Any) -> Manifest:
    """Build a Volcano Job with one task, whose pods are one gang. Other keywords go into the spec."""
    task = {"name": "worker", "replicas": replicas, "template": _run_once(template)}
    spec = {"schedulerName": "volcano", "queue": "default", "minAvailable": replicas, "tasks": [task]}
    return _object(resources.VOLCANO_JOB, namespace, name, spec, **options)


def notebook(namespace: str, name: str, template: Manifest, *, replicas: int = 1, **options: Any) -> Manifest:
    _only_one(replicas, "Notebook")
    # Its template has no metadata: the controller copies the Notebook's own to the pod.
    spec = {"template": {"spec": with_home(template)["spec"]}}
    return _object(resources.NOTEBOOK, namespace, name, spec, **_with_metadata_of(template, options))


def pytorch_job(namespace: str, name: str, template: Manifest, *, replicas: int = 1, **options: Any) -> Manifest:
    """Build a PyTorchJob with one master, and workers for the rest of `replicas`."""
    template = deepcopy(template)
    template["spec"]["containers"][0]["name"] = "pytorch"
    counts = {"Master": 1, "Worker": replicas - 1}
    roles = {role: {"replicas": n, "restartPolicy": "Never", "template": template} for role, n in counts.items() if n}
    return _object(resources.PYTORCH_JOB, namespace, name, {"pytorchReplicaSpecs": roles}, **options)


def queue(name: str, **options: Any) -> Manifest:
    return _object(resources.QUEUE, "", name, {"weight": 1, "reclaimable": True}, **options)


def _object(
    resource: Resource,
    namespace: str,
    name: str,
    spec: Manifest,
    /,
    *,
    labels: Labels = None,
    annotations: Labels = None,
    **fields: Any,
) -> Manifest:
    metadata = {"name": name, "namespace": namespace, "labels": labels, "annotations": annotations}
    return {
        "apiVersion": resource.api_version,
        "kind": resource.kind,
        "metadata": {key: deepcopy(value) for key, value in metadata.items() if value},
        "spec": deepcopy(spec | fields),
    }


def _replicated(name: str, template: Manifest, replicas: int) -> Manifest:
    metadata = template.get("metadata", {})
    selector = {"app.kubernetes.io/name": name[:63].rstrip("-.")}
    labels = selector | metadata.get("labels", {})
    return {
        "replicas": replicas,
        "selector": {"matchLabels": {key: labels[key] for key in selector}},
        "template": {**template, "metadata": {**metadata, "labels": labels}},
    }


def with_home(template: Manifest) -> Manifest:
    """Add a persistent volume if the template has no volumes. Without one, a notebook's stop needs approval."""
    return {**template, "spec": {"volumes": [HOME], **template["spec"]}}


def _run_once(template: Manifest) -> Manifest:
    return {**template, "spec": {"restartPolicy": "Never", **template["spec"]}}


def _with_metadata_of(template: Manifest, options: dict[str, Any]) -> dict[str, Any]:
    metadata = template.get("metadata", {})
    return options | {key: metadata.get(key, {}) | (options.get(key) or {}) for key in ("labels", "annotations")}


def _only_one(replicas: int, kind: str) -> None:
    if replicas != 1:
        raise ValueError(f"A {kind} has one replica, not {replicas}.")
