"""What invariants must look like to make a pod that the API server accepts."""

from collections.abc import Iterable, Iterator
from typing import Any

from actions.admission.stamps import STAMP
from clusters.kube.quantities import parse_quantity
from clusters.pods.requests import amounts, gpus_in
from core.documents.findings import Problem
from core.documents.reading import Location
from policies.config.engine.schema import TEXTS
from policies.config.engine.shapes import (
    ANYTHING,
    FLAG,
    MAPPING,
    TEXT,
    Shape,
    all_of,
    distinct,
    each,
    holds,
    list_of,
    map_of,
    matching,
    one_of,
    record,
    whole,
)
from policies.config.engine.strategic import mount_point

OWN_CONTAINERS = "determined-container"
# Accepted, since Determined takes them, but left to the workload: forcing them breaks its controller or its priority.
LEFT_TO_THE_WORKLOAD = (
    "priorityClassName priority preemptionPolicy restartPolicy nodeName hostname subdomain setHostnameAsFQDN os "
    "overhead resources resourceClaims schedulingGates readinessGates ephemeralContainers hostUsers serviceAccount"
)
OVERCOMMITTABLE = ("cpu", "memory", "ephemeral-storage")

_DNS = "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"
_WORD = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
LABEL_KEY = rf"((?=[^/]{{1,253}}/){_DNS}(\.{_DNS})*/)?{_WORD}"
LABEL_VALUE = f"({_WORD})?"
_VARIABLE = "[-._a-zA-Z][-._a-zA-Z0-9]*"

VARIABLE = matching(f"{_VARIABLE}(=.*)?", "NAME=value, with a name of letters, digits, _, - and .")
_KEY = matching(LABEL_KEY, "a Kubernetes label key, such as team or example.com/team")
_VALUE = matching(LABEL_VALUE, "a Kubernetes label value: up to 63 letters, digits, -, _ and .")
_NAME = matching(_DNS, "a name of up to 63 small letters, digits and -")
_OBJECT = matching(rf"(?=.{{1,253}}$){_DNS}(\.{_DNS})*", "the name of a Kubernetes object")
_FILLED = matching(r"\S(.*\S)?", "text that is not empty, without spaces around it")
_ID = whole(0, 2**31 - 1)
HOST_PATH = all_of(_FILLED, holds(lambda path: ".." not in path.split("/"), "a path without .. in it"))


def _is_quantity(value: Any) -> bool:
    try:
        return type(value) in (str, int, float) and parse_quantity(str(value)) >= 0
    except ValueError:
        return False


def _exactly_one(fields: dict[str, Shape], what: str, others: dict[str, Shape], required: str = "") -> Shape:
    has_one = holds(lambda value: sum(value.get(key) is not None for key in fields) == 1, f"given exactly one {what}")
    return all_of(record(others | fields, required), has_one)


def _having(**fields: Shape) -> Shape:
    """Its other keys are left for the API server to judge."""
    return record(fields, " ".join(fields), is_open=True)


def _resources_agree(value: dict[str, Any], at: Location) -> Iterator[Problem]:
    requests, limits = amounts(value.get("requests")), amounts(value.get("limits"))
    for name, amount in (requests | limits).items():
        if gpus_in({name: 1}).total:
            yield at, "must not hold GPUs, which would not be counted against the limits."
        elif requests.get(name, 0) > amount:
            yield (*at, "requests", name), "is above its limit."
        elif "/" in name and (amount % 1 or requests.get(name, amount) != amount):
            yield at, "must give a device a whole number, the same as its request and its limit."


_QUANTITY = holds(_is_quantity, "a quantity such as 2, 500m or 4Gi")
_RESOURCE = matching(f"{'|'.join(OVERCOMMITTABLE)}|(?=.*/){LABEL_KEY}", "cpu, memory, ephemeral-storage or a device")
_RESOURCES = all_of(record(each(map_of(_QUANTITY, _RESOURCE), "requests limits")), _resources_agree)

_EXPRESSION = all_of(
    record(
        {"key": _KEY, "operator": one_of("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"), "values": TEXTS},
        "key operator",
    ),
    holds(
        lambda value: bool(value.get("values")) != (value["operator"] in ("Exists", "DoesNotExist")),
        "given values, unless its operator is Exists or DoesNotExist",
    ),
)
_SELECTOR = record({"matchLabels": map_of(_VALUE, _KEY), "matchExpressions": list_of(_EXPRESSION)})
_NODE_TERM = record(each(list_of(_EXPRESSION), "matchExpressions matchFields"))
_POD_TERM = record(
    each(_SELECTOR, "labelSelector namespaceSelector")
    | each(TEXTS, "namespaces matchLabelKeys mismatchLabelKeys")
    | {"topologyKey": _KEY},
    "topologyKey",
)


