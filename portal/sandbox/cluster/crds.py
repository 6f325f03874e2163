"""Small definitions of the custom kinds that the portal works with."""

from pathlib import Path

import yaml

from clusters.kube import resources
from clusters.kube.client import KubeClient
from clusters.kube.resources import CRD, Manifest, Resource
from portal.processes import StartFailed

TEXT = {"type": "string"}
COUNT = {"type": "integer", "format": "int32", "minimum": 0}
QUANTITY = {
    "x-kubernetes-int-or-string": True,
    "pattern": r"^[+-]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$",
}
AMOUNTS = {"type": "object", "additionalProperties": QUANTITY}


def _exactly(**fields: Manifest) -> Manifest:
    return {"type": "object", "properties": fields}


def _at_least(**fields: Manifest) -> Manifest:
    return {**_exactly(**fields), "x-kubernetes-preserve-unknown-fields": True}


QUEUE_NAME = {**TEXT, "default": "default"}
QUEUE_SPEC = _exactly(
    weight={**COUNT, "minimum": 1, "maximum": 65535, "default": 1},
    reclaimable={"type": "boolean"},
    capability=AMOUNTS,
    deserved=AMOUNTS,
    guarantee=_exactly(resource=AMOUNTS),
    parent=TEXT,
    priority=COUNT,
    dequeueStrategy={**TEXT, "enum": ["fifo", "traverse"], "default": "traverse"},
    type=TEXT,
    affinity=_at_least(),
    extendClusters={"type": "array", "items": _at_least()},
)
TARGET = {**_at_least(), "required": ["apiVersion", "kind", "name", "uid"]}
STATUS = _at_least()

# Each kind's top-level fields.
FIELDS: dict[Resource, Manifest] = {
    resources.VOLCANO_JOB: {"spec": _at_least(queue=QUEUE_NAME, maxRetry={**COUNT, "default": 3}), "status": STATUS},
    resources.QUEUE: {"spec": QUEUE_SPEC, "status": STATUS},
    resources.POD_GROUP: {"spec": _at_least(queue=QUEUE_NAME, minMember=COUNT, minResources=AMOUNTS), "status": STATUS},
    resources.VOLCANO_COMMAND: {"action": TEXT, "target": TARGET, "reason": TEXT, "message": TEXT},
    resources.MACHINE_DEPLOYMENT: {"spec": _at_least(replicas=COUNT), "status": STATUS},
    resources.MACHINE: {"spec": _at_least(), "status": STATUS},
    resources.NODE_POOL: {"spec": _at_least(limits=AMOUNTS), "status": STATUS},
    resources.NODE_CLAIM: {"spec": _at_least(), "status": STATUS},
    resources.GPU_OPERATOR_POLICY: {"spec": _at_least(), "status": STATUS},
    resources.NOTEBOOK: {"spec": _exactly(template=_exactly(spec=_at_least())), "status": STATUS},
    resources.PYTORCH_JOB: {
        "spec": _at_least(runPolicy=_at_least(suspend={"type": "boolean", "default": False})),
        "status": STATUS,
    },
}
WITHOUT_STATUS_SUBRESOURCE = (resources.POD_GROUP, resources.VOLCANO_COMMAND)
# The portal only reads these, so their own schemas would check nothing.
ALWAYS_OURS = (resources.GPU_OPERATOR_POLICY,)


def definitions(upstream_dir: Path | None) -> list[Manifest]:
    """Return the sandbox's CRDs, or the upstream ones from `upstream_dir/crds/*/<group>_<plural>.yaml`."""
    return [
        _upstream(resource, upstream_dir) if upstream_dir and resource not in ALWAYS_OURS else _ours(resource)
        for resource in FIELDS
    ]


def install(kube: KubeClient, wanted: list[Manifest]) -> None:
    for definition in wanted:
        name = definition["metadata"]["name"]
        if kube.get(CRD, name):
            kube.patch(CRD, name, "", {"spec": definition["spec"]})
        else:
            kube.create(CRD, definition)


def are_served(kube: KubeClient, wanted: list[Manifest]) -> bool:
    for spec in (definition["spec"] for definition in wanted):
        served = kube.call("GET", f"/apis/{spec['group']}/{spec['versions'][0]['name']}")["resources"]
        if spec["names"]["plural"] not in {resource["name"] for resource in served}:
            return False
    return True


def _ours(resource: Resource) -> Manifest:
    version = {
        "name": resource.api_version.rpartition("/")[2],
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": _exactly(**FIELDS[resource])},
        "subresources": {} if resource in WITHOUT_STATUS_SUBRESOURCE else {"status": {}},
    }
    return {
        "metadata": {"name": f"{resource.plural}.{resource.group}"},
        "spec": {
            "group": resource.group,
            "names": {"kind": resource.kind, "plural": resource.plural},
            "scope": "Namespaced" if resource.namespaced else "Cluster",
            "versions": [version],
        },
    }


def _upstream(resource: Resource, folder: Path) -> Manifest:
    pattern = f"crds/*/{resource.group}_{resource.plural}.yaml"
    for file in folder.glob(pattern):
        # These run to half a megabyte, which takes seconds without the parser written in C.
        definition = yaml.load(file.read_bytes(), yaml.CSafeLoader)
        return {"metadata": {"name": definition["metadata"]["name"]}, "spec": definition["spec"]}
    raise StartFailed(f"{folder} has no file {pattern}.")
