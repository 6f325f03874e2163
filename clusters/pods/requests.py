"""What a pod spec asks for."""

import re
from functools import lru_cache

from clusters.kube.manifests import parse_quantity
from clusters.kube.resources import Manifest
from clusters.pods.pod import Gpus

Requests = dict[str, float]

# Anyone can ask for more GPUs than a database can count.
MOST_GPUS = 1_000_000
# Kubernetes caps quantities here too, and sums of larger ones would overflow.
LARGEST_AMOUNT = 2.0**63
WHOLE_GPU = "nvidia.com/gpu"
VOLCANO_VGPUS = ("volcano.sh/vgpu-number", "volcano.sh/gpu-number")
# HAMi uses the whole card's name, and only these tell its vGPUs apart.
HAMI_SHARES = ("nvidia.com/gpumem", "nvidia.com/gpumem-percentage", "nvidia.com/gpucores")
NETWORK_DEVICE = re.compile(r"rdma|roce|sriov|hostdev|mlnx|infiniband|/ib", re.IGNORECASE)
# Some device plugins name the resource after the card, as in nvidia.com/a100 or nvidia.com/gtx-1080-ti.
_MODEL = re.compile(
    r"nvidia\.com/(.*[-_.])?([rg]tx|tesla|titan|quadro|geforce|grid|([abhklmptv]|g[abhpv]|tu|ad)[1-9]\d*[a-z]*([-_.]|$))",
    re.IGNORECASE,
)


def requests_of(spec: Manifest) -> Requests:
    """The scheduler's sum: containers and sidecars add up, and an init container counts while it runs.

    What the pod asks for as a whole takes the place of that sum, and its runtime's overhead comes on top.
    """
    running: Requests = {}
    while_starting: Requests = {}
    for container in spec.get("initContainers") or ():
        if is_sidecar(container):
            _add(running, container)
        else:
            while_starting = _larger(while_starting, _add(dict(running), container))
    for container in spec.get("containers") or ():
        _add(running, container)
    total = _larger(running, while_starting) if while_starting else running
    if whole := spec.get("resources"):
        # Here a limit becomes the request only if no container asks for that resource.
        total = _of_whole_pod(whole.get("limits")) | total | _of_whole_pod(whole.get("requests"))
    return _add(total, {"resources": {"requests": spec["overhead"]}}) if spec.get("overhead") else total


def requests_while_running(spec: Manifest) -> Requests:
    """What its containers' use is measured against. A large init container would make any use look small."""
    sidecars = list(filter(is_sidecar, spec.get("initContainers") or ()))
    return requests_of({**spec, "initContainers": sidecars, "overhead": None})


def gpus_in(requests: Requests) -> Gpus:
    whole = mig = time_sliced = virtual = 0
    for name, amount in requests.items():
        if name == WHOLE_GPU and requests.keys().isdisjoint(HAMI_SHARES):
            whole += int(amount)
        elif "/" not in name:
            continue
        elif name == WHOLE_GPU or name in VOLCANO_VGPUS:
            virtual += int(amount)
        elif name.startswith("nvidia.com/") and name.endswith(".shared"):
            time_sliced += int(amount)
        elif name.startswith("nvidia.com/mig-"):
            mig += int(amount)
        elif _names_a_model(name):
            whole += int(amount)
    return _counted(whole, mig, time_sliced, virtual)


@lru_cache(maxsize=256)
def _names_a_model(resource: str) -> bool:
    return bool(_MODEL.match(resource[:80])) and not NETWORK_DEVICE.search(resource)


@lru_cache(maxsize=256)
def _counted(*counts: int) -> Gpus:
    return Gpus(*(min(count, MOST_GPUS) for count in counts))


def amounts(quantities: Manifest | None) -> Requests:
    parsed = {}
    for name, quantity in (quantities or {}).items():
        # A custom resource's template is barely validated, and one typo must not fail a whole pass.
        try:
            parsed[name] = min(parse_quantity(quantity), LARGEST_AMOUNT)
        except (ValueError, TypeError):
            continue
    return parsed


def is_sidecar(init_container: Manifest) -> bool:
    return init_container.get("restartPolicy") == "Always"


def _of_whole_pod(quantities: Manifest | None) -> Requests:
    """Only CPU, memory and huge pages can be asked for there."""
    return {name: amount for name, amount in amounts(quantities).items() if amount and "/" not in name}


def _add(total: Requests, container: Manifest) -> Requests:
    resources = container.get("resources") or {}
    # A limit with no request is the request, which the API server fills in on pods but not on templates.
    asked = amounts(resources.get("limits")) | amounts(resources.get("requests"))
    if WHOLE_GPU not in asked and not asked.keys().isdisjoint(HAMI_SHARES):
        # HAMi's webhook gives such a container one vGPU.
        asked[WHOLE_GPU] = 1
    for name, amount in asked.items():
        if amount:
            total[name] = total.get(name, 0) + amount
    return total


def _larger(one: Requests, other: Requests) -> Requests:
    return one | {name: amount for name, amount in other.items() if amount > one.get(name, 0)}