def _affinity(required: Shape, key: str, term: Shape) -> Shape:
    preferred = list_of(record({"weight": whole(1, 100), key: term}, f"weight {key}"))
    ending = "DuringSchedulingIgnoredDuringExecution"
    return record({f"required{ending}": required, f"preferred{ending}": preferred})


_NODE_TERMS = record(
    {"nodeSelectorTerms": all_of(list_of(_NODE_TERM), holds(bool, "a list that is not empty"))}, "nodeSelectorTerms"
)
_AFFINITY = record(
    {"nodeAffinity": _affinity(_NODE_TERMS, "preference", _NODE_TERM)}
    | each(_affinity(list_of(_POD_TERM), "podAffinityTerm", _POD_TERM), "podAffinity podAntiAffinity")
)
_TOLERATION = all_of(
    record(
        {
            "key": _KEY,
            "operator": one_of("Equal", "Exists"),
            "value": _VALUE,
            "effect": one_of("NoSchedule", "PreferNoSchedule", "NoExecute"),
            "tolerationSeconds": _ID,
        }
    ),
    holds(
        lambda value: not value.get("value") if value.get("operator") == "Exists" else value.get("key"),
        "given a key, or the operator Exists and no value",
    ),
    holds(
        lambda value: value.get("tolerationSeconds") is None or value.get("effect") == "NoExecute",
        "given the effect NoExecute to have tolerationSeconds",
    ),
)
_VOLUME = _exactly_one(
    {
        **each(MAPPING, "projected downwardAPI ephemeral image iscsi fc cephfs rbd glusterfs azureFile flexVolume"),
        "hostPath": _having(path=HOST_PATH),
        "emptyDir": record({"medium": TEXT, "sizeLimit": _QUANTITY}),
        "persistentVolumeClaim": record({"claimName": _FILLED, "readOnly": FLAG}, "claimName"),
        "configMap": _having(name=_FILLED),
        "secret": _having(secretName=_FILLED),
        "nfs": record({"server": _FILLED, "path": matching("/.*", "absolute"), "readOnly": FLAG}, "server path"),
        "csi": _having(driver=_FILLED),
    },
    "source, such as hostPath or emptyDir",
    {"name": _NAME},
    "name",
)
_MOUNT = record(
    {
        **each(all_of(HOST_PATH, matching("[^/].*", "a relative path")), "subPath subPathExpr"),
        "name": _NAME,
        "mountPath": _FILLED,
        "readOnly": FLAG,
        "mountPropagation": one_of("None", "HostToContainer", "Bidirectional"),
    },
    "name mountPath",
)
_SOURCE = _exactly_one(
    each(_having(name=_OBJECT, key=_FILLED), "secretKeyRef configMapKeyRef")
    | {"fieldRef": _having(fieldPath=_FILLED), "resourceFieldRef": _having(resource=_FILLED)},
    "source, such as secretKeyRef",
    {},
)
_ENV = all_of(
    record({"name": matching(_VARIABLE, "a variable's name"), "value": TEXT, "valueFrom": _SOURCE}, "name"),
    holds(lambda value: not (value.get("value") and value.get("valueFrom")), "given value or valueFrom, not both"),
)
_SECURITY = {
    **each(_ID, "runAsUser runAsGroup"),
    **each(_having(type=one_of("RuntimeDefault", "Unconfined", "Localhost")), "seccompProfile appArmorProfile"),
    "runAsNonRoot": FLAG,
    "seLinuxOptions": record(each(TEXT, "user role type level")),
}
_CONTAINER_SECURITY = all_of(
    record(
        _SECURITY
        | each(FLAG, "privileged allowPrivilegeEscalation readOnlyRootFilesystem")
        | {"capabilities": record(each(TEXTS, "add drop"))}
    ),
    holds(
        lambda value: not (value.get("privileged") and value.get("allowPrivilegeEscalation") is False),
        "either privileged or without privilege escalation",
    ),
)
_FOR_ANY_CONTAINER = {
    **each(FLAG, "stdin stdinOnce tty"),
    "name": _NAME,
    "env": all_of(list_of(_ENV), distinct("name")),
    "envFrom": list_of(_exactly_one(each(_having(name=_OBJECT), "secretRef configMapRef"), "source", {"prefix": TEXT})),
    "imagePullPolicy": one_of("Always", "IfNotPresent", "Never"),
    "resources": _RESOURCES,
    "securityContext": _CONTAINER_SECURITY,
    "volumeMounts": all_of(list_of(_MOUNT), distinct("mountPath", mount_point)),
    "workingDir": TEXT,
}
_FOR_ADDED = _FOR_ANY_CONTAINER | each(TEXTS, "command args") | {"image": _FILLED}
_FOR_ADDED["ports"] = list_of(_having(containerPort=whole(1, 65535)))
_WHILE_RUNNING = each(MAPPING, "livenessProbe readinessProbe startupProbe lifecycle")


def _container(value: Any, at: Location) -> Iterable[Problem]:
    is_own = isinstance(value, dict) and value.get("name") == OWN_CONTAINERS
    return record(_FOR_ANY_CONTAINER if is_own else _FOR_ADDED | _WHILE_RUNNING, "name")(value, at)


def _spec_agrees(spec: dict[str, Any], at: Location) -> Iterator[Problem]:
    names = {container["name"] for container in spec.get("containers") or ()}
    for index, container in enumerate(spec.get("initContainers") or ()):
        if container["name"] in names | {OWN_CONTAINERS}:
            yield (*at, "initContainers", index, "name"), "is already the name of a container."
    if spec.get("hostPID") and spec.get("shareProcessNamespace"):
        yield (*at, "shareProcessNamespace"), "cannot be combined with hostPID."
    if spec.get("dnsPolicy") == "None" and not (spec.get("dnsConfig") or {}).get("nameservers"):
        yield (*at, "dnsPolicy"), "needs dnsConfig.nameservers when it is None."


_SPREAD = _having(maxSkew=whole(1), topologyKey=_KEY, whenUnsatisfiable=one_of("DoNotSchedule", "ScheduleAnyway"))
_POD_SECURITY = _SECURITY | {
    **each(TEXT, "fsGroupChangePolicy supplementalGroupsPolicy seLinuxChangePolicy"),
    "fsGroup": _ID,
    "supplementalGroups": list_of(_ID),
    "sysctls": list_of(_having(name=_FILLED, value=TEXT)),
}
_SPEC = {
    **each(ANYTHING, LEFT_TO_THE_WORKLOAD),
    **each(FLAG, "hostIPC hostNetwork hostPID shareProcessNamespace automountServiceAccountToken enableServiceLinks"),
    **each(_OBJECT, "serviceAccountName runtimeClassName schedulerName"),
    "activeDeadlineSeconds": whole(1, 2**31 - 1),
    "affinity": _AFFINITY,
    "containers": all_of(list_of(_container), distinct("name")),
    "dnsConfig": record(each(TEXTS, "nameservers searches") | {"options": list_of(_having(name=_FILLED))}),
    "dnsPolicy": one_of("ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"),
    "hostAliases": list_of(record({"ip": _FILLED, "hostnames": list_of(_OBJECT)}, "ip")),
    "imagePullSecrets": list_of(record({"name": _OBJECT}, "name")),
    "initContainers": all_of(
        list_of(record(_FOR_ADDED | {"restartPolicy": one_of("Always")}, "name")), distinct("name")
    ),
    "nodeSelector": map_of(_VALUE, _KEY),
    "securityContext": record(_POD_SECURITY),
    "terminationGracePeriodSeconds": _ID,
    "tolerations": list_of(_TOLERATION),
    "topologySpreadConstraints": list_of(_SPREAD),
    "volumes": all_of(list_of(_VOLUME), distinct("name")),
}
_ANNOTATIONS = all_of(
    map_of(TEXT, all_of(_KEY, holds(lambda key: key != STAMP, "left to the portal"))),
    # Kubernetes allows 256 KiB, which both scopes and the workload share.
    holds(lambda value: len(str(value).encode()) <= 64 * 1024, "at most 64 KiB"),
)
POD_SPEC = record(
    {
        "apiVersion": one_of("v1"),
        "kind": one_of("Pod"),
        "metadata": record({"labels": map_of(_VALUE, _KEY), "annotations": _ANNOTATIONS, "creationTimestamp": TEXT}),
        "spec": all_of(record(_SPEC), _spec_agrees),
        "status": MAPPING,
    }
)
